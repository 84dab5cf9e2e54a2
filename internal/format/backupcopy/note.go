package backupcopy

import (
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const noteSuffix, noteKey = ".holdfast-namespace", "note.json"

// Note is what is remembered of one namespace, by its UID, for as long as there are copies from it.
type Note struct {
	Namespace string    `json:"namespace"`
	UID       types.UID `json:"uid"`
	// Sponsors are those that may bring it back.
	Sponsors []Sponsor `json:"sponsors,omitempty"`

	// GoneFor is how much of the retention has been counted since it was deleted, and CountedAt when that last rose.
	GoneFor   metav1.Duration `json:"goneFor,omitzero"`
	CountedAt time.Time       `json:"countedAt,omitzero"`
}

// Sponsor is another namespace, whose Flux objects applied a namespace or the GeneratedSecrets in it.
type Sponsor struct {
	Namespace string    `json:"namespace"`
	UID       types.UID `json:"uid"`
	// Account is the ServiceAccount that they applied as, if they named one.
	Account string `json:"account,omitempty"`
	// Sponsors are its own, for when it is deleted too.
	Sponsors []Sponsor `json:"sponsors,omitempty"`
}

// NoteName returns the name of a note's Secret.
func NoteName(namespace string, uid types.UID) string {
	return namespace + "." + record.ShortDigest(string(uid)) + noteSuffix
}

// ReadNote returns a Secret's note, and whether it has one. The Secret may be nil.
func ReadNote(secret *corev1.Secret) (n Note, ok bool) {
	if secret == nil || !strings.HasSuffix(secret.Name, noteSuffix) || json.Unmarshal(secret.Data[noteKey], &n) != nil || secret.Name != NoteName(n.Namespace, n.UID) {
		return Note{}, false
	}
	return n, true
}

// Over returns the note's Secret, to be updated from stored or, with nil, created.
func (n Note) Over(backupNamespace string, stored *corev1.Secret) *corev1.Secret {
	next := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: backupNamespace, Name: NoteName(n.Namespace, n.UID)}, Type: v1alpha1.RecordType}
	if stored != nil {
		next = stored.DeepCopy()
	}
	text, _ := json.Marshal(n) // Its one time is the clock's.
	next.Data = map[string][]byte{noteKey: text}
	return next
}
