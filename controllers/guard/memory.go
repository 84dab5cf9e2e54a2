package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	memoryName, memoryKey = "holdfast-guard", "done"

	protectedMark, reportedMark = "p", "r"
)

// memory is what the guard has done once and must not do again, also after a
// restart. It is in a ConfigMap, because an operator may reset whatever is put on its
// Secret. Losing it repeats some events and annotations. The zero value is not loaded.
type memory struct {
	marks, saved sets.Set[string]
}

// mark is short enough for a ConfigMap to hold 70,000.
func mark(kind string, uid types.UID) string {
	return fmt.Sprintf("%s%.6x", kind, sha256.Sum256([]byte(uid)))
}

func (m *memory) has(kind string, uid types.UID) bool { return m.marks.Has(mark(kind, uid)) }

func (m *memory) set(kind string, uid types.UID, done bool) {
	if done {
		m.marks.Insert(mark(kind, uid))
	} else {
		m.marks.Delete(mark(kind, uid))
	}
}

func (m *memory) load(ctx context.Context, reader client.Reader, namespace string) error {
	if m.marks != nil {
		return nil
	}
	var stored corev1.ConfigMap
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: memoryName}, &stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	m.saved = sets.New(strings.Fields(stored.Data[memoryKey])...)
	m.marks = m.saved.Clone()
	return nil
}

// save writes the marks of the given Secrets and their owners, if one has been set or cleared.
func (m *memory) save(ctx context.Context, writer client.Writer, namespace string, secrets []metav1.PartialObjectMetadata) error {
	if maps.Equal(m.marks, m.saved) {
		return nil
	}
	current := sets.New[string]()
	for _, secret := range secrets {
		current.Insert(mark(protectedMark, secret.UID), mark(reportedMark, secret.UID))
		for _, owner := range secret.OwnerReferences {
			current.Insert(mark(protectedMark, owner.UID))
		}
	}
	m.marks = m.marks.Intersection(current)
	stored := corev1ac.ConfigMap(memoryName, namespace).WithData(map[string]string{memoryKey: strings.Join(sets.List(m.marks), "\n")})
	if err := writer.Apply(ctx, stored, fieldManager, client.ForceOwnership); err != nil {
		return err
	}
	m.saved = m.marks.Clone()
	return nil
}
