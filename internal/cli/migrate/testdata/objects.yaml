---
apiVersion: generators.external-secrets.io/v1alpha1
kind: UUID
metadata: {name: id}
spec: {}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: twice}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: twice}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: differs}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: differs}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {name: other}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: first}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {name: both}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: second}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {name: both, creationPolicy: Merge}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: orphan}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {creationPolicy: Orphan}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: none}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {creationPolicy: None}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: future}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {manifest: {kind: ConfigMap}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: invalid}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: UUID, name: id}}}], target: {name: x.holdfast-record}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: mistyped}
spec: {data: yes}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: empty}
spec: 
---
apiVersion: external-secrets.io/v1alpha1
kind: ExternalSecret
metadata: {name: ancient}
spec: {}
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: everywhere}
spec: {}
---
apiVersion: example.com/v1
kind: ExternalSecret
metadata: {name: unrelated}
spec: {}
