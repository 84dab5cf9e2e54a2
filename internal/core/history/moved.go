package history

import (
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
func Portable(r *record.Record) *record.Record {
	next := r.Clone()
	maps.DeleteFunc(next.Values, func(_ string, entry record.Entry) bool { return entry.Credential != nil })
	for name, entry := range next.Values {
		entry.InGit, entry.UnseatedAt = false, time.Time{}
		next.Values[name] = entry
	}
	next.Namespace, next.Adopted, next.Ledger, next.Left, next.PublishedFor, next.Spec, next.Digest, next.Beside = "", false, nil, nil, "", nil, "", ""
	next.RolledOut, next.RollingSince = next.Changes, time.Time{}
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
	stored := Portable(r)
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
