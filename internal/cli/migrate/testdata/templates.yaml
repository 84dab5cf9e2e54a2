---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: p}
spec: {length: 32, symbols: 0, allowRepeat: true}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault}
spec: {provider: {vault: {server: "https://vault.example.com", path: kv, auth: {tokenSecretRef: {name: vault, key: token}}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: renamed}
spec: 
  refreshPolicy: CreatedOnce
  dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}]
  target:
    template:
      metadata: {labels: {app: db}, annotations: {digest: '{{ .password | sha256sum }}'}}
      data:
        db-password: '{{ .password }}'
        same: '{{- .password | toString }}'
        url: 'postgres://app:{{ .password | urlquery }}@db/{{ if index . "password" }}é{{ end }}'
        user: app
        hash: '{{ .password | bcrypt }}'
        all: '{{ toJson . }}'
        loop: '{{ range $k, $v := . }}{{ $v }}{{ end }}'
        root: '{{ $.password }}'
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: hidden-generated}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {data: {url: 'x:{{ .password }}', line: "{{ .password }}\n"}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: overwritten}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {mergePolicy: Merge, data: {password: '{{ .password | b64enc }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: merged, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {type: kubernetes.io/basic-auth, mergePolicy: Merge, data: {username: '${USER}', copy: '{{ .password }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: hidden-read}
spec: 
  secretStoreRef: {name: vault}
  refreshInterval: 1h0m0s
  data: [{secretKey: token, remoteRef: {key: api, property: token}}, {secretKey: unused, remoteRef: {key: api, property: other}}]
  target: {template: {data: {token: 'Bearer {{ .token }}'}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: extracted}
spec: {secretStoreRef: {name: vault}, dataFrom: [{extract: {key: db}}], target: {template: {data: {USER: '{{ .user }}', URL: '{{ .user }}:{{ .password }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: maybe-overwritten}
spec: {refreshInterval: 0s, secretStoreRef: {name: vault}, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}, {extract: {key: db}}], target: {template: {data: {password: '{{ .password }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: old-engine}
spec: {refreshInterval: 0s, dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {engineVersion: v1, data: {password: '{{ .password }}'}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: unnamed}
spec: {secretStoreRef: {name: vault}, dataFrom: [{extract: {key: db}}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: elsewhere}
spec: {dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: p}}}], target: {template: {templateFrom: [{configMap: {name: t}}]}}}
