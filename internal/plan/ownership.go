package plan

import (
	"bytes"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// liveSecret answers who wrote which part of a Secret, and who would write it
// again. The API server takes a field from all its managers when someone
// changes it, so a field that Holdfast manages is as Holdfast left it.
type liveSecret struct {
	*corev1.Secret // Empty if the Secret does not exist.

	exists   bool
	managers map[string]*fieldpath.Set
	flux     string // The Flux objects that still apply the Secret.
	owner    string // Its controller owner.

	ownerManagers []string  // The managers of the reference to that owner.
	fluxAppliedAt time.Time // When Flux last changed the Secret, or the epoch.
}

var epoch = time.Unix(0, 0).UTC()

func newLiveSecret(secret *corev1.Secret, appliers []string) *liveSecret {
	if secret == nil {
		return &liveSecret{Secret: &corev1.Secret{}, flux: strings.Join(appliers, " and "), fluxAppliedAt: epoch}
	}
	s := &liveSecret{Secret: secret, exists: true, managers: map[string]*fieldpath.Set{}, fluxAppliedAt: epoch}
	for _, entry := range secret.ManagedFields {
		if entry.FieldsV1 == nil {
			continue
		}
		fields, err := ssa.FieldsToSet(*entry.FieldsV1)
		if err != nil {
			continue // The API server ignores such an entry too.
		}
		if earlier := s.managers[entry.Manager]; earlier != nil {
			fields = *fields.Union(earlier)
		}
		s.managers[entry.Manager] = &fields
		if isFlux(entry.Manager) && entry.Time != nil && entry.Time.After(s.fluxAppliedAt) {
			s.fluxAppliedAt = entry.Time.UTC()
		}
	}
	if len(appliers) > 0 && !ExemptFromApply(secret) {
		s.flux = strings.Join(appliers, " and ")
	}
	if owner := metav1.GetControllerOf(secret); owner != nil {
		s.owner = owner.Kind + "/" + owner.Name
		s.ownerManagers = s.others(field{fieldpath.MakePathOrDie("metadata", "ownerReferences", fieldpath.KeyByFields("uid", string(owner.UID)))})
	}
	return s
}

// ExemptFromApply reports whether Flux lists an object but no longer writes it.
func ExemptFromApply(o metav1.Object) bool {
	var object unstructured.Unstructured
	object.SetLabels(o.GetLabels())
	object.SetAnnotations(o.GetAnnotations())
	prefix := kustomizev1.GroupVersion.Group + "/"
	return slices.ContainsFunc([]map[string]string{
		{prefix + "reconcile": kustomizev1.DisabledValue},
		{prefix + "ssa": kustomizev1.IgnoreValue},
		{prefix + "ssa": kustomizev1.IfNotPresentValue},
	}, func(selector map[string]string) bool { return ssautils.AnyInMetadata(&object, selector) })
}

// field is one field of a Secret, under each path that a manager may have used for it.
type field []fieldpath.Path

func dataKey(key string) field {
	return field{fieldpath.MakePathOrDie("data", key), fieldpath.MakePathOrDie("stringData", key)}
}

// keyAt is the reverse of dataKey. It returns "" for any other path.
func keyAt(path fieldpath.Path) string {
	if len(path) == 2 && path[1].FieldName != nil && slices.ContainsFunc(dataKey(*path[1].FieldName), path.Equals) {
		return *path[1].FieldName
	}
	return ""
}

func label(key string) field {
	return field{fieldpath.MakePathOrDie("metadata", "labels", key)}
}

func annotation(key string) field {
	return field{fieldpath.MakePathOrDie("metadata", "annotations", key)}
}

var immutableFlag = field{fieldpath.MakePathOrDie("immutable")}

// keysOf returns the keys that a manager has. It collects them first, because a Set's iterator panics if a loop leaves it early.
func (s *liveSecret) keysOf(manager string) (keys []string) {
	s.managers[manager].Iterate(func(path fieldpath.Path) {
		if key := keyAt(path); key != "" {
			keys = append(keys, key)
		}
	})
	return keys
}

// ours reports whether Holdfast manages the field, alone or not.
func (s *liveSecret) ours(f field) bool {
	fields := s.managers[v1alpha1.ControllerName]
	return fields != nil && slices.ContainsFunc(f, fields.Has)
}

// others returns the field's managers apart from Holdfast.
func (s *liveSecret) others(f field) []string {
	return slices.DeleteFunc(sortedKeys(s.managers), func(manager string) bool {
		return manager == v1alpha1.ControllerName || !slices.ContainsFunc(f, s.managers[manager].Has)
	})
}

// ForeignWriter names a program that wrote a key of a Secret which Flux applies,
// and that Flux did not, if there is one. Git could not bring such a key back.
func ForeignWriter(secret metav1.ObjectMeta) string {
	foreign := func(manager string) bool {
		return isProgram(manager) && !isFlux(manager) && manager != "before-first-apply"
	}
	for _, wanted := range []func(string) bool{isFlux, foreign} {
		if !slices.ContainsFunc(secret.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return wanted(entry.Manager) }) {
			return ""
		}
	}
	s := newLiveSecret(&corev1.Secret{ObjectMeta: secret}, nil)
	for _, entry := range secret.ManagedFields {
		if !foreign(entry.Manager) || s.managers[entry.Manager] == nil {
			continue
		}
		for _, key := range s.keysOf(entry.Manager) {
			// Whoever applied stringData goes on managing that, also once another has overwritten the key.
			overwritten := !slices.ContainsFunc(s.others(dataKey(key)[:1]), isFlux) && entry.Time != nil && !entry.Time.Time.Before(s.fluxAppliedAt)
			if !s.fluxManages(key) || overwritten {
				return entry.Manager
			}
		}
	}
	return ""
}

// IsStamped reports whether a Secret has a stamp of its own, and not a copy of another's.
func IsStamped(secret metav1.ObjectMeta) bool {
	stamp, err := record.ReadStamp(&corev1.Secret{ObjectMeta: secret})
	return stamp != nil || err != nil
}

func isFlux(manager string) bool {
	return manager == "kustomize-controller" || manager == "helm-controller"
}

func isPerson(manager string) bool { return strings.HasPrefix(manager, "kubectl") }

func isProgram(manager string) bool { return !isPerson(manager) }

// claimant names who would undo a change to the field, if anyone. Flux's field
// ownership outlives a prune that was skipped, so it counts only together with an inventory.
func (s *liveSecret) claimant(f field) string {
	others := s.others(f)
	switch {
	case s.flux != "" && slices.ContainsFunc(others, isFlux):
		return s.flux
	case slices.ContainsFunc(others, isProgram):
		return s.owner
	}
	return ""
}

// edited reports whether a key that Holdfast wrote has changed since. The stamp and the key
// were written together, by Holdfast or by a restore, so they share a manager unless that is so.
func (s *liveSecret) edited(key string) bool {
	stamp := annotation(v1alpha1.StampAnnotation)
	if s.ours(stamp) {
		return !s.ours(dataKey(key))
	}
	writers := s.others(dataKey(key))
	return len(s.others(stamp)) > 0 && !s.ours(dataKey(key)) && len(writers) > 0 && !slices.ContainsFunc(writers, s.wroteStamp)
}

// editedByHand reports whether kubectl, and nothing else, last set the key.
func (s *liveSecret) editedByHand(key string) bool {
	others := s.others(dataKey(key))
	return !s.ours(dataKey(key)) && len(others) > 0 && !slices.ContainsFunc(others, isProgram)
}

// programs returns the managers of a key that are neither a person nor a tool that restores backups.
func (s *liveSecret) programs(key string) []string {
	return slices.DeleteFunc(s.others(dataKey(key)), func(manager string) bool { return isPerson(manager) || strings.HasPrefix(manager, "velero") })
}

// appliedByProgram reports whether a program other than Flux manages a key by server-side apply. Flux forces its way.
func (s *liveSecret) appliedByProgram(key string) bool {
	return slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && !isFlux(entry.Manager) && slices.Contains(s.programs(key), entry.Manager)
	})
}

// restored reports whether a manager last wrote before the Secret was created. Velero puts such managers back.
func (s *liveSecret) restored(manager string) bool {
	return !slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && !entry.Time.Before(&s.CreationTimestamp)
	})
}

// wroteStamp reports whether a manager other than Holdfast put the stamp there, as one that copies or restores the Secret does.
func (s *liveSecret) wroteStamp(manager string) bool {
	return slices.Contains(s.others(annotation(v1alpha1.StampAnnotation)), manager)
}

// fluxManages reports whether Flux set the key, whether or not it still applies the Secret.
func (s *liveSecret) fluxManages(key string) bool {
	return slices.ContainsFunc(s.others(dataKey(key)), isFlux)
}

func (s *liveSecret) value(key string) ([]byte, bool) { return keyOf(s.Secret, key) }

// keyOf returns a key's bytes, unless they are only a placeholder.
func keyOf(secret *corev1.Secret, key string) ([]byte, bool) {
	data := secret.Data[key]
	return data, len(data) > 0 && !isCiphertext(data)
}

// isCiphertext recognises a SOPS value that was applied without being decrypted.
func isCiphertext(data []byte) bool {
	data = bytes.TrimSpace(data)
	return bytes.HasPrefix(data, []byte("ENC[")) && bytes.HasSuffix(data, []byte("]"))
}
