package v1alpha1

// ObjectRef names a Secret or a ServiceAccount that a backend logs in with.
type ObjectRef struct {
	// Name of the object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// Namespace of the object. A ClusterSecretBackend must give it. A
	// SecretBackend can use only its own.
	// +kubebuilder:validation:MaxLength=63
	// +nullable
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// SecretKeyRef names a key of a Secret.
type SecretKeyRef struct {
	ObjectRef `json:",inline"`

	// Key in the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Key string `json:"key"`
}

// Vault is a KV version 2 engine of HashiCorp Vault or OpenBao.
type Vault struct {
	// Address of the server, such as https://vault.example.com:8200.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Address string `json:"address"`

	// Mount is the path of the engine. Default: secret.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Mount string `json:"mount,omitempty"`

	// Namespace is the Vault namespace of the engine and the auth method. Default: the root.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// CASecretRef holds PEM certificates to trust instead of the system's.
	// +nullable
	// +optional
	CASecretRef *SecretKeyRef `json:"caSecretRef,omitempty"`

	// Insecure permits a plain http:// address.
	// +nullable
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// Auth is exactly one way to log in.
	// +required
	Auth VaultAuth `json:"auth"`
}

// VaultAuth is a way to log in to Vault.
//
// +kubebuilder:validation:ExactlyOneOf=tokenSecretRef;kubernetes;jwt;appRole
type VaultAuth struct {
	// TokenSecretRef holds a Vault token. Holdfast does not renew it.
	// +optional
	TokenSecretRef *SecretKeyRef `json:"tokenSecretRef,omitempty"`

	// Kubernetes logs in to a Kubernetes auth method.
	// +optional
	Kubernetes *VaultRole `json:"kubernetes,omitempty"`

	// JWT logs in to a JWT auth method.
	// +optional
	JWT *VaultRole `json:"jwt,omitempty"`

	// AppRole logs in to an AppRole auth method.
	// +optional
	AppRole *VaultAppRole `json:"appRole,omitempty"`
}

// VaultRole logs in with a ServiceAccount token whose audience is "vault".
type VaultRole struct {
	// Role is the Vault role.
	// +kubebuilder:validation:MaxLength=256
	// +required
	Role string `json:"role"`

	// ServiceAccountRef names the ServiceAccount to log in as.
	// +required
	ServiceAccountRef ObjectRef `json:"serviceAccountRef"`

	// Mount is the path of the auth method. Default: kubernetes or jwt.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Mount string `json:"mount,omitempty"`
}

// VaultAppRole logs in with a role ID and a secret ID.
type VaultAppRole struct {
	// RoleID is the role's ID.
	// +kubebuilder:validation:MaxLength=256
	// +required
	RoleID string `json:"roleID"`

	// SecretIDRef holds the secret ID.
	// +required
	SecretIDRef SecretKeyRef `json:"secretIDRef"`

	// Mount is the path of the auth method. Default: approle.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Mount string `json:"mount,omitempty"`
}

// AzureKeyVault is an Azure Key Vault.
type AzureKeyVault struct {
	// Address of the vault, such as https://example.vault.azure.net.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Address string `json:"address"`

	// Auth is exactly one way to log in.
	// +required
	Auth AzureAuth `json:"auth"`
}

// AzureAuth is a way to log in to Microsoft Entra ID.
//
// +kubebuilder:validation:ExactlyOneOf=serviceAccountRef;clientSecret
type AzureAuth struct {
	// ServiceAccountRef uses workload identity. The ServiceAccount needs the
	// annotations azure.workload.identity/client-id and /tenant-id.
	// +optional
	ServiceAccountRef *ObjectRef `json:"serviceAccountRef,omitempty"`

	// ClientSecret uses an application's secret.
	// +optional
	ClientSecret *AzureClientSecret `json:"clientSecret,omitempty"`
}

// AzureClientSecret is an application and its secret.
type AzureClientSecret struct {
	// TenantID is the directory's ID.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-.a-zA-Z0-9]{0,252}$`
	// +required
	TenantID string `json:"tenantID"`

	// ClientID is the application's ID.
	// +kubebuilder:validation:MaxLength=256
	// +required
	ClientID string `json:"clientID"`

	// SecretRef holds the secret.
	// +required
	SecretRef SecretKeyRef `json:"secretRef"`
}

// AWSSecretsManager is AWS Secrets Manager in one region.
type AWSSecretsManager struct {
	// Region, such as eu-west-1.
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]{0,62}$`
	// +required
	Region string `json:"region"`

	// Endpoint replaces the region's public endpoint, such as with a VPC endpoint.
	// +kubebuilder:validation:MaxLength=2048
	// +nullable
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Insecure permits a plain http:// endpoint.
	// +nullable
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// Auth is exactly one way to log in.
	// +required
	Auth AWSAuth `json:"auth"`
}

// AWSAuth is a way to log in to AWS.
//
// +kubebuilder:validation:ExactlyOneOf=serviceAccountRef;accessKey
type AWSAuth struct {
	// ServiceAccountRef uses workload identity. The ServiceAccount needs the
	// annotation eks.amazonaws.com/role-arn.
	// +optional
	ServiceAccountRef *ObjectRef `json:"serviceAccountRef,omitempty"`

	// AccessKey uses an IAM user's access key.
	// +optional
	AccessKey *AWSAccessKey `json:"accessKey,omitempty"`
}

// AWSAccessKey is an IAM access key.
type AWSAccessKey struct {
	// IDRef holds the access key ID.
	// +required
	IDRef SecretKeyRef `json:"idRef"`

	// SecretRef holds the secret access key.
	// +required
	SecretRef SecretKeyRef `json:"secretRef"`
}

// GCPSecretManager is Google Cloud Secret Manager in one project.
type GCPSecretManager struct {
	// Project is the project's ID, or its number in quotes.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-.:a-z0-9]{0,127}$`
	// +required
	Project string `json:"project"`

	// Auth is exactly one way to log in.
	// +required
	Auth GCPAuth `json:"auth"`
}

// GCPAuth is a way to log in to Google Cloud.
//
// +kubebuilder:validation:ExactlyOneOf=serviceAccountRef;keySecretRef
type GCPAuth struct {
	// ServiceAccountRef uses workload identity. Outside GKE, the ServiceAccount
	// needs the annotation gcp.auth.fluxcd.io/workload-identity-provider.
	// +optional
	ServiceAccountRef *ObjectRef `json:"serviceAccountRef,omitempty"`

	// KeySecretRef holds the JSON key of a Google service account.
	// +optional
	KeySecretRef *SecretKeyRef `json:"keySecretRef,omitempty"`
}

// KubernetesStore keeps each entry as a Secret.
type KubernetesStore struct {
	// Namespace holds the Secrets. It must exist, and should hold nothing else.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	// +required
	Namespace string `json:"namespace"`

	// KubeConfigSecretRef holds a kubeconfig for another cluster, with its
	// credentials inline. Only a ClusterSecretBackend may omit it, to use this cluster.
	// +nullable
	// +optional
	KubeConfigSecretRef *SecretKeyRef `json:"kubeConfigSecretRef,omitempty"`
}
