# The least that works: Secret "database" with 32 letters and digits under "password".
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: database
spec:
  values:
    password:
      password: {}
