package ownership

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Value returns a key's bytes, and whether they are more than a placeholder.
func Value(secret *corev1.Secret, key string) (data []byte, usable bool) {
	data = secret.Data[key]
	return data, len(data) > 0 && !IsCiphertext(data)
}

// Value is the function Value for this Secret.
func (s *Secret) Value(key string) (data []byte, usable bool) { return Value(s.Secret, key) }

// IsCiphertext recognises a SOPS value that was applied without being decrypted.
func IsCiphertext(data []byte) bool {
	data = bytes.TrimSpace(data)
	return bytes.HasPrefix(data, []byte("ENC[")) && bytes.HasSuffix(data, []byte("]"))
}

// Manages reports whether Holdfast manages a key, alone or not.
func (s *Secret) Manages(key string) bool { return s.Ours(Key(key)) }

// WroteHere reports whether Holdfast wrote a key to this very Secret, and not to one that this is a backup of.
func (s *Secret) WroteHere(key string) bool {
	return s.Manages(key) && !s.Restored(v1alpha1.ControllerName)
}

// Writers returns a key's managers apart from Holdfast.
func (s *Secret) Writers(key string) []string { return s.Others(Key(key)) }

// Programs returns those of a key's Writers that are neither a person nor a tool that restores backups.
func (s *Secret) Programs(key string) []string {
	return slices.DeleteFunc(s.Writers(key), func(manager string) bool { return !isProgram(manager) || strings.HasPrefix(manager, "velero") })
}

// SetByOwner reports whether a key's manager is one that also wrote the owner reference.
func (s *Secret) SetByOwner(key string) bool {
	return slices.ContainsFunc(s.Writers(key), func(manager string) bool { return slices.Contains(s.ownerManagers, manager) })
}

// Edited reports whether a key that Holdfast wrote has changed since. The stamp and the key were
// written together, by Holdfast or by a restore, so they share a manager unless that is so.
func (s *Secret) Edited(key string) bool {
	stamp := Annotation(v1alpha1.StampAnnotation)
	if s.Ours(stamp) {
		return !s.Manages(key)
	}
	writers := s.Writers(key)
	return len(s.Others(stamp)) > 0 && !s.Manages(key) && len(writers) > 0 && !slices.ContainsFunc(writers, s.WroteStamp)
}

// EditedByHand reports whether kubectl, and nothing else, last set a key.
func (s *Secret) EditedByHand(key string) bool {
	writers := s.Writers(key)
	return !s.Manages(key) && len(writers) > 0 && !slices.ContainsFunc(writers, isProgram)
}

// AppliedByProgram reports whether a program other than Flux manages a key by server-side apply. Flux forces its way.
func (s *Secret) AppliedByProgram(key string) bool {
	return slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && !IsFlux(entry.Manager) && slices.Contains(s.Programs(key), entry.Manager)
	})
}

// IsStamped reports whether a Secret has a stamp of its own, and not a copy of another's.
func IsStamped(secret metav1.ObjectMeta) bool {
	stamp, err := record.ReadStamp(&corev1.Secret{ObjectMeta: secret})
	return stamp != nil || err != nil
}

// UnkeptKeys returns the keys that a stamped Secret has beside Holdfast's, as far as its metadata tells.
func UnkeptKeys(secret metav1.ObjectMeta) (keys []string) {
	s := Of(&corev1.Secret{ObjectMeta: secret}, nil)
	stamp, _ := record.ReadStamp(s.Secret)
	return slices.DeleteFunc(s.ManagedKeys(), func(key string) bool { return stamp == nil || stamp.Wrote(key) })
}

// ManagedKeys returns the keys that any manager has, sorted.
func (s *Secret) ManagedKeys() (keys []string) {
	for manager := range s.managers {
		keys = append(keys, s.KeysOf(manager)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
