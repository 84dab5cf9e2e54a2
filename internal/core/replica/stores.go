// Package replica decides what to take from the stores that keep an object's values, and what to write to them.
//
// The first store that keeps a value decides it, for all the clusters that share that store. Any further one is a mirror.
// A store has no versions of its own. The record notes when the two last agreed, and the rest is told from that.
package replica

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// Stores has one Store for each of spec.stores. It is nil if they were not read.
type Stores []*Store

// Store is one of spec.stores as it was read. It must not be changed.
type Store struct {
	// Title names it in messages.
	Title string
	// Values has what it holds of the values that it is to keep. It is nil if that is not known.
	Values map[string]storeentry.Value

	reading ask.Reading
	index   int
	id      string // For record.Info.Synced.
	layout  storeentry.Layout
	// keeps has the values that it is to keep, and decides those of them that no earlier store does.
	keeps, decides []string
}

// Write is a change to the entry of one of spec.stores.
type Write struct {
	Index int
	// Recover undoes the entry's deletion instead.
	Recover bool
	Entry   backend.Entry
	// Expected is the version that the write depends on, or "" for none.
	Expected string
	// Generated names the values that are new with this write.
	Generated []string
}

// Survey opens the readings of spec.stores. It returns a write if an entry must first be recovered.
func Survey(d draft.Draft, readings []ask.Reading) (stores Stores, recovery *Write, needs stage.Needs) {
	for i, declared := range d.Spec.Stores {
		r := readings[i]
		s := &Store{
			Title: prose.StoreEntry(declared.BackendRef, declared.Key), reading: r, index: i, keeps: d.Spec.KeptIn(declared),
			id:     record.ShortDigest(fmt.Sprintf("%q %q %t", r.Location, declared.Key, declared.Value == "")),
			layout: storeentry.Layout{Single: declared.Value, Fields: r.Fields},
		}
		s.decides = slices.DeleteFunc(slices.Clone(s.keeps), func(name string) bool { return stores.Deciding(name) != nil })
		stores = append(stores, s)

		problem, deleted := r.Failure(declared.BackendRef, declared.Key), r.Err != nil && r.Err.Kind == backend.Deleted
		var err error
		switch {
		case problem != nil:
			problem = unready.Because(problem.Reason, "spec.stores[%d]: %s", i, problem.Message)
		case r.Pending:
			needs.Await(stage.Changes)
		case deleted && r.Err.Owner == d.Object.Namespace:
			recovery = &Write{Index: i, Recover: true}
		case deleted:
			problem = unready.StoreConflict("spec.stores[%d]: %s %s, and Holdfast does not take that for absent; bring it back, or choose another key", i, s.Title, r.Err.Message)
		default:
			if s.Values, err = s.layout.Read(r.Entry, s.keeps); err != nil {
				problem = unready.StoreConflict("spec.stores[%d]: %s %s; choose another key, or the layout that fits it", i, s.Title, err)
			}
		}
		if problem != nil && (len(s.decides) > 0 || problem.Stalls()) {
			needs.Stop(stage.Changes, problem)
		} else {
			needs.Stop(stage.NewValues, problem)
		}
	}
	return stores, recovery, needs
}

// Deciding returns the store that decides a value, or nil.
func (all Stores) Deciding(name string) *Store {
	if i := slices.IndexFunc(all, func(s *Store) bool { return s.isDeciding(name) }); i >= 0 {
		return all[i]
	}
	return nil
}

func (s *Store) isDeciding(name string) bool {
	_, found := slices.BinarySearch(s.decides, name)
	return found
}

// Lacks reports whether a value has bytes that its deciding store has yet to be given. A new value goes to the store
// first, and the next reconcile must know it for the successor of the record's. So such a value is not replaced.
func (all Stores) Lacks(d draft.Draft, name string) bool {
	s, here := all.Deciding(name), d.Entry(name)
	return s != nil && !here.Lost() && !bytes.Equal(s.Values[name].Data, here.Data)
}

// LastAgreed returns when the store last agreed with a record's entry, and whether what it holds now descends from that.
func (s *Store) LastAgreed(name string, here record.Entry) (record.Sync, bool) {
	last, synced := here.Synced[s.id]
	mark := s.Values[name].Mark
	return last, synced && last.Realm == record.ShortDigest(s.reading.Entry.Realm) && (mark == nil || mark.Continues(last.Line))
}

// untouchedSince reports whether the entry has not been written since an agreement.
func (s *Store) untouchedSince(last record.Sync) bool { return !s.reading.Entry.Time.After(last.At) }

// Agreed returns an entry with the note that the store holds its bytes. An existing note that still holds is left alone.
func (s *Store) Agreed(name string, here record.Entry) record.Entry {
	now := record.Sync{Version: here.Version, At: s.reading.Entry.Time.UTC(), Realm: record.ShortDigest(s.reading.Entry.Realm)}
	if mark := s.Values[name].Mark; mark != nil {
		now.Made, now.Line = mark.Time, mark.Line
	}
	last, synced := here.Synced[s.id]
	// Two controllers that had read the entry at different times would take turns at this note.
	sameMark := last.Made.Equal(now.Made) && last.Line == now.Line || now.At.Before(last.At)
	if !synced || last.Version != now.Version || !sameMark || last.Realm != now.Realm || last.Encoding != "" {
		here.Synced = dict.Overlay(here.Synced, map[string]record.Sync{s.id: now})
	}
	return here
}
