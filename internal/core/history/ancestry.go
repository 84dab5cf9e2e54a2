package history

import (
	"bytes"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Values are moved to another namespace and then changed in both. Each counts its versions on from the same one, so
// the higher is not the later. A value therefore takes a version vector along: for each namespace, the last version made there that it descends from.

// Ancestry returns the version vector of each value of a record that is in a namespace.
func Ancestry(r *record.Record, namespace string) map[string]record.Vector {
	all := map[string]record.Vector{}
	for name, entry := range r.Values {
		vector := r.Brought[name]
		if madeHere := !dict.Any(vector, func(_ string, version int64) bool { return version >= entry.Version }); madeHere {
			vector = dict.Overlay(vector, record.Vector{namespace: entry.Version})
		}
		all[name] = vector
	}
	return all
}

// Diverged returns the values for which a namespace's record, which may be nil, and a Portable one each have a change that the other lacks.
func Diverged(here *record.Record, namespace string, moving *record.Record) []string {
	if here == nil || here.Lineage != moving.Lineage {
		return nil
	}
	isAhead := func(a, b record.Vector) bool {
		return dict.Any(a, func(namespace string, version int64) bool { return version > b[namespace] })
	}
	return dict.Where(Ancestry(here, namespace), func(name string, ours record.Vector) bool {
		theirs, a, b := moving.Brought[name], here.Values[name], moving.Values[name]
		known := len(here.Brought) > 0 || theirs[namespace] > 0 // A record that was rebuilt from its stamp cannot tell.
		return known && isAhead(ours, theirs) && isAhead(theirs, ours) && !a.Lost() && !b.Lost() && !bytes.Equal(a.Data, b.Data)
	})
}

// InPlaceOf returns a later version from another namespace with what the one that it replaces here knew of its stores.
func InPlaceOf(ours, theirs record.Entry) record.Entry {
	for id, last := range ours.Synced {
		if theirs.Synced[id].Version < last.Version {
			theirs.Synced = dict.Overlay(theirs.Synced, map[string]record.Sync{id: last})
		}
	}
	return theirs
}
