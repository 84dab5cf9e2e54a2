// Package backupcopy defines what Holdfast stores in the backup namespace: a copy of each record,
// a note on each namespace that they come from, and the anchor that makes the backup namespace its own.
//
// All are Secrets of the records' type, so one watch shows them and the records in the order in which
// they were written. Their names tell them apart. The rule of package record holds for them too.
package backupcopy

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// NamespaceLabel has the name of the namespace that a copy is from.
const NamespaceLabel = namespaceKey

const (
	copySuffix = ".holdfast-backup"

	prefix          = "backup.holdfast.dev/"
	namespaceKey    = prefix + "namespace"
	namespaceUIDKey = prefix + "namespace-uid"
	secretKey       = prefix + "secret"
	holderKey       = prefix + "holder"
	lineageKey      = prefix + "lineage"
	handedOverKey   = prefix + "handed-over"
	releasedAtKey   = prefix + "released-at"
)

// Origin says whose record a copy is of. It is in the copy's annotations.
type Origin struct {
	Namespace    string
	NamespaceUID types.UID

	Secret, Holder, Lineage string

	// HandedOver is true from when an administrator gave the copy to that namespace until it is next written.
	HandedOver bool
	// ReleasedAt is when the controller found that no object declares the Secret, or zero.
	ReleasedAt time.Time
}

// Name returns the name that a new copy gets. Another lineage or another namespace of the same name gives another,
// so that no copy takes the place of one that is not its own, and a restore does not skip an older one.
func (o Origin) Name() string {
	const longest = 150
	secret := strings.TrimRight(o.Secret[:min(len(o.Secret), longest)], ".-")
	return o.Namespace + "." + secret + "." + record.ShortDigest(o.Secret+" "+o.Lineage+" "+string(o.NamespaceUID)) + copySuffix
}

// Copy is a record in the backup namespace. Its one key has the record's text as it is.
type Copy struct {
	Origin
	// Object must not be changed.
	Object *corev1.Secret

	decode func() (*record.Record, error)
}

// Read returns a Secret as a copy, and whether it is one.
func Read(secret *corev1.Secret) (Copy, bool) {
	if secret.Type != v1alpha1.RecordType || !strings.HasSuffix(secret.Name, copySuffix) {
		return Copy{}, false
	}
	a := secret.Annotations
	c := Copy{Object: secret, Origin: Origin{
		Namespace: a[namespaceKey], NamespaceUID: types.UID(a[namespaceUIDKey]),
		Secret: a[secretKey], Holder: a[holderKey], Lineage: a[lineageKey], HandedOver: a[handedOverKey] == "true",
	}}
	if text := a[releasedAtKey]; text != "" {
		c.ReleasedAt, _ = time.Parse(time.RFC3339, text) // One that cannot be read is written again.
	}
	c.decode = sync.OnceValues(c.decodeText)
	return c, c.Namespace != "" && c.NamespaceUID != "" && c.Secret != ""
}

// Text returns the record's stored form.
func (c Copy) Text() []byte { return c.Object.Data[record.Key] }

// AsRecord returns the Secret that the record would be in its own namespace.
func (c Copy) AsRecord() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: record.Name(c.Secret)}, Type: v1alpha1.RecordType, Data: c.Object.Data}
}

// Record returns the record, which must not be changed. It is decoded once, when it is first asked for.
func (c Copy) Record() (*record.Record, error) { return c.decode() }

func (c Copy) decodeText() (*record.Record, error) {
	r, err := record.Decode(c.AsRecord())
	if err == nil && r.Lineage != c.Lineage {
		return nil, errors.New("is the record of another lineage")
	}
	return r, err
}

// New returns a copy that is yet to be created.
func New(backupNamespace string, origin Origin, text []byte) *corev1.Secret {
	empty := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: backupNamespace, Name: origin.Name()}, Type: v1alpha1.RecordType}
	return Copy{Object: empty}.With(origin, text)
}

// With returns the copy's Secret, to be updated, with another origin and text.
func (c Copy) With(o Origin, text []byte) *corev1.Secret {
	next := &corev1.Secret{ObjectMeta: *c.Object.ObjectMeta.DeepCopy(), Type: v1alpha1.RecordType, Data: map[string][]byte{record.Key: text}}
	annotations := map[string]string{}
	maps.Copy(annotations, next.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return key == handedOverKey || key == releasedAtKey })
	maps.Copy(annotations, map[string]string{
		namespaceKey: o.Namespace, namespaceUIDKey: string(o.NamespaceUID), secretKey: o.Secret, holderKey: o.Holder, lineageKey: o.Lineage,
	})
	if o.HandedOver {
		annotations[handedOverKey] = "true"
	}
	if !o.ReleasedAt.IsZero() {
		annotations[releasedAtKey] = o.ReleasedAt.UTC().Format(time.RFC3339)
	}
	next.Annotations = annotations
	metav1.SetMetaDataLabel(&next.ObjectMeta, NamespaceLabel, o.Namespace)
	return next
}

// Among returns the copies among some Secrets.
func Among(secrets []corev1.Secret) (copies []Copy) {
	for i := range secrets {
		if c, ok := Read(&secrets[i]); ok {
			copies = append(copies, c)
		}
	}
	return copies
}
