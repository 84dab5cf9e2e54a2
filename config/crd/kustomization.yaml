apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/holdfast.dev_generatedsecrets.yaml
  - bases/holdfast.dev_secretbackends.yaml
  - bases/holdfast.dev_clustersecretbackends.yaml
  - bases/holdfast.dev_issuedcredentials.yaml
patches:
  # On create, the API server silently drops a value with nothing after its name
  # unless it may be null, and controller-gen cannot say that of a map's entries.
  - target:
      kind: CustomResourceDefinition
      name: generatedsecrets.holdfast.dev
    patch: |
      - op: add
        path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/values/additionalProperties/nullable
        value: true
