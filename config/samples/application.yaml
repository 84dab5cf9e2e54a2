# Several values, and keys built from them.
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: shop
spec:
  values:
    db_password:
      password: {length: 40, symbols: 4}
      rotation: {revision: 1} # Raise it to get a new password.
    encryption_key:
      bytes: {length: 32, encoding: base64url}
      rotation: {locked: true} # A new key could not read the old data.
    instance-id:
      uuid: {}
  secret:
    labels:
      reconcile.fluxcd.io/watch: Enabled # Wakes the Flux objects that read this Secret.
    template:
      username: shop
      DATABASE_URL: 'postgres://shop:{{ .db_password | urlescape }}@db/shop'
      config.json: '{{ dict "id" (value "instance-id") "key" .encryption_key | toJson }}'
