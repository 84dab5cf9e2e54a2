---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault}
spec: {provider: {vault: {server: "https://vault.example.com", path: kv, auth: {tokenSecretRef: {name: vault, key: token}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: azure}
spec: {provider: {azurekv: {vaultUrl: "https://example.vault.azure.net", authType: WorkloadIdentity, serviceAccountRef: {name: azure}}}}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: p}
spec: {length: 32, digits: 16, symbols: 0, noUpper: true, allowRepeat: true, secretKeys: [a, b]}
---
apiVersion: external-secrets.io/v1beta1
kind: ExternalSecret
metadata: {name: app}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {mergePolicy: Merge, data: {url: 'x{{ .a }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: plain}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: alone}
spec: {secretStoreRefs: [{name: azure}], selector: {secret: {name: app}}, data: [{match: {secretKey: 'a', remoteRef: {remoteKey: api-key}}}], deletionPolicy: Delete, updatePolicy: IfNotExists}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: fields}
spec: {secretStoreRefs: [{name: vault}], selector: {secret: {name: app}}, data: [{match: {secretKey: 'a', remoteRef: {remoteKey: app, property: a}}}, {match: {secretKey: 'b', remoteRef: {remoteKey: app, property: b}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: whole}
spec: {secretStoreRefs: [{name: vault}], selector: {secret: {name: plain}}, data: [{match: {secretKey: '', remoteRef: {remoteKey: plain}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: same-entry}
spec: {secretStoreRefs: [{name: azure}], selector: {secret: {name: app}}, data: [{match: {secretKey: 'b', remoteRef: {remoteKey: api-key}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: some-fields}
spec: {secretStoreRefs: [{name: vault}], selector: {secret: {name: app}}, data: [{match: {secretKey: 'a', remoteRef: {remoteKey: some, property: a}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: template}
spec: {secretStoreRefs: [{name: azure}], selector: {secret: {name: app}}, data: [{match: {secretKey: 'url', remoteRef: {remoteKey: url}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: whole-with-template}
spec: {secretStoreRefs: [{name: vault}], selector: {secret: {name: app}}, data: [{match: {secretKey: '', remoteRef: {remoteKey: whole}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: stranger}
spec: {secretStoreRefs: [{name: azure}], selector: {secret: {name: unknown}}, data: [{match: {secretKey: 'a', remoteRef: {remoteKey: a}}}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: generated}
spec: {secretStoreRefs: [{name: azure}], selector: {generatorRef: {kind: Password, name: p}}}
