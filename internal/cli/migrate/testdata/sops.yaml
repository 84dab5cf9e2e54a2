apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  labels: {app: db, reconcile.fluxcd.io/watch: Enabled, kustomize.toolkit.fluxcd.io/name: apps}
  annotations:
    owner: ENC[AES256_GCM,data:PRIVATE,type:str]
    kustomize.toolkit.fluxcd.io/prune: enabled
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"PRIVATE"}}'
type: kubernetes.io/basic-auth
immutable: true
data:
  password: ENC[AES256_GCM,data:PRIVATE,type:str]
stringData: {username: PRIVATE, empty: ""}
sops: {mac: PRIVATE}
---
apiVersion: v1
kind: Secret
metadata: {name: typed}
type: ENC[AES256_GCM,data:PRIVATE,type:str]
stringData: {pin: 1234}
sops: {}
---
apiVersion: ENC[AES256_GCM,data:PRIVATE,type:str]
kind: ENC[AES256_GCM,data:PRIVATE,type:str]
metadata:
  name: ENC[AES256_GCM,data:PRIVATE,type:str]
sops: {}
---
{apiVersion: v1, kind: Secret, metadata: {name: "ENC[PRIVATE]"}, data: {a: PRIVATE}, sops: {}}
---
{apiVersion: v1, kind: Secret, metadata: {name: broken}, data: PRIVATE, sops: {}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token}, type: kubernetes.io/service-account-token, data: {token: PRIVATE}, sops: {}}
---
{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {a: PRIVATE}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: encrypted}, spec: {data: [{secretKey: "ENC[PRIVATE]"}]}, sops: {}}
