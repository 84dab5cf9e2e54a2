package replica

import (
	"bytes"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// Push returns the first write that brings a store in line with the record, or nil. A new value goes no further in this
// reconcile. The next one finds it in the store, or whichever value won there, exactly as it would after a crash.
func Push(d draft.Draft, stores Stores) (_ draft.Draft, first *Write, needs stage.Needs) {
	e := d.Edit()
	for _, s := range stores {
		if s.Values == nil {
			continue
		}
		changes, generated := map[string]storeentry.Value{}, []string(nil)
		for _, name := range s.keeps {
			here, there := e.Entry(name), s.Values[name]
			mayWrite, problem := stores.makeWay(e, s, name)
			needs.Stop(stage.NewValues, problem)
			if !mayWrite {
				continue
			}
			// A refused revision is written too, or a rebuilt cluster would carry it out.
			if !bytes.Equal(here.Data, there.Data) || s.reading.Entry.Shadowed || there.Mark != nil && there.Mark.Revision < here.Revision {
				changes[name] = storeentry.Value{Data: here.Data, Mark: stores.mark(e.Draft, s, name)}
			}
			if e.Is(name, draft.Made) && here.Origin == v1alpha1.OriginGenerated {
				generated = append(generated, name)
			}
		}
		if first == nil && len(changes) > 0 {
			first = &Write{Index: s.index, Entry: s.layout.Merge(s.reading.Entry, changes), Expected: s.reading.Entry.Version, Generated: generated}
			first.Entry.Owner = e.Object.Namespace
		}
	}
	stores.forgetOthers(e)
	return e.Draft, first, needs
}

// makeWay reports whether a store may be given the record's value, and sets aside what it would lose.
func (all Stores) makeWay(e *draft.Editor, s *Store, name string) (bool, *unready.Problem) {
	var problem *unready.Problem
	switch here, there := e.Entry(name), s.Values[name]; {
	case bytes.Equal(here.Data, there.Data):
		e.Amend(name, s.Agreed(name, here))
	case e.Spec.IsDerived(name) && !all.overwrites(e.Draft, s, name):
		return false, nil
	case e.Spec.IsDerived(name):
		if there.Mark == nil || !there.Mark.Generated {
			problem = e.Preserve(name, record.StoreSide, there.Data)
		}
	case there.Data != nil && !s.isDeciding(name):
		problem = all.makeWayInMirror(e, s, name)
	}
	return problem == nil, problem
}

// makeWayInMirror refuses to overwrite what may be the only copy of a value.
func (all Stores) makeWayInMirror(e *draft.Editor, s *Store, name string) *unready.Problem {
	here, there := e.Entry(name), s.Values[name]
	last, synced := s.LastAgreed(name, here)
	ofOurLine := there.Mark != nil && (there.Mark.Line == all.line(e.Draft, name) || synced && there.Mark.Line == last.Line)
	isOurs := ofOurLine || synced && s.untouchedSince(last) || bytes.Equal(there.Data, here.Previous)
	var holds string
	switch {
	case !isOurs:
		holds = "another value"
	case there.Mark != nil && there.Mark.Time.After(madeAt(here)):
		holds = "a newer value than the first store"
	default:
		return e.Preserve(name, record.StoreSide, there.Data) // It may be an edit that left the mark, or the last copy of a value that was lost here.
	}
	advice := e.Commands.Choice(record.StoreSide, name)
	if e.Setter(name) != "" {
		advice = "to overwrite it and keep its bytes, run " + e.Commands.Resolve(record.RecordSide, name)
	}
	if s.refer(e, name) == record.RecordSide {
		return nil
	}
	return unready.StoreConflict("spec.stores[%d]: the mirror %s holds %s for %q; %s", s.index, s.Title, holds, name, advice)
}

// forgetOthers makes a store that is dropped, and listed again later, a first contact.
func (all Stores) forgetOthers(e *draft.Editor) {
	if slices.ContainsFunc(all, func(s *Store) bool { return s.Values == nil }) {
		return
	}
	for _, name := range e.Spec.Names {
		here := e.Entry(name)
		here.Synced = maps.Clone(here.Synced)
		maps.DeleteFunc(here.Synced, func(id string, _ record.Sync) bool {
			return !slices.ContainsFunc(all, func(s *Store) bool { return s.id == id && slices.Contains(s.keeps, name) })
		})
		e.Amend(name, here)
	}
}
