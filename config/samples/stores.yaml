# Keeps its values in the SecretBackend "vault", and reads one more from there.
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: mailer
spec:
  values:
    api_key:
      password: {}
    smtp_password:
      fromStore: {backendRef: {name: vault}, key: shared/smtp, property: password}
  stores:
    - {backendRef: {name: vault}, key: shop/mailer}
