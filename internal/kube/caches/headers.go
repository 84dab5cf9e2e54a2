package caches

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// CredentialIDs returns the issued credentials that a cached record or Secret mentions.
func CredentialIDs(cached client.Object) []string { return credentialIDs(asSecret(cached)) }

// credentialIDs returns the credentials that a record or a stamp mentions.
func credentialIDs(s *corev1.Secret) []string {
	if s.Type == v1alpha1.RecordType {
		return history.Place{Record: s}.CredentialIDs()
	}
	return history.Place{Secret: s}.CredentialIDs()
}

// asSecret returns a record as it is, and the metadata of another Secret as one with no data.
func asSecret(o client.Object) *corev1.Secret {
	if metadata, ok := o.(*metav1.PartialObjectMetadata); ok {
		return &corev1.Secret{ObjectMeta: metadata.ObjectMeta}
	}
	return o.(*corev1.Secret)
}

// headerOf returns the header of a record or of a stamped Secret, else the zero Header.
func headerOf(s *corev1.Secret) record.Header {
	if s.Type == v1alpha1.RecordType {
		if rec, err := record.Decode(s); err == nil {
			return rec.Header
		}
	} else if stamp, _ := record.ReadStamp(s); stamp != nil {
		return stamp.Header
	}
	return record.Header{}
}
