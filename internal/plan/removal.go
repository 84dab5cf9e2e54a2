package plan

import (
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Removal is what deletionPolicy Delete does to one place, in the order of its fields.
type Removal struct {
	// Secret is true if the Secret is to be deleted.
	Secret bool
	// Stamp is true if the Secret stays and only its stamp is to go.
	Stamp bool
	// Record is true if the record is to be deleted.
	Record bool
}

// Remove decides what goes with a deleted object. others are the other objects
// in its namespace, and appliers the Flux objects whose inventories list the Secret.
func Remove(obj *v1alpha1.GeneratedSecret, place Place, others []v1alpha1.GeneratedSecret, appliers []string) Removal {
	claimed := slices.ContainsFunc(others, func(other v1alpha1.GeneratedSecret) bool {
		return other.UID != obj.UID && other.DeletionTimestamp == nil &&
			(other.SecretName() == place.Name || other.Spec.RenamedFrom == place.Name || other.Spec.RenamedFrom == obj.Name)
	})
	m, problem := recall(place, obj)
	if claimed || problem != nil || m.record == nil || m.foreign || m.record.Holder != obj.Name {
		return Removal{}
	}

	removal := Removal{Record: place.Record != nil}
	if m.stamp != nil {
		live := newLiveSecret(place.Secret, appliers)
		shared := m.record.Adopted || live.flux != "" || live.owner != "" ||
			slices.ContainsFunc(sortedKeys(live.Data), func(key string) bool { return !m.stamp.Wrote(key) })
		removal.Secret, removal.Stamp = !shared, shared
	}
	return removal
}
