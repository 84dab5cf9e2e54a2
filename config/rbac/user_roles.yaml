apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdfast-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [holdfast.dev]
    resources: [generatedsecrets, secretbackends, issuedcredentials]
    verbs: [get, list, watch]
---
# Whoever may write these kinds can use the Secrets and ServiceAccounts of their
# namespace, as the built-in edit and admin roles already can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdfast-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [holdfast.dev]
    resources: [generatedsecrets, secretbackends]
    verbs: [create, update, patch, delete, deletecollection]
  # Deleting one acknowledges a report. Only the controller writes them.
  - apiGroups: [holdfast.dev]
    resources: [issuedcredentials]
    verbs: [delete]
