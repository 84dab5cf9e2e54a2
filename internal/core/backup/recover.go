package backup

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A record is deleted, or an old backup is put in its place. It is then made whole from its copy,
// in a reconcile of its own, and the next one carries on as if nothing had happened to it.

// Recover returns a place of an object whose record is missing or behind, and the record that it is to get. That is nil if there is none.
func (s Shelf) Recover(obj *v1alpha1.GeneratedSecret, target history.Place, former []history.Place, now time.Time) (history.Place, *record.Record) {
	if len(s.Own) == 0 {
		return target, nil
	}
	recovered := s.recovered(obj, target, now)
	latest := recovered
	if latest == nil {
		latest = target.Stored()
	}
	// Former places go first, because the target's record tells which of them no longer matter.
	for _, place := range former {
		if r := s.recovered(obj, place, now); r != nil && mayBeCarriedOver(obj, r, latest) {
			return place, r
		}
	}
	return target, recovered
}

// mayBeCarriedOver reports whether a former place's record is still needed. People may delete what a rename has left behind.
func mayBeCarriedOver(obj *v1alpha1.GeneratedSecret, former, target *record.Record) bool {
	switch from := obj.Spec.RenamedFrom; {
	case target == nil, former.Secret == obj.Status.Published.SecretName:
		return true
	case former.Lineage == target.Lineage:
		return former.Sequence > target.Sequence
	default:
		return from != target.RenamedFrom && (from == former.Holder || from == former.Secret)
	}
}

func (s Shelf) recovered(obj *v1alpha1.GeneratedSecret, place history.Place, now time.Time) *record.Record {
	if place.Rival != "" || place.Record != nil && place.Stored() == nil {
		return nil
	}
	copies, stored := s.ownOf(place.Name), place.Stored()
	if stored == nil {
		return successor(obj, place, copies)
	}
	for _, c := range copies {
		if c.Lineage == stored.Lineage && !bytes.Equal(c.Text(), place.Record.Data[record.Key]) {
			if ahead := s.putAhead(obj, stored, c); ahead != nil {
				return cmp.Or(catchUp(ahead, readable(c), false, now), ahead)
			}
			if next := catchUp(stored, readable(c), s.isFromHere(c), now); next != nil {
				return next
			}
		}
	}
	return nil
}

// putAhead is for values that have moved here twice, so that an earlier namespace's copy has the record's lineage and a life of its own.
// If it would only displace what this very object has made, putAhead returns the record placed ahead of it. Otherwise it returns nil.
func (s Shelf) putAhead(obj *v1alpha1.GeneratedSecret, stored *record.Record, c backupcopy.Copy) *record.Record {
	copied := readable(c)
	if s.isFromHere(c) || copied == nil || obj.UID == "" {
		return nil
	}
	next, displaces := stored.Clone(), false
	for name, ours := range stored.Values {
		theirs := copied.Values[name]
		relation := history.Compare(ours, theirs)
		switch {
		case !isWorthKeeping(ours), relation == history.Ahead, relation == history.Same:
		case ours.MadeFor != obj.UID || ours.Lost(), theirs.MadeFor == obj.UID || copied.Has(name, ours.Data): // The copy may descend from the record.
			return nil
		case relation == history.Behind:
			next.Values[name], displaces = history.Outrank(ours, theirs), true
		default:
			displaces = displaces || copied.Sequence > stored.Sequence
		}
	}
	if !displaces {
		return nil
	}
	next.Sequence = max(stored.Sequence, copied.Sequence) + 1
	return next
}

// successor picks the copy for a record that is missing: that of the Secret's history, or else of the status's.
// A Secret of a history that has no copy gets its record from its stamp.
func successor(obj *v1alpha1.GeneratedSecret, place history.Place, copies []backupcopy.Copy) *record.Record {
	stamp, lineages := place.Copies().Stamp, []string{obj.Status.Published.Lineage}
	if stamp != nil && !place.IsCopy() {
		lineages = slices.Insert(lineages, 0, stamp.Lineage)
	} else {
		for _, c := range copies {
			lineages = append(lineages, c.Lineage)
		}
	}
	for _, lineage := range lineages {
		for _, c := range copies {
			if r := readable(c); c.Lineage == lineage && r != nil {
				return r.Clone()
			}
		}
	}
	return nil
}

// catchUp returns the record with all that a copy of its lineage has and it should, or nil if it lacks nothing.
// Whatever drops bytes on purpose raises the sequence, so only a record that is ahead may lack any, and only of a copy that was made from it.
func catchUp(stored, copied *record.Record, madeFromIt bool, now time.Time) *record.Record {
	if copied == nil {
		return nil
	}
	newer, older := stored, copied
	// An old backup that was written to while its copy was withheld may have caught up in sequence, but not in values.
	overtaken := stored.Sequence >= copied.Sequence && isLater(copied, stored) && !isLater(stored, copied)
	if copied.Sequence > stored.Sequence || overtaken {
		newer, older = copied, stored
	}
	next, mayLack := newer.Clone(), madeFromIt && !overtaken && stored.Missed < copied.Sequence && copied.Sequence < stored.Sequence
	if overtaken {
		next.Sequence = stored.Sequence + 1
	}
	keep := func(key string, data []byte, from record.Side, at time.Time) {
		if len(data) > 0 && !next.Has(key, data) {
			next.SetAside = append(next.SetAside, record.Aside{Key: key, Data: data, From: from, At: at.UTC()})
		}
	}
	for _, name := range dict.Keys(older.Values) {
		ours, known := next.Values[name]
		theirs := older.Values[name]
		if known {
			next.Values[name] = refilled(ours, theirs)
		}
		switch relation := history.Compare(ours, theirs); {
		case !isWorthKeeping(theirs), relation == history.Same, mayLack && (!known || relation == history.Ahead):
		case !known && newer == stored && theirs.Credential == nil: // The record was rebuilt from a Secret that never had it.
			next.Values[name] = theirs
		default:
			keep(name, theirs.Previous, record.RecordSide, now)
			keep(name, theirs.Data, record.RecordSide, now)
		}
	}
	for _, aside := range older.SetAside {
		if !mayLack {
			keep(aside.Key, aside.Data, aside.From, aside.At)
		}
	}
	if len(next.Encode()) > corev1.MaxSecretSize {
		next = newer.Clone()
	}
	if bytes.Equal(next.Encode(), stored.Encode()) {
		return nil
	}
	return next
}

// refilled returns an entry with the bytes that it lacks, as it does once it has been rebuilt from a stamp.
func refilled(ours, theirs record.Entry) record.Entry {
	ours = history.Fill(ours, theirs)
	if len(ours.Previous) == 0 && ours.Version == theirs.Version && !ours.Lost() && bytes.Equal(ours.Data, theirs.Data) && len(theirs.Previous) > 0 {
		ours.Previous, ours.PreviousEncoding, ours.GraceFrom = theirs.Previous, theirs.PreviousEncoding, theirs.GraceFrom
	}
	return ours
}

// isWorthKeeping reports whether an entry's bytes cannot be derived or read again.
func isWorthKeeping(entry record.Entry) bool {
	return !draft.Remakeable(entry) && entry.Origin != v1alpha1.OriginRead
}
