package backupcopy

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	// AnchorName is the name of the anchor's Secret, in the controller's namespace, and of its twin in the backup namespace.
	AnchorName = "holdfast-backup"
	// ClaimAnnotation has an anchor's Claim, on a backup namespace that the controller created.
	ClaimAnnotation = prefix + "claim"
)

// Anchor says which namespace is the backup namespace. A tenant may be able to create one of that name, but cannot write or read this.
type Anchor struct {
	Namespace string
	UID       types.UID
	// Token is random. The twin has it too, and so shows whose the namespace is after a restore has given it another UID.
	Token string
}

// ReadAnchor returns a Secret's anchor, which is the zero Anchor for nil.
func ReadAnchor(secret *corev1.Secret) Anchor {
	if secret == nil {
		return Anchor{}
	}
	return Anchor{Namespace: string(secret.Data["namespace"]), UID: types.UID(secret.Data["uid"]), Token: string(secret.Data["token"])}
}

// Claim marks the next namespace that the controller creates, in case it stops before it has noted that one's UID.
// Anyone may see it there, but noting the UID changes it, so it is good only once.
func (a Anchor) Claim() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(a.Token+" "+string(a.UID))))
}

// Over returns the anchor's Secret in a namespace, to be updated from stored or, with nil, created.
func (a Anchor) Over(namespace string, stored *corev1.Secret) *corev1.Secret {
	next := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: AnchorName}, Type: v1alpha1.RecordType}
	if stored != nil {
		next = stored.DeepCopy()
	}
	next.Data = map[string][]byte{"namespace": []byte(a.Namespace), "uid": []byte(a.UID), "token": []byte(a.Token)}
	return next
}

// Trusts reports whether a namespace is the one that the controller made or an administrator approved. twin is the anchor that is in it.
func (a Anchor) Trusts(namespace metav1.Object, twin Anchor) bool {
	return a.UID == namespace.GetUID() || a.Token != "" && (twin.Token == a.Token || namespace.GetAnnotations()[ClaimAnnotation] == a.Claim())
}
