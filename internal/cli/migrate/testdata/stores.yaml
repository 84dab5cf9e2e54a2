---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault}
spec: {provider: {vault: {server: "https://vault.example.com", path: kv, auth: {tokenSecretRef: {name: vault, key: token}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault-kubernetes}
spec: {provider: {vault: {server: "http://vault:8200", path: secret, version: v2, auth: {kubernetes: {mountPath: kubernetes, role: shop, serviceAccountRef: {name: sa}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault-jwt}
spec: {provider: {vault: {server: "https://vault", path: secret, caProvider: {type: Secret, name: ca, key: ca.crt}, auth: {jwt: {path: oidc, role: shop, kubernetesServiceAccountToken: {serviceAccountRef: {name: sa}}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault-approle}
spec: {provider: {vault: {server: "https://vault", path: secret, auth: {appRole: {path: approle, roleId: shop, secretRef: {name: role, key: id}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault-v1}
spec: {provider: {vault: {server: "https://vault", path: secret, version: v1}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: azure}
spec: {provider: {azurekv: {vaultUrl: "https://example.vault.azure.net", authType: WorkloadIdentity, serviceAccountRef: {name: azure}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: azure-substituted}
spec: {provider: {azurekv: {vaultUrl: "https://${host}", authType: WorkloadIdentity, serviceAccountRef: {name: azure}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: principal}
spec: {provider: {azurekv: {vaultUrl: "https://example.vault.azure.net", tenantId: t, authSecretRef: {clientId: {name: sp, key: id}, clientSecret: {name: sp, key: secret}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: provided}
spec: {provider: {azurekv: {vaultUrl: "https://example.vault.azure.net", tenantId: t, authSecretRef: {clientId: {name: sp, key: id}, clientSecret: {name: sp, key: secret}}}}}
---
apiVersion: holdfast.dev/v1alpha1
kind: SecretBackend
metadata: {name: provided}
spec: {azureKeyVault: {address: "https://example.vault.azure.net", auth: {clientSecret: {tenantID: t, clientID: c, secretRef: {name: sp, key: secret}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws}
spec: {provider: {aws: {service: SecretsManager, region: eu-west-1, auth: {secretRef: {accessKeyIDSecretRef: {name: aws, key: id}, secretAccessKeySecretRef: {name: aws, key: key}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws-ambient}
spec: {provider: {aws: {service: SecretsManager, region: eu-west-1}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws-prefix}
spec: {provider: {aws: {service: SecretsManager, region: eu-west-1, prefix: prod/, auth: {jwt: {serviceAccountRef: {name: sa}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: gcp}
spec: {provider: {gcpsm: {projectID: example, auth: {workloadIdentity: {clusterName: c, serviceAccountRef: {name: sa}}}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: hub}
spec: {provider: {kubernetes: {remoteNamespace: store, authRef: {name: hub, key: value}}}}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: other}
spec: {provider: {doppler: {}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: reads}
spec: 
  secretStoreRef: {name: vault}
  data:
    - {secretKey: vault, remoteRef: {key: kv/data/db, property: password, version: '3', decodingStrategy: Base64}}
    - {secretKey: vault-whole, sourceRef: {storeRef: {name: vault}}, remoteRef: {key: db}}
    - {secretKey: vault-path, sourceRef: {storeRef: {name: vault}}, remoteRef: {key: db, property: a.b}}
    - {secretKey: azure, sourceRef: {storeRef: {name: azure}}, remoteRef: {key: secret/db}}
    - {secretKey: azure-cert, sourceRef: {storeRef: {name: azure}}, remoteRef: {key: cert/db}}
    - {secretKey: aws, sourceRef: {storeRef: {name: aws}}, remoteRef: {key: shop/db, version: uuid/0b7f6a3e-1111-2222-3333-444455556666}}
    - {secretKey: gcp, sourceRef: {storeRef: {name: gcp}}, remoteRef: {key: db, version: latest, conversionStrategy: Default, decodingStrategy: None, metadataPolicy: None}}
    - {secretKey: auto, sourceRef: {storeRef: {name: gcp}}, remoteRef: {key: db, decodingStrategy: Auto}}
    - {secretKey: tags, sourceRef: {storeRef: {name: gcp}}, remoteRef: {key: db, metadataPolicy: Fetch}}
    - {secretKey: future, sourceRef: {storeRef: {name: gcp}}, remoteRef: {key: db, trim: true}}
    - {secretKey: hub, sourceRef: {storeRef: {name: hub}}, remoteRef: {key: db, property: password}}
    - {secretKey: provided, sourceRef: {storeRef: {name: provided}}, remoteRef: {key: db}}
    - {secretKey: skipped, sourceRef: {storeRef: {name: principal}}, remoteRef: {key: db}}
    - {secretKey: missing, sourceRef: {storeRef: {name: missing}}, remoteRef: {key: db}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: read-once, namespace: shop}
spec:
  refreshPolicy: CreatedOnce
  secretStoreRef: {name: vault}
  data:
    - {secretKey: latest, remoteRef: {key: smtp, property: password}}
    - {secretKey: pinned, remoteRef: {key: smtp, property: password, version: "3"}}
