---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: defaults}
spec: {}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: two}
spec: {length: 32, digits: 0, symbols: 2, symbolCharacters: "-_", allowRepeat: true, secretKeys: [a, b]}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: encoded}
spec: {encoding: base64}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: impossible}
spec: {length: 64}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: future}
spec: {words: 4}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: unused}
spec: {}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: SSHKey
metadata: {name: ssh}
spec: {comment: ci}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: ClusterGenerator
metadata: {name: id}
spec: {kind: UUID, generator: {uuidSpec: {}}}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: ECRAuthorizationToken
metadata: {name: ecr}
spec: {region: eu-west-1}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: all, namespace: shop, labels: {team: shop, kustomize.toolkit.fluxcd.io/name: apps}}
spec: 
  target: {name: app}
  dataFrom:
    - {sourceRef: {generatorRef: {kind: Password, name: defaults}}}
    - {sourceRef: {generatorRef: {kind: Password, name: two}}, rewrite: [{regexp: {source: "(.+)", target: "key-$1"}}]}
    - {sourceRef: {generatorRef: {kind: Password, name: encoded}}, rewrite: [{transform: {template: encoded}}]}
    - {sourceRef: {generatorRef: {kind: Password, name: impossible}}, rewrite: [{transform: {template: "{{ .value | upper }}"}}]}
    - {sourceRef: {generatorRef: {kind: ClusterGenerator, name: id}}}
    - {sourceRef: {generatorRef: {kind: SSHKey, name: ssh}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: half}
spec: {refreshInterval: '0', target: {immutable: true, template: {data: {identity: '{{ .privateKey }}'}}}, dataFrom: [{sourceRef: {generatorRef: {kind: SSHKey, name: ssh}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: future}
spec: {dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: future}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: missing}
spec: {dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: missing}}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: expiring}
spec: {target: {template: {data: {token: '{{ .password }}'}}}, dataFrom: [{sourceRef: {generatorRef: {kind: ECRAuthorizationToken, name: ecr}}}]}
