---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: issuedcredentials.holdfast.dev
spec:
  group: holdfast.dev
  names:
    kind: IssuedCredential
    listKind: IssuedCredentialList
    plural: issuedcredentials
    singular: issuedcredential
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.secretName
      name: Secret
      type: string
    - jsonPath: .spec.value
      name: Value
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .spec.revokeAt
      name: Revoke At
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          IssuedCredential stands for one credential that Holdfast has asked another
          service for. The controller writes it before asking, and deletes it once the
          credential is revoked. Its name is the credential's ID. It never holds the secret.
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
            description: Spec is all that is needed to revoke the credential.
            properties:
              backendRef:
                description: BackendRef names the backend that issued it.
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
              endsWithNamespace:
                description: |-
                  EndsWithNamespace is true if its GeneratedSecret has deletionPolicy Delete. Otherwise
                  deleting the namespace revokes it only if it is due or was never in use.
                type: boolean
              givenUp:
                description: |-
                  GivenUp marks a report, in the controller's namespace, of a credential that
                  outlived its own namespace. Revoke it by hand and delete this object.
                type: boolean
              handle:
                description: Handle is what the provider needs, beside the ID, to
                  find it.
                type: string
              home:
                description: |-
                  Home is where it was issued: the UID of the cluster's kube-system namespace,
                  a slash, and a namespace. A copy anywhere else revokes nothing.
                type: string
              lineage:
                description: Lineage is the id of that Secret's record.
                type: string
              location:
                description: Location is a digest of where the backend pointed when
                  it was issued.
                type: string
              parameters:
                additionalProperties:
                  type: string
                description: Parameters are the source's settings.
                type: object
              revokeAt:
                description: RevokeAt is the revocation deadline, once there is one.
                type: string
              secretName:
                description: SecretName is the Secret that it was issued for.
                type: string
              settlesAt:
                description: SettlesAt, while the issue is not known to have finished,
                  is when it no longer can.
                type: string
              source:
                description: Source is grafanaToken, postgresUser or pluginCredential.
                type: string
              value:
                description: Value is the name of the value.
                type: string
              version:
                description: Version is the version of the value.
                format: int64
                maximum: 9007199254740991
                minimum: 0
                type: integer
            required:
            - backendRef
            - home
            - lineage
            - secretName
            - source
            - value
            - version
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status says what has become of it. Nothing depends on it.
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
