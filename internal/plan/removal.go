package plan

import (
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/record"
)

// Removal is what deletionPolicy Delete does to one place, in the order of its fields.
type Removal struct {
	// Secret is true if the Secret is to be deleted.
	Secret bool
	// Stamp is true if the Secret stays. Its stamp is to go, and so are Keys, whose credentials end.
	Stamp bool
	Keys  []string
	// Remains, unless nil, is what the record is cut down to: no values, and a
	// ledger of the credentials to revoke. With an empty ledger, the record is deleted.
	Remains *record.Record
}

// Remove decides what goes with a deleted object. others are the other objects
// in its namespace, and appliers the Flux objects whose inventories list the Secret.
func Remove(obj *v1alpha1.GeneratedSecret, place Place, others []v1alpha1.GeneratedSecret, appliers []string, now time.Time, defaultGrace time.Duration) Removal {
	claimed := slices.ContainsFunc(others, func(other v1alpha1.GeneratedSecret) bool {
		return other.UID != obj.UID && other.DeletionTimestamp == nil &&
			(other.SecretName() == place.Name || other.Spec.RenamedFrom == place.Name || other.Spec.RenamedFrom == obj.Name)
	})
	m, problem := recall(place, obj)
	if claimed || problem != nil || m.record == nil || m.foreign || m.record.Holder != obj.Name {
		return Removal{}
	}

	removal := Removal{Remains: &record.Record{Header: m.record.Header, Values: map[string]record.Entry{}, Ledger: m.record.Ledger}}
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
			grace := gracePeriod(obj.Spec.Values[debt.Value], defaultGrace)
			if grace == forever {
				grace = defaultGrace
			}
			removal.Remains.Ledger[i].GraceFrom, removal.Remains.Ledger[i].RevokeAt = now.UTC(), now.UTC().Add(grace)
		}
	}
	if m.stamp != nil {
		live := newLiveSecret(place.Secret, appliers)
		shared := m.record.Adopted || live.flux != "" || live.owner != "" ||
			slices.ContainsFunc(sortedKeys(live.Data), func(key string) bool { return !m.stamp.Wrote(key) })
		removal.Secret, removal.Stamp = !shared, shared
	}
	return removal
}
