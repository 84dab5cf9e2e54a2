apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast-controller
  namespace: flux-system
