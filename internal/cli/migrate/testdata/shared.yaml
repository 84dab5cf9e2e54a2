---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: open}
spec: {provider: {vault: {server: "https://vault", path: secret, auth: {tokenSecretRef: {name: vault, key: token, namespace: flux-system}}}}}
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: unused}
spec: {provider: {vault: {server: "https://vault", path: secret, auth: {tokenSecretRef: {name: vault, key: token, namespace: flux-system}}}}}
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: listed}
spec: {provider: {vault: {server: "https://vault", path: secret, auth: {tokenSecretRef: {name: vault, key: token, namespace: flux-system}}}}, conditions: [{namespaces: [a, b]}]}
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: referent}
spec: {provider: {vault: {server: "https://vault.example.com", path: kv, auth: {tokenSecretRef: {name: vault, key: token}}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: own, namespace: shop}
spec: {secretStoreRef: {kind: ClusterSecretStore, name: open}, data: [{secretKey: k, remoteRef: {key: shop/db, property: p}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: common, namespace: billing}
spec: {secretStoreRef: {kind: ClusterSecretStore, name: open}, data: [{secretKey: k, remoteRef: {key: shared/smtp, property: p}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: nowhere}
spec: {secretStoreRef: {kind: ClusterSecretStore, name: open}, data: [{secretKey: k, remoteRef: {key: db, property: p}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: somewhere}
spec: {secretStoreRef: {kind: ClusterSecretStore, name: listed}, data: [{secretKey: k, remoteRef: {key: db, property: p}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: outsider, namespace: c}
spec: {secretStoreRef: {kind: ClusterSecretStore, name: listed}, data: [{secretKey: k, remoteRef: {key: db, property: p}}]}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: UUID
metadata: {name: id}
spec: {}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: id, namespace: wiki}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: to-wiki, namespace: wiki}
spec: {secretStoreRefs: [{kind: ClusterSecretStore, name: open}], selector: {secret: {name: id}}, data: [{match: {secretKey: uuid, remoteRef: {remoteKey: wiki/id, property: value}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: to-other, namespace: wiki}
spec: {secretStoreRefs: [{kind: ClusterSecretStore, name: open}], selector: {secret: {name: id}}, data: [{match: {secretKey: uuid, remoteRef: {remoteKey: other/id, property: value}}}]}
