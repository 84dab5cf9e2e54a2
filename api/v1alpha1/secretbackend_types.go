package v1alpha1

import (
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The kinds of backend.
const (
	SecretBackendKind        = "SecretBackend"
	ClusterSecretBackendKind = "ClusterSecretBackend"
)

// SecretBackend is a store or an issuer for the GeneratedSecrets of its namespace. It
// authenticates with a Secret or a ServiceAccount of that namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type SecretBackend struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the store is and how to log in.
	// +required
	Spec SecretBackendSpec `json:"spec"`

	// Status says whether the service can be reached and accepts the credential.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status BasicStatus `json:"status,omitzero"`
}

// ClusterSecretBackend is a store, an issuer or a plugin that several namespaces share, each confined
// to keys of its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterSecretBackend struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the store is, how to log in, and who may use which keys.
	// +required
	Spec ClusterSecretBackendSpec `json:"spec"`

	// Status says whether the service can be reached and accepts the credential.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status BasicStatus `json:"status,omitzero"`
}

// SecretBackendSpec names exactly one service.
//
// +kubebuilder:validation:XValidation:rule="[has(self.vault), has(self.azureKeyVault), has(self.awsSecretsManager), has(self.gcpSecretManager), has(self.kubernetes), has(self.grafana), has(self.postgres), has(self.plugin)].exists_one(x, x)",message="needs exactly one out of vault, azureKeyVault, awsSecretsManager, gcpSecretManager, kubernetes, grafana, postgres and plugin"
type SecretBackendSpec struct {
	// Vault is a KV version 2 engine of HashiCorp Vault or OpenBao.
	// +optional
	Vault *Vault `json:"vault,omitempty"`

	// AzureKeyVault is an Azure Key Vault.
	// +optional
	AzureKeyVault *AzureKeyVault `json:"azureKeyVault,omitempty"`

	// AWSSecretsManager is AWS Secrets Manager in one region.
	// +optional
	AWSSecretsManager *AWSSecretsManager `json:"awsSecretsManager,omitempty"`

	// GCPSecretManager is Google Cloud Secret Manager in one project.
	// +optional
	GCPSecretManager *GCPSecretManager `json:"gcpSecretManager,omitempty"`

	// Kubernetes is the Secrets of a set-aside namespace, here or in another cluster.
	// +optional
	Kubernetes *KubernetesStore `json:"kubernetes,omitempty"`

	// Grafana issues grafanaToken values.
	// +optional
	Grafana *Grafana `json:"grafana,omitempty"`

	// Postgres issues postgresUser values.
	// +optional
	Postgres *Postgres `json:"postgres,omitempty"`

	// Plugin is a generator, store or issuer in another process. Only a ClusterSecretBackend may have one.
	// +optional
	Plugin *Plugin `json:"plugin,omitempty"`
}

// ClusterSecretBackendSpec is a store and the rules for sharing it.
type ClusterSecretBackendSpec struct {
	SecretBackendSpec `json:",inline"`
	Tenancy           `json:",inline"`
}

// Tenancy says which namespace may use which keys.
type Tenancy struct {
	// Namespaces lists the namespaces that may use the backend. Each may read
	// and write the keys, and use the accounts, that start with keyPrefix, its own name and a
	// separator: "--" for Azure, GCP and Grafana, "_" for PostgreSQL, "/" for the others.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	// +required
	Namespaces []string `json:"namespaces"`

	// KeyPrefix is fixed text before the namespace's name, such as "teams/". Default: none.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	KeyPrefix string `json:"keyPrefix,omitempty"`

	// SharedPaths lists keys that every listed namespace may read with
	// fromStore, along with the keys below them.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +nullable
	// +optional
	SharedPaths []string `json:"sharedPaths,omitempty"`

	// Roles lists the roles that every listed namespace may ask an issuer for.
	// A PostgreSQL role under the namespace's own prefix needs no listing if Holdfast creates it.
	// +kubebuilder:validation:MaxItems=256
	// +nullable
	// +optional
	Roles []string `json:"roles,omitempty"`
}

// BasicStatus is a status of conditions alone.
type BasicStatus struct {
	meta.ReconcileRequestStatus `json:",inline"`

	// ObservedGeneration is the last generation that was checked.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready and, only while true, Reconciling or Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Backend returns the store's spec and the status.
func (in *SecretBackend) Backend() (*SecretBackendSpec, *BasicStatus) {
	return &in.Spec, &in.Status
}

// GetConditions returns the status conditions.
func (in *SecretBackend) GetConditions() []metav1.Condition { return in.Status.Conditions }

// SetConditions replaces the status conditions.
func (in *SecretBackend) SetConditions(c []metav1.Condition) { in.Status.Conditions = c }

// Backend returns the store's spec and the status.
func (in *ClusterSecretBackend) Backend() (*SecretBackendSpec, *BasicStatus) {
	return &in.Spec.SecretBackendSpec, &in.Status
}

// GetConditions returns the status conditions.
func (in *ClusterSecretBackend) GetConditions() []metav1.Condition { return in.Status.Conditions }

// SetConditions replaces the status conditions.
func (in *ClusterSecretBackend) SetConditions(c []metav1.Condition) { in.Status.Conditions = c }

// SecretBackendList is a list of SecretBackends.
//
// +kubebuilder:object:root=true
type SecretBackendList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SecretBackend `json:"items"`
}

// ClusterSecretBackendList is a list of ClusterSecretBackends.
//
// +kubebuilder:object:root=true
type ClusterSecretBackendList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterSecretBackend `json:"items"`
}
