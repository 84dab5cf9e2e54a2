package draft

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A reconcile finds a key in the Secret and then fails, and someone deletes the Secret. So a reconcile
// that publishes nothing still stores the bytes that it found. It stores none that it made or fetched.
// In these functions, found is the draft from before any of that, or nil if the reconcile did not get so far.

// Rescue returns the record to store in a reconcile that fails, or nil if it has found nothing new.
func (d Draft) Rescue(found *Draft) *record.Record {
	// A restore skips a record that exists, so one with holes would stand in the way of the backup that fills them.
	if d.Stored == nil && (found == nil || len(found.Holes()) > 0) {
		return nil
	}
	if d.HasUnsavedAsides() || found != nil && !d.Foreign && found.HasNewBytes() {
		return d.Findings(found)
	}
	return nil
}

// Findings returns the record with what was found, set aside and ruled, or nil. While it is open
// which history the values belong to, that is the stored one with what has been set aside.
func (d Draft) Findings(found *Draft) *record.Record {
	if found != nil && (!d.Foreign || d.ruled || d.Carried != nil) {
		_, next, _ := d.WithRecordOf(*found).Seal() // A record that is too large is reported once a reconcile gets that far.
		return next
	}
	if d.Stored == nil {
		return nil
	}
	next := d.Stored.Clone()
	next.SetAside = slices.Clone(d.asides)
	if d.ruled {
		next.Resolved, next.Sequence = d.orderDigest(), next.Sequence+1
	}
	dateRulings(next)
	return next
}

// HasNewBytes reports whether the draft has a value that no stored record does, here or in the place that it is carried over from.
func (d Draft) HasNewBytes() bool {
	stored := []*record.Record{d.Stored}
	if i := slices.IndexFunc(d.Former, func(place history.Place) bool { return d.Carried != nil && place.Name == d.Carried.Secret }); i >= 0 {
		stored = append(stored, d.Former[i].Stored())
	}
	return dict.Any(d.record.Values, func(name string, entry record.Entry) bool {
		return !entry.Lost() && !slices.ContainsFunc(stored, func(r *record.Record) bool { return r != nil && bytes.Equal(r.Values[name].Data, entry.Data) })
	})
}
