package v1alpha1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GeneratedSecretKind is the kind of a GeneratedSecret.
const GeneratedSecretKind = "GeneratedSecret"

// GeneratedSecret declares a Secret whose values are generated once and then
// kept. A value changes only when its rotation is requested.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=gsec
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.status.published.secretName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Overlap",type=string,JSONPath=`.status.conditions[?(@.type=="Overlap")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type GeneratedSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec declares the values and the Secret that holds them.
	// +required
	Spec GeneratedSecretSpec `json:"spec"`

	// Status reports what was published. It never holds a secret.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status GeneratedSecretStatus `json:"status,omitzero"`
}

// GeneratedSecretSpec declares the values and the Secret that holds them.
type GeneratedSecretSpec struct {
	// Values maps each value's name to its source. The name is also its key in
	// the Secret. Removing a value takes its key out of the Secret; declaring it
	// again brings back the same bytes.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.size() <= 253 && k.matches('^[-._a-zA-Z0-9]+$') && k != '.' && !k.startsWith('..'))",message="every name must be a valid Secret key: at most 253 letters, digits, '-', '_' or '.', neither '.' nor starting with '..'"
	// +kubebuilder:validation:XValidation:rule="self.all(k, dyn(self[k]) != null)",message="every value needs a source, as in `password: {}`"
	// +required
	Values map[string]Value `json:"values"`

	// Secret shapes the Secret. When omitted, the Secret has this object's name
	// and one key for each value.
	// +nullable
	// +optional
	Secret SecretSpec `json:"secret,omitzero"`

	// Stores keep the values outside the namespace, so that they outlive it and
	// are the same in every cluster. The first store that covers a value decides
	// it; later ones are mirrors. Holdfast never deletes an entry.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +nullable
	// +optional
	Stores []Store `json:"stores,omitempty"`

	// ShareWith lets GeneratedSecrets in other namespaces read the Secret with
	// fromSecret or signedBySecret. Default: none may.
	// +nullable
	// +optional
	ShareWith *ShareWith `json:"shareWith,omitempty"`

	// Rollout lists workloads of this namespace to restart when the Secret's data
	// changes, but not when it is first written. Grace periods start once they are up.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +nullable
	// +optional
	Rollout []Workload `json:"rollout,omitempty"`

	// Interval is how often stores are read and issued credentials verified, at least 1s.
	// Other values need no polling. Default: 10m.
	// +nullable
	// +optional
	Interval Duration `json:"interval,omitempty"`

	// DeletionPolicy says what happens when this object is deleted. Retain, the
	// default, keeps the Secret and its record for the object's return. Delete
	// removes the record, and the Secret unless it was adopted or is shared,
	// and revokes issued credentials after their grace period.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// RenamedFrom is the former name of this object or of its Secret. It carries
	// the values over when both names change at once; changing only one of them
	// needs no help. As namespace/name, it moves them from an object whose
	// shareWith.namespaces lists this namespace. While it names nothing that
	// exists, nothing is generated.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?/)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +nullable
	// +optional
	RenamedFrom string `json:"renamedFrom,omitempty"`

	// Suspend stops all use of stores and all writes to the Secret and its record,
	// repairs and clean-up included. Status still says whether the Secret is up to date.
	// +nullable
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Undecodable is set in place of all other fields when the stored spec does
	// not fit this type. See UnmarshalJSON.
	Undecodable string `json:"-"`
}

// SecretSpec shapes the Secret.
//
// +kubebuilder:validation:XValidation:rule="!has(self.type) || !(self.type in ['holdfast.dev/record', 'kubernetes.io/service-account-token', 'helm.sh/release.v1'])",message="Holdfast does not write records, service account tokens or Helm releases",fieldPath=".type"
type SecretSpec struct {
	// Name of the Secret, in this object's namespace. It defaults to the
	// object's name. Changing it copies the values to the new Secret and leaves
	// the old one in place.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +nullable
	// +optional
	Name string `json:"name,omitempty"`

	// Type of the Secret. When omitted, an existing Secret keeps its type and a
	// new one is Opaque.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=253
	// +nullable
	// +optional
	Type corev1.SecretType `json:"type,omitempty"`

	// Labels to set on the Secret. This object's own labels are never copied.
	// +kubebuilder:validation:MaxProperties=256
	// +nullable
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to set on the Secret. This object's own annotations are never copied.
	// +kubebuilder:validation:MaxProperties=256
	// +nullable
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// RecordLabels are set on the record, the Secret in which Holdfast keeps the
	// values, for policies that demand labels. Labels never reach the record.
	// +kubebuilder:validation:MaxProperties=256
	// +nullable
	// +optional
	RecordLabels map[string]string `json:"recordLabels,omitempty"`

	// Immutable marks the Secret immutable. Changing its data then deletes and
	// creates it, which Holdfast does only to a Secret that it wholly owns.
	// +nullable
	// +optional
	Immutable bool `json:"immutable,omitempty"`

	// Template maps further keys of the Secret to Go templates. A value is
	// {{ .name }}, or {{ value "name" }} if its name holds a dot or a hyphen.
	// Text with no {{ }} is used as it is.
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.size() <= 253 && k.matches('^[-._a-zA-Z0-9]+$') && k != '.' && !k.startsWith('..'))",message="every key must be a valid Secret key: at most 253 letters, digits, '-', '_' or '.', neither '.' nor starting with '..'"
	// +nullable
	// +optional
	Template map[string]string `json:"template,omitempty"`
}

// Workload names something that runs pods.
type Workload struct {
	// Kind is Deployment, StatefulSet or DaemonSet.
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet
	// +required
	Kind string `json:"kind"`

	// Name of the workload.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
}

// String returns Kind/name.
func (in Workload) String() string { return in.Kind + "/" + in.Name }

// DeletionPolicy says what happens when a GeneratedSecret is deleted.
//
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyRetain DeletionPolicy = "Retain"
	DeletionPolicyDelete DeletionPolicy = "Delete"
)

// SecretName returns the name of the Secret that the object declares.
func (in *GeneratedSecret) SecretName() string {
	return cmp.Or(in.Spec.Secret.Name, in.Name)
}

// GetConditions returns the status conditions.
func (in *GeneratedSecret) GetConditions() []metav1.Condition {
	return in.Status.Conditions
}

// SetConditions replaces the status conditions.
func (in *GeneratedSecret) SetConditions(conditions []metav1.Condition) {
	in.Status.Conditions = conditions
}

// GeneratedSecretList is a list of GeneratedSecrets.
//
// +kubebuilder:object:root=true
type GeneratedSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GeneratedSecret `json:"items"`
}
