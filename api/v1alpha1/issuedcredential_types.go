package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IssuedCredential stands for one credential that Holdfast has asked another
// service for. The controller writes it before asking, and deletes it once the
// credential is revoked. Its name is the credential's ID. It never holds the secret.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.secretName`
// +kubebuilder:printcolumn:name="Value",type=string,JSONPath=`.spec.value`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revoke At",type=string,JSONPath=`.spec.revokeAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type IssuedCredential struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is all that is needed to revoke the credential.
	// +required
	Spec IssuedCredentialSpec `json:"spec"`

	// Status says what has become of it. Nothing depends on it.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status BasicStatus `json:"status,omitzero"`
}

// IssuedCredentialSpec is all that is needed to revoke a credential.
type IssuedCredentialSpec struct {
	// SecretName is the Secret that it was issued for.
	// +required
	SecretName string `json:"secretName"`

	// Lineage is the id of that Secret's record.
	// +required
	Lineage string `json:"lineage"`

	// Value is the name of the value.
	// +required
	Value string `json:"value"`

	// Version is the version of the value.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	// +required
	Version int64 `json:"version"`

	// Source is grafanaToken, postgresUser or pluginCredential.
	// +required
	Source string `json:"source"`

	// BackendRef names the backend that issued it.
	// +required
	BackendRef BackendRef `json:"backendRef"`

	// Parameters are the source's settings.
	// +optional
	Parameters map[string]string `json:"parameters,omitempty"`

	// Handle is what the provider needs, beside the ID, to find it.
	// +optional
	Handle string `json:"handle,omitempty"`

	// Location is a digest of where the backend pointed when it was issued.
	// +optional
	Location string `json:"location,omitempty"`

	// Home is where it was issued: the UID of the cluster's kube-system namespace,
	// a slash, and a namespace. A copy anywhere else revokes nothing.
	// +required
	Home string `json:"home"`

	// SettlesAt, while the issue is not known to have finished, is when it no longer can.
	// +optional
	SettlesAt Timestamp `json:"settlesAt,omitempty"`

	// RevokeAt is the revocation deadline, once there is one.
	// +optional
	RevokeAt Timestamp `json:"revokeAt,omitempty"`

	// EndsWithNamespace is true if its GeneratedSecret has deletionPolicy Delete. Otherwise
	// deleting the namespace revokes it only if it is due or was never in use.
	// +optional
	EndsWithNamespace bool `json:"endsWithNamespace,omitempty"`

	// GivenUp marks a report, in the controller's namespace, of a credential that
	// outlived its own namespace. Revoke it by hand and delete this object.
	// +optional
	GivenUp bool `json:"givenUp,omitempty"`
}

// Timestamp is a time in RFC 3339. It stays text so that no stored object can fail to decode.
type Timestamp string

// GetConditions returns the status conditions.
func (in *IssuedCredential) GetConditions() []metav1.Condition { return in.Status.Conditions }

// SetConditions replaces the status conditions.
func (in *IssuedCredential) SetConditions(c []metav1.Condition) { in.Status.Conditions = c }

// IssuedCredentialList is a list of IssuedCredentials.
//
// +kubebuilder:object:root=true
type IssuedCredentialList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []IssuedCredential `json:"items"`
}
