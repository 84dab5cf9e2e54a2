# Keeps a password that SOPS, a chart or an operator put in Secret "broker-admin",
# and brings it back if that Secret is deleted. It never generates one.
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: broker
spec:
  secret:
    name: broker-admin
  values:
    password:
      existing: {}
