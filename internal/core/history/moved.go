package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// MovedFrom returns what spec.renamedFrom names, and whether that is in another namespace.
func MovedFrom(obj *v1alpha1.GeneratedSecret) (types.NamespacedName, bool) {
	namespace, name, elsewhere := strings.Cut(obj.Spec.RenamedFrom, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, elsewhere && namespace != obj.Namespace
}

// Portable returns the part of a record that moves to another namespace. Credentials stay with the one that can revoke them.
func Portable(r *record.Record, from string) *record.Record {
	next := r.Clone()
	next.Brought = Ancestry(r, from)
	maps.DeleteFunc(next.Values, func(_ string, entry record.Entry) bool { return entry.Credential != nil })
	for name, entry := range next.Values {
		entry.InGit, entry.UnseatedAt = false, time.Time{}
		next.Values[name] = entry
	}
	next.Namespace, next.Adopted, next.Ledger, next.Left, next.PublishedFor, next.Spec, next.Digest, next.Beside = "", false, nil, nil, "", nil, "", ""
	next.RolledOut, next.RollingSince, next.Expects, next.Missed = next.Changes, time.Time{}, "", 0
	return next
}

// Consents reports whether a record may move to a namespace. holder is the live object that declares its Secret, or nil.
// A move takes all, so that namespace must be listed by name and for every key. What no reader could see waits until the holder has gone.
func Consents(r *record.Record, holder *v1alpha1.GeneratedSecret, to string) bool {
	last, _ := r.LastSpec()
	share := last.ShareWith
	if holder != nil {
		share = holder.Spec.ShareWith
		unseen := dict.Any(r.Values, func(name string, _ record.Entry) bool { return !slices.Contains(holder.Status.Published.Keys, name) })
		if unseen || len(r.SetAside) > 0 || holder.Status.Published.Generation != holder.Generation {
			return false
		}
	}
	return share != nil && share.Keys == nil && slices.Contains(share.Namespaces, to)
}

// Abroad returns another namespace's record as a former place, which goes by the name that spec.renamedFrom has for it.
func Abroad(name types.NamespacedName, r *record.Record) Place {
	stored := Portable(r, name.Namespace)
	stored.Secret, stored.Holder = name.String(), name.String()
	return Place{Name: name.String(), decoded: &decoded{stored: stored}}
}

// Latest returns the place with a record that goes by a name, as that of its Secret or of its object, and whether there is one.
func Latest(places []Place, name string) (latest Place, found bool) {
	for _, place := range places {
		r := place.Stored()
		if r != nil && !r.IsBare() && (place.Name == name || r.Holder == name) && fitsBetter(r, place.Name == name, latest.Stored(), name) {
			latest, found = place, true
		}
	}
	return latest, found
}

// IsAbroad reports whether the place is in another namespace.
func (p Place) IsAbroad() bool { return strings.Contains(p.Name, "/") }

// LastOf returns, of the places that carry on a place's lineage, the one that the values have last been in. Of two equals it is the earlier in the list.
func LastOf(place Place, others []Place) Place {
	for _, other := range others {
		if r := other.Stored(); r != nil && r.Lineage == place.Stored().Lineage && r.Sequence > place.Stored().Sequence {
			place = other
		}
	}
	return place
}

// Move returns the record that brings a Portable one's values to a place, as Import does. A value
// that an earlier move has left there gives way, if it has only changed elsewhere since and is not locked.
func Move(place Place, namespace string, moving *record.Record, isLocked func(name string) bool, now time.Time) (*record.Record, error) {
	live, _ := place.Values() // What cannot be read is reported below.
	next, err := bring(place, moving, now, func(name string) bool { return !isLocked(name) }, Diverged(live, namespace, moving))
	if next == nil && live != nil && live.RenamedFrom != moving.RenamedFrom {
		next = live.Clone()
	}
	if next != nil && next.RenamedFrom != moving.RenamedFrom {
		next.Sequence, next.RenamedFrom = next.Sequence+1, moving.RenamedFrom
	}
	if next != nil && err == nil {
		next.Sequence = max(next.Sequence, moving.Sequence)
	}
	return next, err
}

// Narrowed returns a stored spec's consent without what the present one has withdrawn, and whether that is anything that a move goes by.
func Narrowed(last, present *v1alpha1.ShareWith) (*v1alpha1.ShareWith, bool) {
	if last == nil || last.Keys != nil {
		return last, false
	}
	present = cmp.Or(present, &v1alpha1.ShareWith{})
	next := last.DeepCopy()
	next.Namespaces = slices.DeleteFunc(next.Namespaces, func(name string) bool { return !slices.Contains(present.Namespaces, name) })
	if len(next.Namespaces) > 0 {
		next.Keys = present.Keys
	}
	return next, len(next.Namespaces) < len(last.Namespaces) || next.Keys != nil
}
