// Package removal decides what goes with an object that is deleted under deletionPolicy Delete, or with `holdfast forget`.
package removal

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Action is what becomes of a Secret.
type Action int

const (
	// Leave does not touch it.
	Leave Action = iota
	// Delete deletes it.
	Delete
	// Unstamp leaves it to whoever else uses it, without its stamp.
	Unstamp
)

// Removal is what deletionPolicy Delete does to one place, in the order of its fields.
type Removal struct {
	Secret Action
	// Keys and Return are for Unstamp. Keys go too, because their credentials end. Return has the adopted keys that Holdfast had taken out.
	Keys   []string
	Return map[string][]byte
	// Remains, unless nil, is what the record is cut down to: a
	// ledger of the credentials to revoke. If that leaves nothing, the record is deleted.
	Remains *record.Record
}

// OfDeleted decides what goes with a deleted object from one place. target is the place that it declares, others
// are the other objects that may succeed it, and appliers the Flux objects whose inventories list the Secret.
func OfDeleted(obj *v1alpha1.GeneratedSecret, place, target history.Place, others []v1alpha1.GeneratedSecret, appliers []string, now time.Time, defaultGrace time.Duration) Removal {
	claimed := slices.ContainsFunc(others, func(other v1alpha1.GeneratedSecret) bool {
		return other.UID != obj.UID && other.DeletionTimestamp == nil && succeeds(&other, obj, place)
	})
	m, problem := place.Recall(obj)
	if claimed || problem != nil || m.Merged == nil || m.Merged.Holder != obj.Name {
		return Removal{}
	}
	// An earlier object of the same name may have left the place, under Retain.
	last := target.Stored()
	if movedOn := last != nil && last.Lineage == m.Merged.Lineage && last.Left[place.Name] == obj.UID; !movedOn && !history.PublishedBy(obj, m.Merged) {
		return Removal{}
	}
	removal := remove(m, place, obj.Spec.Values, appliers, now, defaultGrace)
	if isImmutable(place.Secret) { // It cannot take them back, so the record keeps them.
		for name := range removal.Return {
			removal.Remains.Values[name] = m.Merged.Values[name]
		}
		removal.Return = nil
	}
	return removal
}

// succeeds reports whether another object takes over a place's values, or is about to move them to its namespace.
func succeeds(other, obj *v1alpha1.GeneratedSecret, place history.Place) bool {
	if other.Namespace == obj.Namespace {
		return other.SecretName() == place.Name || other.Spec.RenamedFrom == place.Name || other.Spec.RenamedFrom == obj.Name
	}
	source, _ := history.MovedFrom(other)
	named := source.Namespace == obj.Namespace && (source.Name == place.Name || source.Name == obj.Name)
	return named && len(other.Status.Values) == 0 && place.Stored() != nil && history.Consents(place.Stored(), nil, other.Namespace)
}

// OfReleased decides what goes when someone names a Secret that no object declares. Its credentials get no grace period.
func OfReleased(place history.Place, appliers []string, now time.Time) Removal {
	m, problem := place.Recall(&v1alpha1.GeneratedSecret{})
	if problem != nil || m.Merged == nil {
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

func remove(m history.Memory, place history.Place, values map[string]v1alpha1.Value, appliers []string, now time.Time, defaultGrace time.Duration) Removal {
	if m.Foreign {
		return Removal{}
	}
	removal := Removal{Remains: &record.Record{Header: m.Merged.Header, Values: map[string]record.Entry{}, Ledger: m.Merged.Ledger, Labels: m.Merged.Labels}}
	removal.Remains.Adopted, removal.Remains.Sequence = false, m.Merged.Sequence+1 // So that no backup copy brings the values back.
	for _, name := range dict.Keys(m.Merged.Values) {
		if entry := m.Merged.Values[name]; entry.Credential != nil {
			removal.Remains.Ledger = ledger.Retire(removal.Remains, name, entry)
			removal.Keys = append(removal.Keys, name)
			for detail := range entry.Credential.Details {
				removal.Keys = append(removal.Keys, name+"."+detail)
			}
		}
	}
	for _, listed := range removal.Remains.Ledger {
		if listed.RevokeAt.IsZero() {
			grace := spec.GracePeriod(values[listed.Value], defaultGrace)
			if grace == spec.Forever {
				grace = defaultGrace
			}
			removal.Remains.Ledger = ledger.On(removal.Remains.Ledger, listed.ID, ledger.Event{Kind: ledger.Released, At: now.UTC(), RevokeAt: now.UTC().Add(grace)})
		}
	}
	if m.Stamp == nil { // Whatever has the name now is someone else's.
		return removal
	}
	live := ownership.Of(place.Secret, appliers)
	shared := m.Merged.Adopted || live.Flux != "" || live.Owner != "" ||
		slices.ContainsFunc(dict.Keys(live.Data), func(key string) bool { return !m.Stamp.Wrote(key) || live.Edited(key) })
	if !shared {
		removal.Secret = Delete
		return removal
	}
	removal.Return = map[string][]byte{}
	for name, entry := range m.Merged.Values {
		_, present := live.Data[name]
		if m.Merged.Adopted && entry.Verbatim && entry.Credential == nil && entry.Origin != v1alpha1.OriginRead && !entry.Lost() && !present {
			removal.Return[name] = entry.Data
		}
	}
	removal.Keys = slices.DeleteFunc(removal.Keys, func(key string) bool { return !m.Stamp.Wrote(key) || live.Edited(key) })
	removal.Secret = Unstamp
	if isImmutable(place.Secret) {
		removal.Keys = nil
	}
	return removal
}
