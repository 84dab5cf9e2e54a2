package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Removal is what deletionPolicy Delete does to one place, in the order of its fields.
type Removal struct {
	// Secret is true if the Secret is to be deleted.
	Secret bool
	// Stamp is true if the Secret stays. Its stamp is to go, and so are Keys, whose credentials end.
	// Return has the adopted keys that Holdfast had taken out of it.
	Stamp  bool
	Keys   []string
	Return map[string][]byte
	// Remains, unless nil, is what the record is cut down to: a
	// ledger of the credentials to revoke. If that leaves nothing, the record is deleted.
	Remains *record.Record
}

// Remove decides what goes with a deleted object from one place. target is the place that it declares, others
// are the other objects in its namespace, and appliers the Flux objects whose inventories list the Secret.
func Remove(obj *v1alpha1.GeneratedSecret, place, target Place, others []v1alpha1.GeneratedSecret, appliers []string, now time.Time, defaultGrace time.Duration) Removal {
	claimed := slices.ContainsFunc(others, func(other v1alpha1.GeneratedSecret) bool {
		return other.UID != obj.UID && other.DeletionTimestamp == nil &&
			(other.SecretName() == place.Name || other.Spec.RenamedFrom == place.Name || other.Spec.RenamedFrom == obj.Name)
	})
	m, problem := recall(place, obj)
	if claimed || problem != nil || m.record == nil || m.record.Holder != obj.Name {
		return Removal{}
	}
	// An earlier object of the same name may have left the place, under Retain.
	last := Stored(target)
	if movedOn := last != nil && last.Lineage == m.record.Lineage && last.Left[place.Name] == obj.UID; !movedOn && !publishedBy(obj, m.record) {
		return Removal{}
	}
	removal := remove(m, place, obj.Spec.Values, appliers, now, defaultGrace)
	if isImmutable(place.Secret) { // It cannot take them back, so the record keeps them.
		for name := range removal.Return {
			removal.Remains.Values[name] = m.record.Values[name]
		}
		removal.Return = nil
	}
	return removal
}

// RemoveReleased decides what goes when someone names a Secret that no object declares. Its credentials get no grace period.
func RemoveReleased(place Place, appliers []string, now time.Time) Removal {
	m, problem := recall(place, &v1alpha1.GeneratedSecret{})
	if problem != nil || m.record == nil {
		return Removal{}
	}
	removal := remove(m, place, nil, appliers, now, 0)
	if isImmutable(place.Secret) {
		removal.Return = nil
	}
	return removal
}

func isImmutable(secret *corev1.Secret) bool {
	return secret != nil && ptr.Deref(secret.Immutable, false)
}

func remove(m memory, place Place, values map[string]v1alpha1.Value, appliers []string, now time.Time, defaultGrace time.Duration) Removal {
	if m.foreign {
		return Removal{}
	}
	removal := Removal{Remains: &record.Record{Header: m.record.Header, Values: map[string]record.Entry{}, Ledger: m.record.Ledger, Labels: m.record.Labels}}
	removal.Remains.Adopted = false
	for _, name := range sortedKeys(m.record.Values) {
		if entry := m.record.Values[name]; entry.Credential != nil {
			removal.Remains.Retire(name, entry)
			removal.Keys = append(removal.Keys, name)
			for detail := range entry.Credential.Details {
				removal.Keys = append(removal.Keys, name+"."+detail)
			}
		}
	}
	for i, debt := range removal.Remains.Ledger {
		if debt.State == record.Retired && debt.RevokeAt.IsZero() {
			grace := gracePeriod(values[debt.Value], defaultGrace)
			if grace == forever {
				grace = defaultGrace
			}
			removal.Remains.Ledger[i].GraceFrom, removal.Remains.Ledger[i].RevokeAt = now.UTC(), now.UTC().Add(grace)
		}
	}
	if m.stamp == nil { // Whatever has the name now is someone else's.
		return removal
	}
	live := newLiveSecret(place.Secret, appliers)
	shared := m.record.Adopted || live.flux != "" || live.owner != "" ||
		slices.ContainsFunc(sortedKeys(live.Data), func(key string) bool { return !m.stamp.Wrote(key) || live.edited(key) })
	if removal.Secret = !shared; removal.Secret {
		return removal
	}
	removal.Return = map[string][]byte{}
	for name, entry := range m.record.Values {
		_, present := live.Data[name]
		if m.record.Adopted && entry.Verbatim && entry.Credential == nil && entry.Origin != v1alpha1.OriginRead && !entry.Lost() && !present {
			removal.Return[name] = entry.Data
		}
	}
	removal.Keys = slices.DeleteFunc(removal.Keys, func(key string) bool { return !m.stamp.Wrote(key) || live.edited(key) })
	removal.Stamp = true
	if isImmutable(place.Secret) {
		removal.Keys = nil
	}
	return removal
}
