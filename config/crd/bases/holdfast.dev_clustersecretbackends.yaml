---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: clustersecretbackends.holdfast.dev
spec:
  group: holdfast.dev
  names:
    kind: ClusterSecretBackend
    listKind: ClusterSecretBackendList
    plural: clustersecretbackends
    singular: clustersecretbackend
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterSecretBackend is a store, an issuer or a plugin that several namespaces share, each confined
          to keys of its own.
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
            description: Spec says where the store is, how to log in, and who may
              use which keys.
            properties:
              awsSecretsManager:
                description: AWSSecretsManager is AWS Secrets Manager in one region.
                properties:
                  auth:
                    description: Auth is exactly one way to log in.
                    properties:
                      accessKey:
                        description: AccessKey uses an IAM user's access key.
                        properties:
                          idRef:
                            description: IDRef holds the access key ID.
                            properties:
                              key:
                                description: Key in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          secretRef:
                            description: SecretRef holds the secret access key.
                            properties:
                              key:
                                description: Key in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - idRef
                        - secretRef
                        type: object
                      serviceAccountRef:
                        description: |-
                          ServiceAccountRef uses workload identity. The ServiceAccount needs the
                          annotation eks.amazonaws.com/role-arn.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [serviceAccountRef accessKey]
                        must be set
                      rule: (has(self.serviceAccountRef)?1:0)+(has(self.accessKey)?1:0)
                        == 1
                  endpoint:
                    description: Endpoint replaces the region's public endpoint, such
                      as with a VPC endpoint.
                    maxLength: 2048
                    nullable: true
                    type: string
                  insecure:
                    description: Insecure permits a plain http:// endpoint.
                    nullable: true
                    type: boolean
                  region:
                    description: Region, such as eu-west-1.
                    pattern: ^[a-z][-a-z0-9]{0,62}$
                    type: string
                required:
                - auth
                - region
                type: object
              azureKeyVault:
                description: AzureKeyVault is an Azure Key Vault.
                properties:
                  address:
                    description: Address of the vault, such as https://example.vault.azure.net.
                    maxLength: 2048
                    type: string
                  auth:
                    description: Auth is exactly one way to log in.
                    properties:
                      clientSecret:
                        description: ClientSecret uses an application's secret.
                        properties:
                          clientID:
                            description: ClientID is the application's ID.
                            maxLength: 256
                            type: string
                          secretRef:
                            description: SecretRef holds the secret.
                            properties:
                              key:
                                description: Key in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          tenantID:
                            description: TenantID is the directory's ID.
                            pattern: ^[a-zA-Z0-9][-.a-zA-Z0-9]{0,252}$
                            type: string
                        required:
                        - clientID
                        - secretRef
                        - tenantID
                        type: object
                      serviceAccountRef:
                        description: |-
                          ServiceAccountRef uses workload identity. The ServiceAccount needs the
                          annotations azure.workload.identity/client-id and /tenant-id.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [serviceAccountRef clientSecret]
                        must be set
                      rule: (has(self.serviceAccountRef)?1:0)+(has(self.clientSecret)?1:0)
                        == 1
                required:
                - address
                - auth
                type: object
              gcpSecretManager:
                description: GCPSecretManager is Google Cloud Secret Manager in one
                  project.
                properties:
                  auth:
                    description: Auth is exactly one way to log in.
                    properties:
                      keySecretRef:
                        description: KeySecretRef holds the JSON key of a Google service
                          account.
                        properties:
                          key:
                            description: Key in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      serviceAccountRef:
                        description: |-
                          ServiceAccountRef uses workload identity. Outside GKE, the ServiceAccount
                          needs the annotation gcp.auth.fluxcd.io/workload-identity-provider.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [serviceAccountRef keySecretRef]
                        must be set
                      rule: (has(self.serviceAccountRef)?1:0)+(has(self.keySecretRef)?1:0)
                        == 1
                  project:
                    description: Project is the project's ID, or its number in quotes.
                    pattern: ^[a-z0-9][-.:a-z0-9]{0,127}$
                    type: string
                required:
                - auth
                - project
                type: object
              grafana:
                description: Grafana issues grafanaToken values.
                properties:
                  address:
                    description: Address of the server, such as https://grafana.example.com.
                    maxLength: 2048
                    type: string
                  auth:
                    description: Auth is exactly one way to log in.
                    properties:
                      basic:
                        description: Basic is a user who may.
                        properties:
                          passwordSecretRef:
                            description: PasswordSecretRef holds the password.
                            properties:
                              key:
                                description: Key in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          username:
                            description: Username is the user's name.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - passwordSecretRef
                        - username
                        type: object
                      tokenSecretRef:
                        description: TokenSecretRef holds the token of a service account
                          that may manage service accounts.
                        properties:
                          key:
                            description: Key in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [tokenSecretRef basic]
                        must be set
                      rule: (has(self.tokenSecretRef)?1:0)+(has(self.basic)?1:0) ==
                        1
                  caSecretRef:
                    description: CASecretRef holds PEM certificates to trust instead
                      of the system's.
                    nullable: true
                    properties:
                      key:
                        description: Key in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the object. A ClusterSecretBackend must give it. A
                          SecretBackend can use only its own.
                        maxLength: 63
                        nullable: true
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  insecure:
                    description: Insecure permits a plain http:// address.
                    nullable: true
                    type: boolean
                  orgID:
                    description: OrgID chooses the organisation, with basic auth.
                      A token has its own.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    nullable: true
                    type: integer
                required:
                - address
                - auth
                type: object
              keyPrefix:
                description: 'KeyPrefix is fixed text before the namespace''s name,
                  such as "teams/". Default: none.'
                maxLength: 256
                nullable: true
                type: string
              kubernetes:
                description: Kubernetes is the Secrets of a set-aside namespace, here
                  or in another cluster.
                properties:
                  kubeConfigSecretRef:
                    description: |-
                      KubeConfigSecretRef holds a kubeconfig for another cluster, with its
                      credentials inline. Only a ClusterSecretBackend may omit it, to use this cluster.
                    nullable: true
                    properties:
                      key:
                        description: Key in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the object. A ClusterSecretBackend must give it. A
                          SecretBackend can use only its own.
                        maxLength: 63
                        nullable: true
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  namespace:
                    description: Namespace holds the Secrets. It must exist, and should
                      hold nothing else.
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                required:
                - namespace
                type: object
              namespaces:
                description: |-
                  Namespaces lists the namespaces that may use the backend. Each may read
                  and write the keys, and use the accounts, that start with keyPrefix, its own name and a
                  separator: "--" for Azure, GCP and Grafana, "_" for PostgreSQL, "/" for the others.
                items:
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                  type: string
                maxItems: 10000
                minItems: 1
                type: array
              plugin:
                description: Plugin is a generator, store or issuer in another process.
                  Only a ClusterSecretBackend may have one.
                properties:
                  address:
                    description: Address is unix:///path/to/socket for a sidecar,
                      or an https:// URL.
                    maxLength: 2048
                    type: string
                  certSecretRef:
                    description: |-
                      CertSecretRef names a Secret with tls.crt, tls.key and ca.crt for mutual
                      TLS. An https:// address needs it.
                    nullable: true
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the object. A ClusterSecretBackend must give it. A
                          SecretBackend can use only its own.
                        maxLength: 63
                        nullable: true
                        type: string
                    required:
                    - name
                    type: object
                  protocol:
                    description: 'Protocol is grpc, or json for plain JSON over HTTP.
                      Default: grpc.'
                    enum:
                    - grpc
                    - json
                    type: string
                required:
                - address
                type: object
              postgres:
                description: Postgres issues postgresUser values.
                properties:
                  address:
                    description: Address of the primary, as host or host:port.
                    maxLength: 300
                    type: string
                  auth:
                    description: Auth is a role with CREATEROLE.
                    properties:
                      passwordSecretRef:
                        description: PasswordSecretRef holds the password.
                        properties:
                          key:
                            description: Key in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      username:
                        description: Username is the user's name.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - passwordSecretRef
                    - username
                    type: object
                  caSecretRef:
                    description: CASecretRef holds PEM certificates to trust instead
                      of the system's.
                    nullable: true
                    properties:
                      key:
                        description: Key in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the object. A ClusterSecretBackend must give it. A
                          SecretBackend can use only its own.
                        maxLength: 63
                        nullable: true
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  database:
                    description: 'Database to connect to. Roles are the same in all.
                      Default: postgres.'
                    maxLength: 63
                    nullable: true
                    type: string
                  insecure:
                    description: Insecure connects without TLS.
                    nullable: true
                    type: boolean
                required:
                - address
                - auth
                type: object
              roles:
                description: |-
                  Roles lists the roles that every listed namespace may ask an issuer for.
                  A PostgreSQL role under the namespace's own prefix needs no listing if Holdfast creates it.
                items:
                  type: string
                maxItems: 256
                nullable: true
                type: array
              sharedPaths:
                description: |-
                  SharedPaths lists keys that every listed namespace may read with
                  fromStore, along with the keys below them.
                items:
                  minLength: 1
                  type: string
                maxItems: 256
                nullable: true
                type: array
              vault:
                description: Vault is a KV version 2 engine of HashiCorp Vault or
                  OpenBao.
                properties:
                  address:
                    description: Address of the server, such as https://vault.example.com:8200.
                    maxLength: 2048
                    type: string
                  auth:
                    description: Auth is exactly one way to log in.
                    properties:
                      appRole:
                        description: AppRole logs in to an AppRole auth method.
                        properties:
                          mount:
                            description: 'Mount is the path of the auth method. Default:
                              approle.'
                            maxLength: 256
                            nullable: true
                            type: string
                          roleID:
                            description: RoleID is the role's ID.
                            maxLength: 256
                            type: string
                          secretIDRef:
                            description: SecretIDRef holds the secret ID.
                            properties:
                              key:
                                description: Key in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - roleID
                        - secretIDRef
                        type: object
                      jwt:
                        description: JWT logs in to a JWT auth method.
                        properties:
                          mount:
                            description: 'Mount is the path of the auth method. Default:
                              kubernetes or jwt.'
                            maxLength: 256
                            nullable: true
                            type: string
                          role:
                            description: Role is the Vault role.
                            maxLength: 256
                            type: string
                          serviceAccountRef:
                            description: ServiceAccountRef names the ServiceAccount
                              to log in as.
                            properties:
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - role
                        - serviceAccountRef
                        type: object
                      kubernetes:
                        description: Kubernetes logs in to a Kubernetes auth method.
                        properties:
                          mount:
                            description: 'Mount is the path of the auth method. Default:
                              kubernetes or jwt.'
                            maxLength: 256
                            nullable: true
                            type: string
                          role:
                            description: Role is the Vault role.
                            maxLength: 256
                            type: string
                          serviceAccountRef:
                            description: ServiceAccountRef names the ServiceAccount
                              to log in as.
                            properties:
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  Namespace of the object. A ClusterSecretBackend must give it. A
                                  SecretBackend can use only its own.
                                maxLength: 63
                                nullable: true
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - role
                        - serviceAccountRef
                        type: object
                      tokenSecretRef:
                        description: TokenSecretRef holds a Vault token. Holdfast
                          does not renew it.
                        properties:
                          key:
                            description: Key in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name of the object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: |-
                              Namespace of the object. A ClusterSecretBackend must give it. A
                              SecretBackend can use only its own.
                            maxLength: 63
                            nullable: true
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [tokenSecretRef kubernetes
                        jwt appRole] must be set
                      rule: (has(self.tokenSecretRef)?1:0)+(has(self.kubernetes)?1:0)+(has(self.jwt)?1:0)+(has(self.appRole)?1:0)
                        == 1
                  caSecretRef:
                    description: CASecretRef holds PEM certificates to trust instead
                      of the system's.
                    nullable: true
                    properties:
                      key:
                        description: Key in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the object. A ClusterSecretBackend must give it. A
                          SecretBackend can use only its own.
                        maxLength: 63
                        nullable: true
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  insecure:
                    description: Insecure permits a plain http:// address.
                    nullable: true
                    type: boolean
                  mount:
                    description: 'Mount is the path of the engine. Default: secret.'
                    maxLength: 256
                    nullable: true
                    type: string
                  namespace:
                    description: 'Namespace is the Vault namespace of the engine and
                      the auth method. Default: the root.'
                    maxLength: 256
                    nullable: true
                    type: string
                required:
                - address
                - auth
                type: object
            required:
            - namespaces
            type: object
            x-kubernetes-validations:
            - message: needs exactly one out of vault, azureKeyVault, awsSecretsManager,
                gcpSecretManager, kubernetes, grafana, postgres and plugin
              rule: '[has(self.vault), has(self.azureKeyVault), has(self.awsSecretsManager),
                has(self.gcpSecretManager), has(self.kubernetes), has(self.grafana),
                has(self.postgres), has(self.plugin)].exists_one(x, x)'
          status:
            default:
              observedGeneration: -1
            description: Status says whether the service can be reached and accepts
              the credential.
            properties:
              conditions:
                description: Conditions holds Ready and, only while true, Reconciling
                  or Stalled.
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
                description: ObservedGeneration is the last generation that was checked.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
