package v1alpha1

import (
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// GeneratedSecretStatus is a view of the record. Losing it loses no value.
type GeneratedSecretStatus struct {
	meta.ReconcileRequestStatus `json:",inline"`

	// ObservedGeneration is the last generation that was reconciled, with or
	// without success.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready and, only while true, Reconciling, Stalled, Overlap, SharedEntry,
	// RollingOut, BackupFailed and PossibleMove.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Published describes the Secret as it was last written or found up to date.
	// +optional
	Published Published `json:"published,omitzero"`

	// BackupNamespace is where a copy of the record is kept, if one is.
	// +optional
	BackupNamespace string `json:"backupNamespace,omitempty"`

	// PrunedKeys lists, until the object is Ready, the keys that its Secret lost
	// before Holdfast could adopt them. No value is generated in their place.
	// +optional
	PrunedKeys []string `json:"prunedKeys,omitempty"`

	// Values describes each value as it was last published.
	// +listType=map
	// +listMapKey=name
	// +optional
	Values []ValueStatus `json:"values,omitempty"`
}

// Published describes a Secret that held everything that was declared.
type Published struct {
	// SecretName is the name of the Secret.
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// SecretUID is the UID of the Secret.
	// +optional
	SecretUID types.UID `json:"secretUID,omitempty"`

	// Keys lists the keys that Holdfast wrote.
	// +optional
	Keys []string `json:"keys,omitempty"`

	// Generation is the generation of this object that was published.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// Lineage is the random id that the record got when it was first written.
	// +optional
	Lineage string `json:"lineage,omitempty"`

	// Sequence counts the changes to the record.
	// +optional
	Sequence int64 `json:"sequence,omitempty"`

	// Reasserted is true once Holdfast has put back something that the Secret's
	// owner removed. It does not do so twice for one generation and sequence.
	// +optional
	Reasserted bool `json:"reasserted,omitempty"`
}

// ValueStatus describes a value without revealing it.
type ValueStatus struct {
	// Name of the value. Each key of a key pair or a certificate is listed by itself.
	// +required
	Name string `json:"name"`

	// Origin is generated, adopted (found in a Secret or a store), restored (made
	// by Holdfast earlier or elsewhere, and taken from the Secret or a store) or
	// read (fromStore and fromSecret).
	// +optional
	Origin Origin `json:"origin,omitempty"`

	// Revision is the highest rotation.revision seen. Go above it to rotate.
	// +optional
	Revision int64 `json:"revision"`

	// Version is 1 for the first value and rises each time it is replaced.
	// +optional
	Version int64 `json:"version,omitempty"`

	// CreatedAt is when the value was generated or adopted.
	// +optional
	CreatedAt metav1.Time `json:"createdAt,omitzero"`

	// NextRotation is when the value is due to be replaced, if ever.
	// +optional
	NextRotation metav1.Time `json:"nextRotation,omitzero"`

	// Credential is the name of the IssuedCredential, if the value is one.
	// +optional
	Credential string `json:"credential,omitempty"`

	// ExpiresAt is when a credential, certificate or token ends by itself, if ever.
	// +optional
	ExpiresAt metav1.Time `json:"expiresAt,omitzero"`

	// Source is what Flux was applying when the value was generated or adopted.
	// +optional
	Source Source `json:"source,omitzero"`

	// Replaces is the version that this one took the place of in the Secret, if any.
	// +optional
	Replaces int64 `json:"replaces,omitempty"`

	// PreviousInUse is true while a template shows the value that this one replaced.
	// +optional
	PreviousInUse bool `json:"previousInUse,omitempty"`

	// KeptBy names the Flux object or the operator that still writes this key.
	// Holdfast follows its changes, unless the value is locked, and rotates nothing until it lets go.
	// +optional
	KeptBy string `json:"keptBy,omitempty"`

	// Note explains an edit that has not changed the value.
	// +optional
	Note string `json:"note,omitempty"`
}

// Origin says how Holdfast came by a value.
type Origin string

// The origins.
const (
	OriginGenerated Origin = "generated"
	OriginAdopted   Origin = "adopted"
	OriginRead      Origin = "read"
	OriginRestored  Origin = "restored"
)

// Source is a revision of a Flux source and the object that applied it.
type Source struct {
	// AppliedBy is the Kustomization or HelmRelease, as Kind/namespace/name.
	// +optional
	AppliedBy string `json:"appliedBy,omitempty"`

	// URL of the repository or bucket, without credentials.
	// +optional
	URL string `json:"url,omitempty"`

	// Revision of the source, such as main@sha1:<commit>.
	// +optional
	Revision string `json:"revision,omitempty"`
}
