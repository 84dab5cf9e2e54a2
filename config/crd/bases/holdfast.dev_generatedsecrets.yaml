---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: generatedsecrets.holdfast.dev
spec:
  group: holdfast.dev
  names:
    kind: GeneratedSecret
    listKind: GeneratedSecretList
    plural: generatedsecrets
    shortNames:
    - gsec
    singular: generatedsecret
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.published.secretName
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Overlap")].status
      name: Overlap
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          GeneratedSecret declares a Secret whose values are generated once and then
          kept. A value changes only when its rotation is requested.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec declares the values and the Secret that holds them.
            properties:
              deletionPolicy:
                description: |-
                  DeletionPolicy says what happens when this object is deleted. Retain, the
                  default, keeps the Secret and its record for the object's return. Delete
                  removes the record, and the Secret unless it was adopted or is shared,
                  and revokes issued credentials after their grace period.
                enum:
                - Retain
                - Delete
                type: string
              interval:
                description: |-
                  Interval is how often stores are read and issued credentials verified, at least 1s.
                  Other values need no polling. Default: 10m.
                nullable: true
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                type: string
              renamedFrom:
                description: |-
                  RenamedFrom is the former name of this object or of its Secret. It carries
                  the values over when both names change at once; changing only one of them
                  needs no help. As namespace/name, it moves them from an object whose
                  shareWith.namespaces lists this namespace. While it names nothing that
                  exists, nothing is generated.
                maxLength: 317
                nullable: true
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?/)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              rollout:
                description: |-
                  Rollout lists workloads of this namespace to restart when the Secret's data
                  changes, but not when it is first written. Grace periods start once they are up.
                items:
                  description: Workload names something that runs pods.
                  properties:
                    kind:
                      description: Kind is Deployment, StatefulSet or DaemonSet.
                      enum:
                      - Deployment
                      - StatefulSet
                      - DaemonSet
                      type: string
                    name:
                      description: Name of the workload.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 64
                nullable: true
                type: array
                x-kubernetes-list-type: atomic
              secret:
                description: |-
                  Secret shapes the Secret. When omitted, the Secret has this object's name
                  and one key for each value.
                nullable: true
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set on the Secret. This object's own
                      annotations are never copied.
                    maxProperties: 256
                    nullable: true
                    type: object
                  immutable:
                    description: |-
                      Immutable marks the Secret immutable. Changing its data then deletes and
                      creates it, which Holdfast does only to a Secret that it wholly owns.
                    nullable: true
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set on the Secret. This object's own labels
                      are never copied.
                    maxProperties: 256
                    nullable: true
                    type: object
                  name:
                    description: |-
                      Name of the Secret, in this object's namespace. It defaults to the
                      object's name. Changing it copies the values to the new Secret and leaves
                      the old one in place.
                    maxLength: 253
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  recordLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      RecordLabels are set on the record, the Secret in which Holdfast keeps the
                      values, for policies that demand labels. Labels never reach the record.
                    maxProperties: 256
                    nullable: true
                    type: object
                  template:
                    additionalProperties:
                      type: string
                    description: |-
                      Template maps further keys of the Secret to Go templates. A value is
                      {{ .name }}, or {{ value "name" }} if its name holds a dot or a hyphen.
                      Text with no {{ }} is used as it is.
                    maxProperties: 256
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: 'every key must be a valid Secret key: at most 253
                        letters, digits, ''-'', ''_'' or ''.'', neither ''.'' nor
                        starting with ''..'''
                      rule: self.all(k, k.size() <= 253 && k.matches('^[-._a-zA-Z0-9]+$')
                        && k != '.' && !k.startsWith('..'))
                  type:
                    description: |-
                      Type of the Secret. When omitted, an existing Secret keeps its type and a
                      new one is Opaque.
                    maxLength: 253
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .type
                  message: Holdfast does not write records, service account tokens
                    or Helm releases
                  rule: '!has(self.type) || !(self.type in [''holdfast.dev/record'',
                    ''kubernetes.io/service-account-token'', ''helm.sh/release.v1''])'
              shareWith:
                description: |-
                  ShareWith lets GeneratedSecrets in other namespaces read the Secret with
                  fromSecret or signedBySecret. Default: none may.
                nullable: true
                properties:
                  keys:
                    description: 'Keys limits the consent to these keys of the Secret.
                      Default: all.'
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                  namespaceSelector:
                    description: |-
                      NamespaceSelector adds those with matching labels. It must not be empty.
                      Whoever may label a namespace can then read the Secret.
                    nullable: true
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  namespaces:
                    description: Namespaces lists them by name.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 1024
                    nullable: true
                    type: array
                type: object
                x-kubernetes-map-type: atomic
              stores:
                description: |-
                  Stores keep the values outside the namespace, so that they outlive it and
                  are the same in every cluster. The first store that covers a value decides
                  it; later ones are mirrors. Holdfast never deletes an entry.
                items:
                  description: Store is an entry of a backend in which values are
                    kept.
                  properties:
                    backendRef:
                      description: BackendRef names the backend.
                      properties:
                        kind:
                          description: |-
                            Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                            Default: SecretBackend.
                          enum:
                          - SecretBackend
                          - ClusterSecretBackend
                          type: string
                        name:
                          description: Name of the backend.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    key:
                      description: Key is the entry's name in the backend.
                      maxLength: 512
                      minLength: 1
                      type: string
                    value:
                      description: |-
                        Value names the one value to keep there, as it is. When omitted, the entry
                        is a JSON object with every value that is neither read from elsewhere nor issued.
                      maxLength: 253
                      nullable: true
                      type: string
                  required:
                  - backendRef
                  - key
                  type: object
                maxItems: 64
                nullable: true
                type: array
                x-kubernetes-list-type: atomic
              suspend:
                description: |-
                  Suspend stops all use of stores and all writes to the Secret and its record,
                  repairs and clean-up included. Status still says whether the Secret is up to date.
                nullable: true
                type: boolean
              values:
                additionalProperties:
                  description: Value is one secret value. It has exactly one source.
                  properties:
                    ageKey:
                      description: 'AgeKey generates an age identity, and its recipient
                        as <name>.pub. Write `ageKey: {}`.'
                      nullable: true
                      properties:
                        publicName:
                          description: 'PublicName is the Secret key of the public
                            half. Default: the value''s name and ".pub".'
                          maxLength: 253
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    argon2id:
                      description: Argon2id hashes another value.
                      nullable: true
                      properties:
                        from:
                          description: From is the name of the value, in this object,
                            to hash.
                          maxLength: 253
                          minLength: 1
                          type: string
                        iterations:
                          description: 'Iterations over that memory. Default: 3.'
                          format: int32
                          maximum: 16
                          minimum: 1
                          nullable: true
                          type: integer
                        memory:
                          description: 'Memory in KiB. Default: 65536.'
                          format: int32
                          maximum: 131072
                          minimum: 1024
                          nullable: true
                          type: integer
                        parallelism:
                          description: 'Parallelism is the number of lanes. Default:
                            4.'
                          format: int32
                          maximum: 16
                          minimum: 1
                          nullable: true
                          type: integer
                      required:
                      - from
                      type: object
                      x-kubernetes-map-type: atomic
                    bcrypt:
                      description: |-
                        Bcrypt hashes another value. Like every hash, it stays the same until
                        that value or its own settings change.
                      nullable: true
                      properties:
                        cost:
                          description: 'Cost is the logarithm of the number of rounds.
                            Default: 10.'
                          format: int32
                          maximum: 15
                          minimum: 4
                          nullable: true
                          type: integer
                        from:
                          description: From is the name of the value, in this object,
                            to hash.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - from
                      type: object
                      x-kubernetes-map-type: atomic
                    bytes:
                      description: |-
                        Bytes generates random bytes. With no settings, `bytes: {}`, it is 32
                        bytes in hex.
                      nullable: true
                      properties:
                        encoding:
                          description: 'Encoding is hex, base64, base64url, base32
                            or raw. Default: hex.'
                          enum:
                          - hex
                          - base64
                          - base64url
                          - base32
                          - raw
                          type: string
                        length:
                          description: |-
                            Length is the number of random bytes, before encoding. An edit applies
                            from the next rotation. Default: 32.
                          format: int32
                          maximum: 65536
                          minimum: 1
                          nullable: true
                          type: integer
                        padding:
                          description: 'Padding keeps the trailing "=" of base64,
                            base64url and base32. Default: true.'
                          nullable: true
                          type: boolean
                        prefix:
                          description: Prefix is fixed text put before the encoded
                            bytes.
                          maxLength: 256
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    certificate:
                      description: |-
                        Certificate generates <name>.key, and signs <name>.crt for it, which
                        includes any intermediates. <name>.ca.crt is the root.
                      nullable: true
                      properties:
                        commonName:
                          description: 'CommonName of the subject. A CA needs one.
                            Default: the first of the other names.'
                          maxLength: 64
                          nullable: true
                          type: string
                        dnsNames:
                          description: DNSNames that it is valid for. They may start
                            with "*.".
                          items:
                            maxLength: 254
                            type: string
                          maxItems: 256
                          nullable: true
                          type: array
                        duration:
                          description: 'Duration is how long it is valid, at least
                            10s. Default: 365d, and 3650d for a CA.'
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        ipAddresses:
                          description: IPAddresses that it is valid for.
                          items:
                            maxLength: 64
                            type: string
                          maxItems: 256
                          nullable: true
                          type: array
                        isCA:
                          description: IsCA lets it sign other certificates.
                          nullable: true
                          type: boolean
                        organizations:
                          description: Organizations of the subject.
                          items:
                            maxLength: 64
                            type: string
                          maxItems: 16
                          nullable: true
                          type: array
                        privateKey:
                          description: 'PrivateKey describes its key. Default: ECDSA
                            P-256 in PKCS#8.'
                          nullable: true
                          properties:
                            algorithm:
                              description: 'Algorithm is ECDSA, RSA or Ed25519. Default:
                                ECDSA.'
                              enum:
                              - ECDSA
                              - RSA
                              - Ed25519
                              type: string
                            format:
                              description: 'Format is PKCS8, PKCS1 (RSA) or SEC1 (ECDSA).
                                Default: PKCS8.'
                              enum:
                              - PKCS8
                              - PKCS1
                              - SEC1
                              type: string
                            size:
                              description: 'Size in bits: 256 (default), 384 or 521
                                for ECDSA; 2048, 3072 (default) or 4096 for RSA.'
                              format: int32
                              nullable: true
                              type: integer
                          type: object
                        renewBefore:
                          description: 'RenewBefore is how long before expiry it is
                            signed anew. Default: a third of its duration.'
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        rootName:
                          description: 'RootName is the Secret key of the root certificate,
                            often ca.crt. Default: the value''s name and ".ca.crt".'
                          maxLength: 253
                          nullable: true
                          type: string
                        signedBy:
                          description: |-
                            SignedBy names the certificate value, in this object, that is its CA. With
                            neither this nor signedBySecret, it is self-signed.
                          maxLength: 253
                          nullable: true
                          type: string
                        signedBySecret:
                          description: SignedBySecret names another Secret that holds
                            its CA.
                          nullable: true
                          properties:
                            name:
                              description: Name of the Secret.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            namespace:
                              description: |-
                                Namespace of the Secret. In another namespace than this object's, the
                                Secret's GeneratedSecret must list this one in shareWith.
                              maxLength: 63
                              nullable: true
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            value:
                              description: 'Value is the name that those two keys
                                share, before ".crt" and ".key". Default: tls.'
                              maxLength: 249
                              nullable: true
                              type: string
                          required:
                          - name
                          type: object
                        uris:
                          description: URIs that it is valid for, such as SPIFFE IDs.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 16
                          nullable: true
                          type: array
                        usages:
                          description: |-
                            Usages are the sides of a TLS connection that it may be used for.
                            Default: server and client, and no restriction for a CA.
                          items:
                            enum:
                            - server
                            - client
                            type: string
                          maxItems: 2
                          nullable: true
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    existing:
                      description: |-
                        Existing keeps what the Secret or its record already holds under this
                        name, follows any program that rewrites it, and never generates. Write `existing: {}`.
                      nullable: true
                      type: object
                    fromSecret:
                      description: FromSecret reads a key of another Secret, and follows
                        it as it changes.
                      nullable: true
                      properties:
                        key:
                          description: 'Key to read. Default: the value''s name.'
                          maxLength: 253
                          nullable: true
                          type: string
                        name:
                          description: Name of the Secret.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: |-
                            Namespace of the Secret. In another namespace than this object's, the
                            Secret's GeneratedSecret must list this one in shareWith.
                          maxLength: 63
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-map-type: atomic
                    fromStore:
                      description: FromStore reads the value from a backend, and follows
                        it as it changes.
                      nullable: true
                      properties:
                        backendRef:
                          description: BackendRef names the backend.
                          properties:
                            kind:
                              description: |-
                                Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                                Default: SecretBackend.
                              enum:
                              - SecretBackend
                              - ClusterSecretBackend
                              type: string
                            name:
                              description: Name of the backend.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        decode:
                          description: Decode is base64 for binary data that someone
                            stored as base64 text.
                          enum:
                          - hex
                          - base64
                          - base64url
                          - base32
                          - raw
                          type: string
                        key:
                          description: Key is the entry's name in the backend.
                          maxLength: 512
                          minLength: 1
                          type: string
                        property:
                          description: |-
                            Property is a top-level property of an entry that is a JSON object. When
                            omitted, the value is the whole entry.
                          maxLength: 512
                          nullable: true
                          type: string
                        version:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Version pins a version of the entry, by the backend's number or ID.
                            Default: the current version, followed as it changes.
                          nullable: true
                          x-kubernetes-int-or-string: true
                      required:
                      - backendRef
                      - key
                      type: object
                      x-kubernetes-map-type: atomic
                    grafanaToken:
                      description: GrafanaToken issues a token of a Grafana service
                        account.
                      nullable: true
                      properties:
                        backendRef:
                          description: BackendRef names a grafana backend.
                          properties:
                            kind:
                              description: |-
                                Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                                Default: SecretBackend.
                              enum:
                              - SecretBackend
                              - ClusterSecretBackend
                              type: string
                            name:
                              description: Name of the backend.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        lifetime:
                          description: 'Lifetime makes each token expire. It is replaced
                            after two thirds of that. Default: never.'
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        role:
                          description: Role is the account's role, which Holdfast
                            keeps as declared.
                          enum:
                          - None
                          - Viewer
                          - Editor
                          - Admin
                          type: string
                        serviceAccount:
                          description: |-
                            ServiceAccount is the account's name in Grafana. Holdfast creates it if
                            needed, and then removes it with its last token.
                          maxLength: 150
                          minLength: 1
                          type: string
                      required:
                      - backendRef
                      - role
                      - serviceAccount
                      type: object
                      x-kubernetes-map-type: atomic
                    hidden:
                      description: |-
                        Hidden leaves the value out of the Secret; templates still see it. Its
                        only copy in the cluster is then in the record.
                      nullable: true
                      type: boolean
                    htpasswd:
                      description: Htpasswd hashes another value into a line of an
                        htpasswd file.
                      nullable: true
                      properties:
                        cost:
                          description: 'Cost is the logarithm of the number of rounds.
                            Default: 10.'
                          format: int32
                          maximum: 15
                          minimum: 4
                          nullable: true
                          type: integer
                        from:
                          description: From is the name of the value, in this object,
                            to hash.
                          maxLength: 253
                          minLength: 1
                          type: string
                        username:
                          description: Username starts the line.
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - from
                      - username
                      type: object
                      x-kubernetes-map-type: atomic
                    jwt:
                      description: |-
                        JWT is a token signed with another value. It stays the same until that
                        value or its own settings change, or it nears expiry.
                      nullable: true
                      properties:
                        algorithm:
                          description: |-
                            Algorithm of the signature. Default: HS256 for a shared secret, and RS256,
                            ES256, ES384, ES512 or EdDSA for a private key of that kind.
                          enum:
                          - HS256
                          - HS384
                          - HS512
                          - RS256
                          - RS384
                          - RS512
                          - PS256
                          - PS384
                          - PS512
                          - ES256
                          - ES384
                          - ES512
                          - EdDSA
                          type: string
                        claims:
                          description: Claims of the token, at most 16 KiB as JSON.
                            Holdfast adds iat and exp.
                          nullable: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        duration:
                          description: 'Duration is how long it is valid, at least
                            10s. Default: it does not expire.'
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        renewBefore:
                          description: 'RenewBefore is how long before expiry it is
                            signed anew. Default: a third of its duration.'
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        signedBy:
                          description: 'SignedBy names the value, in this object,
                            to sign with: a private key, or else a shared secret.'
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - signedBy
                      type: object
                      x-kubernetes-map-type: atomic
                    keyPair:
                      description: |-
                        KeyPair generates a private key, and its public half as <name>.pub. With
                        no settings, `keyPair: {}`, it is ECDSA P-256 in PKCS#8.
                      nullable: true
                      properties:
                        algorithm:
                          description: 'Algorithm is ECDSA, RSA, Ed25519 or X25519.
                            Default: ECDSA.'
                          enum:
                          - ECDSA
                          - RSA
                          - Ed25519
                          - X25519
                          type: string
                        encoding:
                          description: 'Encoding spells a raw key: base64, base64url,
                            hex, base32 or raw. Default: base64.'
                          enum:
                          - hex
                          - base64
                          - base64url
                          - base32
                          - raw
                          type: string
                        format:
                          description: |-
                            Format is PKCS8, PKCS1 (RSA) or SEC1 (ECDSA), which are PEM; JWK; or raw
                            (not RSA), as WireGuard and web push use. Default: PKCS8.
                          enum:
                          - PKCS8
                          - PKCS1
                          - SEC1
                          - JWK
                          - raw
                          type: string
                        padding:
                          description: 'Padding keeps the trailing "=" of a raw key.
                            Default: true.'
                          nullable: true
                          type: boolean
                        publicName:
                          description: 'PublicName is the Secret key of the public
                            half. Default: the value''s name and ".pub".'
                          maxLength: 253
                          nullable: true
                          type: string
                        size:
                          description: 'Size in bits: 256 (default), 384 or 521 for
                            ECDSA; 2048, 3072 (default) or 4096 for RSA.'
                          format: int32
                          nullable: true
                          type: integer
                      type: object
                      x-kubernetes-map-type: atomic
                    password:
                      description: |-
                        Password generates text. With no settings, `password: {}`, it is 32
                        letters and digits.
                      nullable: true
                      properties:
                        allowRepeat:
                          description: 'AllowRepeat lets a character appear more than
                            once. Default: true.'
                          nullable: true
                          type: boolean
                        digits:
                          description: |-
                            Digits is the exact number of digits. When omitted, digits are drawn
                            along with the letters.
                          format: int32
                          maximum: 4096
                          minimum: 0
                          nullable: true
                          type: integer
                        length:
                          description: 'Length is the number of characters after the
                            prefix. Default: 32.'
                          format: int32
                          maximum: 4096
                          minimum: 1
                          nullable: true
                          type: integer
                        noUpper:
                          description: NoUpper leaves out capital letters.
                          nullable: true
                          type: boolean
                        prefix:
                          description: Prefix is fixed text put before the password.
                          maxLength: 256
                          nullable: true
                          type: string
                        symbolCharacters:
                          description: |-
                            SymbolCharacters is the ASCII punctuation to draw symbols from. It needs
                            symbols to be set. Default: !#%*+-.=?@^_~
                          maxLength: 256
                          nullable: true
                          type: string
                        symbols:
                          description: 'Symbols is the exact number of symbols. Default:
                            0.'
                          format: int32
                          maximum: 4096
                          minimum: 0
                          nullable: true
                          type: integer
                      type: object
                      x-kubernetes-map-type: atomic
                    pbkdf2:
                      description: PBKDF2 hashes another value for Authelia or Django.
                      nullable: true
                      properties:
                        format:
                          description: Format is Authelia (SHA-512, also read by passlib)
                            or Django (SHA-256).
                          enum:
                          - Authelia
                          - Django
                          type: string
                        from:
                          description: From is the name of the value, in this object,
                            to hash.
                          maxLength: 253
                          minLength: 1
                          type: string
                        iterations:
                          description: 'Iterations. Default: 310000 for Authelia,
                            1200000 for Django.'
                          format: int32
                          maximum: 5000000
                          minimum: 1000
                          nullable: true
                          type: integer
                      required:
                      - format
                      - from
                      type: object
                      x-kubernetes-map-type: atomic
                    pluginCredential:
                      description: PluginCredential has a plugin issue a credential,
                        and later revoke it.
                      nullable: true
                      properties:
                        backendRef:
                          description: BackendRef names a ClusterSecretBackend with
                            a plugin.
                          properties:
                            kind:
                              description: |-
                                Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                                Default: SecretBackend.
                              enum:
                              - SecretBackend
                              - ClusterSecretBackend
                              type: string
                            name:
                              description: Name of the backend.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        parameters:
                          additionalProperties:
                            type: string
                          description: Parameters are passed to the plugin. They are
                            not secret. An edit applies from the next rotation.
                          maxProperties: 64
                          nullable: true
                          type: object
                      required:
                      - backendRef
                      type: object
                      x-kubernetes-map-type: atomic
                    pluginValue:
                      description: PluginValue has a plugin generate the value.
                      nullable: true
                      properties:
                        backendRef:
                          description: BackendRef names a ClusterSecretBackend with
                            a plugin.
                          properties:
                            kind:
                              description: |-
                                Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                                Default: SecretBackend.
                              enum:
                              - SecretBackend
                              - ClusterSecretBackend
                              type: string
                            name:
                              description: Name of the backend.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        parameters:
                          additionalProperties:
                            type: string
                          description: Parameters are passed to the plugin. They are
                            not secret. An edit applies from the next rotation.
                          maxProperties: 64
                          nullable: true
                          type: object
                      required:
                      - backendRef
                      type: object
                      x-kubernetes-map-type: atomic
                    postgresUser:
                      description: PostgresUser issues a PostgreSQL login.
                      nullable: true
                      properties:
                        backendRef:
                          description: BackendRef names a postgres backend.
                          properties:
                            kind:
                              description: |-
                                Kind is SecretBackend, in this object's namespace, or ClusterSecretBackend.
                                Default: SecretBackend.
                              enum:
                              - SecretBackend
                              - ClusterSecretBackend
                              type: string
                            name:
                              description: Name of the backend.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        name:
                          description: 'Name is the start of the two logins'' names,
                            which end in _a and _b. Default: the role''s name.'
                          maxLength: 61
                          nullable: true
                          type: string
                        role:
                          description: |-
                            Role holds the privileges and owns the tables. Holdfast creates it if
                            needed, and never alters or drops it.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - backendRef
                      - role
                      type: object
                      x-kubernetes-map-type: atomic
                    rotation:
                      description: Rotation says when the value may change. When omitted,
                        it never does.
                      nullable: true
                      properties:
                        every:
                          description: |-
                            Every replaces the value whenever it reaches this age, such as 90d. One
                            that is already older is replaced at once. Default: never.
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4}$
                          type: string
                        gracePeriod:
                          description: |-
                            GracePeriod is how long the old value stays good once the new one is rolled
                            out: templates see it as `previous`, and a credential is not revoked. It is a
                            duration or "forever". Default: the controller's --default-grace-period, 1h.
                          nullable: true
                          pattern: ^(forever|([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4})$
                          type: string
                        locked:
                          description: |-
                            Locked keeps the bytes as they are, whatever is edited and whoever else writes
                            them. Only `holdfast resolve` changes them, or a rotation that another cluster
                            made through a shared store. A revision raised while the value is locked is
                            used up, so unlocking alone never rotates. A locked certificate keeps its key and is still renewed.
                          nullable: true
                          type: boolean
                        revision:
                          description: |-
                            Revision requests a new value when it rises above the highest revision
                            seen so far. Lowering it, as a revert does, changes nothing. Default: 0.
                          format: int64
                          maximum: 9007199254740991
                          minimum: 0
                          nullable: true
                          type: integer
                      type: object
                    scram:
                      description: SCRAM hashes another value into a verifier for
                        PostgreSQL.
                      nullable: true
                      properties:
                        from:
                          description: From is the name of the value, in this object,
                            to hash.
                          maxLength: 253
                          minLength: 1
                          type: string
                        iterations:
                          description: 'Iterations. Default: 4096.'
                          format: int32
                          maximum: 5000000
                          minimum: 4096
                          nullable: true
                          type: integer
                      required:
                      - from
                      type: object
                      x-kubernetes-map-type: atomic
                    sshKey:
                      description: |-
                        SSHKey generates an OpenSSH key, and its public half as <name>.pub. With
                        no settings, `sshKey: {}`, it is Ed25519.
                      nullable: true
                      properties:
                        algorithm:
                          description: 'Algorithm is Ed25519, ECDSA or RSA. Default:
                            Ed25519.'
                          enum:
                          - Ed25519
                          - ECDSA
                          - RSA
                          type: string
                        comment:
                          description: Comment ends the line of the public key.
                          maxLength: 256
                          nullable: true
                          type: string
                        publicName:
                          description: 'PublicName is the Secret key of the public
                            half. Default: the value''s name and ".pub".'
                          maxLength: 253
                          nullable: true
                          type: string
                        size:
                          description: 'Size in bits: 256 (default), 384 or 521 for
                            ECDSA; 2048, 3072 (default) or 4096 for RSA.'
                          format: int32
                          nullable: true
                          type: integer
                      type: object
                      x-kubernetes-map-type: atomic
                    uuid:
                      description: 'UUID generates a random (version 4) UUID. Write
                        `uuid: {}`.'
                      nullable: true
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: 'needs exactly one source, such as password, bytes, uuid,
                      existing or fromStore; a source with no settings is written
                      with braces, as in `password: {}`'
                    rule: '[has(self.password), has(self.bytes), has(self.uuid), has(self.sshKey),
                      has(self.keyPair), has(self.ageKey), has(self.certificate),
                      has(self.bcrypt), has(self.htpasswd), has(self.argon2id), has(self.pbkdf2),
                      has(self.scram), has(self.jwt), has(self.existing), has(self.fromSecret),
                      has(self.fromStore), has(self.grafanaToken), has(self.postgresUser),
                      has(self.pluginValue), has(self.pluginCredential)].exists_one(x,
                      x)'
                description: |-
                  Values maps each value's name to its source. The name is also its key in
                  the Secret. Removing a value takes its key out of the Secret; declaring it
                  again brings back the same bytes.
                maxProperties: 256
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: 'every name must be a valid Secret key: at most 253 letters,
                    digits, ''-'', ''_'' or ''.'', neither ''.'' nor starting with
                    ''..'''
                  rule: self.all(k, k.size() <= 253 && k.matches('^[-._a-zA-Z0-9]+$')
                    && k != '.' && !k.startsWith('..'))
                - message: 'every value needs a source, as in `password: {}`'
                  rule: self.all(k, dyn(self[k]) != null)
            required:
            - values
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status reports what was published. It never holds a secret.
            properties:
              backupNamespace:
                description: BackupNamespace is where a copy of the record is kept,
                  if one is.
                type: string
              conditions:
                description: |-
                  Conditions holds Ready and, only while true, Reconciling, Stalled, Overlap, SharedEntry,
                  RollingOut, BackupFailed and PossibleMove.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt holds the value of the most recent
                  reconcile request value, so a change of the annotation value
                  can be detected.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the last generation that was reconciled, with or
                  without success.
                format: int64
                type: integer
              prunedKeys:
                description: |-
                  PrunedKeys lists, until the object is Ready, the keys that its Secret lost
                  before Holdfast could adopt them. No value is generated in their place.
                items:
                  type: string
                type: array
              published:
                description: Published describes the Secret as it was last written
                  or found up to date.
                properties:
                  generation:
                    description: Generation is the generation of this object that
                      was published.
                    format: int64
                    type: integer
                  keys:
                    description: Keys lists the keys that Holdfast wrote.
                    items:
                      type: string
                    type: array
                  lineage:
                    description: Lineage is the random id that the record got when
                      it was first written.
                    type: string
                  reasserted:
                    description: |-
                      Reasserted is true once Holdfast has put back something that the Secret's
                      owner removed. It does not do so twice for one generation and sequence.
                    type: boolean
                  secretName:
                    description: SecretName is the name of the Secret.
                    type: string
                  secretUID:
                    description: SecretUID is the UID of the Secret.
                    type: string
                  sequence:
                    description: Sequence counts the changes to the record.
                    format: int64
                    type: integer
                type: object
              values:
                description: Values describes each value as it was last published.
                items:
                  description: ValueStatus describes a value without revealing it.
                  properties:
                    createdAt:
                      description: CreatedAt is when the value was generated or adopted.
                      format: date-time
                      type: string
                    credential:
                      description: Credential is the name of the IssuedCredential,
                        if the value is one.
                      type: string
                    expiresAt:
                      description: ExpiresAt is when a credential, certificate or
                        token ends by itself, if ever.
                      format: date-time
                      type: string
                    keptBy:
                      description: |-
                        KeptBy names the Flux object or the operator that still writes this key.
                        Holdfast follows its changes, unless the value is locked, and rotates nothing until it lets go.
                      type: string
                    name:
                      description: Name of the value. Each key of a key pair or a
                        certificate is listed by itself.
                      type: string
                    nextRotation:
                      description: NextRotation is when the value is due to be replaced,
                        if ever.
                      format: date-time
                      type: string
                    note:
                      description: Note explains an edit that has not changed the
                        value.
                      type: string
                    origin:
                      description: |-
                        Origin is generated, adopted (found in a Secret or a store), restored (made
                        by Holdfast earlier or elsewhere, and taken from the Secret or a store) or
                        read (fromStore and fromSecret).
                      type: string
                    previousInUse:
                      description: PreviousInUse is true while a template shows the
                        value that this one replaced.
                      type: boolean
                    replaces:
                      description: Replaces is the version that this one took the
                        place of in the Secret, if any.
                      format: int64
                      type: integer
                    revision:
                      description: Revision is the highest rotation.revision seen.
                        Go above it to rotate.
                      format: int64
                      type: integer
                    source:
                      description: Source is what Flux was applying when the value
                        was generated or adopted.
                      properties:
                        appliedBy:
                          description: AppliedBy is the Kustomization or HelmRelease,
                            as Kind/namespace/name.
                          type: string
                        revision:
                          description: Revision of the source, such as main@sha1:<commit>.
                          type: string
                        url:
                          description: URL of the repository or bucket, without credentials.
                          type: string
                      type: object
                    version:
                      description: Version is 1 for the first value and rises each
                        time it is replaced.
                      format: int64
                      type: integer
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
