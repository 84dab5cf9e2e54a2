// Package ownership tells from a Secret's field managers who wrote which part of it, and who would write it again.
//
// The API server takes a field from all its managers when someone changes it.
// So a field that Holdfast manages is as Holdfast left it.
package ownership

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
)

// Secret is a Secret with its field managers decoded.
type Secret struct {
	*corev1.Secret // Empty if the Secret does not exist.

	Exists bool
	// Flux names the Flux objects that still apply the Secret, and Owner its controller owner.
	Flux, Owner string
	// FluxAppliedAt is when Flux last changed the Secret, or the epoch.
	FluxAppliedAt time.Time

	managers      map[string]*fieldpath.Set
	ownerManagers []string // Those of the reference to Owner.
}

// Of decodes a Secret, which may be nil. appliers are the Flux objects whose inventories list it.
func Of(secret *corev1.Secret, appliers []string) *Secret {
	epoch := time.Unix(0, 0).UTC()
	if secret == nil {
		return &Secret{Secret: &corev1.Secret{}, Flux: strings.Join(appliers, " and "), FluxAppliedAt: epoch}
	}
	s := &Secret{Secret: secret, Exists: true, managers: map[string]*fieldpath.Set{}, FluxAppliedAt: epoch}
	for _, entry := range secret.ManagedFields {
		if entry.FieldsV1 == nil {
			continue
		}
		var fields fieldpath.Set
		if fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
			continue // The API server ignores such an entry too.
		}
		if earlier := s.managers[entry.Manager]; earlier != nil {
			fields = *fields.Union(earlier)
		}
		s.managers[entry.Manager] = &fields
		if IsFlux(entry.Manager) && entry.Time != nil && entry.Time.After(s.FluxAppliedAt) {
			s.FluxAppliedAt = entry.Time.UTC()
		}
	}
	if len(appliers) > 0 && !ExemptFromApply(secret) {
		s.Flux = strings.Join(appliers, " and ")
	}
	if owner := metav1.GetControllerOf(secret); owner != nil {
		s.Owner = owner.Kind + "/" + owner.Name
		s.ownerManagers = s.Others(Field{fieldpath.MakePathOrDie("metadata", "ownerReferences", fieldpath.KeyByFields("uid", string(owner.UID)))})
	}
	return s
}

// Managers returns all the Secret's field managers, sorted.
func (s *Secret) Managers() []string { return dict.Keys(s.managers) }

// IsImmutable reports whether the Secret's data can no longer be changed.
func (s *Secret) IsImmutable() bool { return ptr.Deref(s.Immutable, false) }

// Ours reports whether Holdfast manages a field, alone or not.
func (s *Secret) Ours(f Field) bool {
	fields := s.managers[v1alpha1.ControllerName]
	return fields != nil && slices.ContainsFunc(f, fields.Has)
}

// Others returns a field's managers apart from Holdfast.
func (s *Secret) Others(f Field) []string {
	return dict.Where(s.managers, func(manager string, fields *fieldpath.Set) bool {
		return manager != v1alpha1.ControllerName && slices.ContainsFunc(f, fields.Has)
	})
}

// Enforcer names who would undo a change to a field, if anyone. Flux's field ownership
// outlives a prune that was skipped, so it counts only together with an inventory.
func (s *Secret) Enforcer(f Field) string {
	switch others := s.Others(f); {
	case s.Flux != "" && slices.ContainsFunc(others, IsFlux):
		return s.Flux
	case slices.ContainsFunc(others, isProgram):
		return s.Owner
	}
	return ""
}

// Restored reports whether a manager last wrote before the Secret was created. Velero puts such managers back.
func (s *Secret) Restored(manager string) bool {
	return !slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && !entry.Time.Before(&s.CreationTimestamp)
	})
}

// WroteStamp reports whether a manager other than Holdfast put the stamp there, as one that copies or restores the Secret does.
func (s *Secret) WroteStamp(manager string) bool {
	return slices.Contains(s.Others(Annotation(v1alpha1.StampAnnotation)), manager)
}

func isProgram(manager string) bool { return !strings.HasPrefix(manager, "kubectl") }
