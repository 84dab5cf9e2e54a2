package backup

import (
	"bytes"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Flux applies the objects to a new cluster, and they get new values. Then a backup of the old cluster is restored, with
// volumes that need the old ones. It skips the records, which exist, but its copies have other names and land beside the new.

// Absorb merges the copies of other lineages into the draft. Where one has another value, someone must choose.
// They may be under a former name of the Secret, since a rename settles nothing.
func (s Shelf) Absorb(d draft.Draft) (draft.Draft, *unready.Problem) {
	isOther := func(c backupcopy.Copy) bool {
		return c.Lineage != d.Record().Lineage && (d.Stored == nil || c.Lineage != d.Stored.Lineage)
	}
	own := s.ownOf(d.Target.Name)
	for _, place := range d.Former {
		if r := place.Stored(); r != nil && r.Lineage == d.Record().Lineage && place.Rival == "" {
			own = append(own, s.ownOf(place.Name)...)
		}
	}
	for _, c := range own {
		if !isOther(c) || readable(c) == nil {
			continue
		}
		e := d.Edit()
		open := s.absorb(e, c)
		if d = e.Draft; len(open) > 0 {
			return d, unready.Conflict("a backup copy from %s has other values for %s than Secret %q; run %s to use the backup's bytes, or `--take record` to go on with the present ones; the bytes that lose are set aside",
				madeAt(readable(c), open), prose.Quote(open...), d.Target.Name, d.Commands.Resolve(record.BackupSide))
		}
	}
	for _, c := range s.Withheld {
		if c.Secret != d.Target.Name || !isOther(c) || s.Trouble != nil || d.Stored == nil || c.Object.CreationTimestamp.Before(&d.Target.Record.CreationTimestamp) {
			continue
		}
		// The bytes are not compared. The answer would let whoever can edit the record test a guess.
		if r := readable(c); r != nil && d.Spec.Any(func(name string) bool { return d.Knows(name) && mayStandAgainst(d, name, r.Values[name]) }) {
			return d, unready.Conflict("a backup copy with older values of Secret %q has appeared; an administrator can run %s to use its bytes, or `holdfast restore %s` to hand it over so that either side can be taken",
				d.Target.Name, d.Commands.Resolve(record.BackupSide), named(c))
		}
	}
	return d, nil
}

// absorb returns the values that are in dispute.
func (s Shelf) absorb(e *draft.Editor, c backupcopy.Copy) (open []string) {
	other, taken := readable(c), false
	for _, name := range dict.Keys(other.Values) {
		ours, theirs := e.Entry(name), other.Values[name]
		switch {
		case theirs.Lost() || theirs.Revoked:
		case !e.Knows(name):
			e.Change(name, theirs, draft.Found)
		case e.Has(name, theirs.Data), !mayStandAgainst(e.Draft, name, theirs):
		case e.Stamp != nil && s.isFromHere(c) && theirs.CreatedAt.After(ours.CreatedAt) && !e.Spec.IsLocked(name):
			// Someone has put an older Secret and its record in the place of the new ones, which is a choice too.
		default:
			switch e.Refer(draft.Dispute{Key: name, From: record.BackupSide, Data: theirs.Data}, record.BackupSide, record.RecordSide) {
			case record.BackupSide:
				take(e, name, theirs)
				taken = true
			case draft.Undecided:
				open = append(open, name)
			}
		}
	}
	if taken {
		takeDerived(e, other)
	}
	if len(open) == 0 {
		for _, a := range lacking(e.Record(), other) {
			_ = e.Preserve(a.Key, record.RecordSide, a.Data) // Without room, the copy stays.
		}
	}
	return open
}

// mayStandAgainst reports whether another history's bytes for a value could be the ones to use. They cannot if a store,
// a source, an issuer or another program decides the value.
func mayStandAgainst(d draft.Draft, name string, theirs record.Entry) bool {
	sameStore := dict.Any(d.Entry(name).Synced, func(store string, ours record.Sync) bool {
		last, synced := theirs.Synced[store]
		return synced && last.Line == ours.Line
	})
	decidedElsewhere := sameStore || d.Spec.IsRead(name) || d.Spec.IsIssued(name) || d.Setter(name) != ""
	return d.Spec.HasValue(name) && !theirs.Lost() && theirs.Credential == nil && isWorthKeeping(theirs) && !decidedElsewhere
}

func take(e *draft.Editor, name string, theirs record.Entry) {
	e.Choose(name, theirs.Data, v1alpha1.OriginRestored)
	next := e.Entry(name)
	next.Recipe, next.Encoding, next.Verbatim, next.Source = theirs.Recipe, theirs.Encoding, theirs.Verbatim, theirs.Source
	e.Amend(name, next)
	e.ShowBefore(name, theirs.Shown())
}

// takeDerived takes the certificates, hashes and tokens whose inputs are now the other history's. Clients may have pinned them.
func takeDerived(e *draft.Editor, other *record.Record) {
	for _, name := range e.Spec.Derived {
		theirs := other.Values[name]
		fits := !slices.ContainsFunc(e.Spec.Parts[name].Inputs, func(in spec.Input) bool {
			return in.Secret == nil && !bytes.Equal(e.Entry(in.Key).Data, other.Values[in.Key].Data)
		})
		if fits && draft.Remakeable(theirs) && !theirs.Lost() && !bytes.Equal(theirs.Data, e.Entry(name).Data) && e.Setter(name) == "" {
			next := e.Successor(name, e.Entry(name), theirs.Data, v1alpha1.OriginRestored)
			next.Recipe, next.Verbatim, next.Revision = theirs.Recipe, false, e.Entry(name).Revision
			e.Change(name, next, draft.Permitted)
			e.ShowBefore(name, theirs.Shown())
		}
	}
}

// madeAt returns when the latest of some values was made.
func madeAt(r *record.Record, names []string) string {
	var latest time.Time
	for _, name := range names {
		latest = when.Later(latest, r.Values[name].CreatedAt)
	}
	return latest.UTC().Format(time.DateOnly)
}
