package plan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// StoreWrite is a change to the entry of one of spec.stores.
type StoreWrite struct {
	Index int
	// Recover undoes the entry's deletion instead.
	Recover bool
	Entry   backend.Entry
	// Expected is the version that the write depends on, or "" for none.
	Expected string
	// Generated names the values that are new with this write.
	Generated []string
}

// push returns the first write that brings a store in line with the record. A
// new value goes no further in this pass: the next one finds it in the store,
// or whichever value won there, exactly as it would after a crash.
func (p *planner) push() (first *StoreWrite) {
	for _, s := range p.stores {
		if s.held == nil {
			continue
		}
		changes, generated := map[string]storeentry.Value{}, []string(nil)
		for _, name := range s.names {
			here, there := p.record.Values[name], s.held[name]
			same := bytes.Equal(here.Data, there.Data)
			var problem *Problem
			switch {
			case same:
				p.record.Values[name] = s.inStep(here, there)
			case p.derives(name):
				if !p.overwrites(s, name) {
					continue
				}
				if there.Mark == nil || !there.Mark.Generated {
					problem = p.preserve(name, record.StoreSide, there.Data)
				}
			case there.Data != nil && !slices.Contains(s.decides, name):
				problem = p.checkMirror(s, name, there)
			}
			if p.outlook.mirror = cmp.Or(p.outlook.mirror, problem); problem != nil {
				continue
			}
			// A refused revision is written too, or a rebuilt cluster would carry it out.
			if !same || s.Entry.Shadowed || there.Mark != nil && there.Mark.Revision < here.Revision {
				changes[name] = storeentry.Value{Data: here.Data, Mark: p.mark(s, name, there)}
			}
			if p.made[name] && here.Origin == v1alpha1.OriginGenerated {
				generated = append(generated, name)
			}
		}
		if first == nil && len(changes) > 0 {
			first = &StoreWrite{Index: s.index, Entry: s.layout.Merge(s.Entry, changes), Expected: s.Entry.Version, Generated: generated}
			first.Entry.Owner = p.Object.Namespace
		}
	}
	p.forgetOtherStores()
	return first
}

// A new value goes to the store first, and the next pass must know it for the successor of the record's.
// So a value is replaced only once the store has it and the stored record says so.

// outOfStep reports whether a value has bytes that its deciding store has yet to be given.
func (p *planner) outOfStep(name string) bool {
	s, here := p.firstStore(name), p.record.Values[name]
	return s != nil && !here.Lost() && !bytes.Equal(s.held[name].Data, here.Data)
}

// replacesUnsaved reports whether a store is about to get bytes that follow on from some that no stored record has. A new cluster
// gets a raised revision, say, and rotates what it has just taken from the store. Or a program has just rewritten a key.
func (p *planner) replacesUnsaved() bool {
	return slices.ContainsFunc(p.names, func(name string) bool {
		s, was := p.firstStore(name), p.pulled.Values[name]
		if s == nil || was.Lost() || remakeable(was) || s.held[name].Data == nil && !p.made[name] || bytes.Equal(s.held[name].Data, p.record.Values[name].Data) {
			return false
		}
		return p.stored == nil || !bytes.Equal(p.stored.Values[name].Data, was.Data) || p.stored.Values[name].Synced[s.id].Version != was.Synced[s.id].Version
	})
}

// respellFirst has a new spelling go to the record before the store, with a note that the store is behind.
// The other way round, a lock that arrived in between would leave the store's bytes looking like an edit.
func (p *planner) respellFirst() {
	for _, name := range p.names {
		s, was, now := p.firstStore(name), p.pulled.Values[name], p.record.Values[name]
		if s == nil || now.Version != was.Version || now.Spelling == was.Spelling || !bytes.Equal(s.held[name].Data, was.Data) || bytes.Equal(now.Data, was.Data) {
			continue
		}
		last := was.Synced[s.id]
		last.Spelling = was.Spelling
		now.Synced = overlay(was.Synced, map[string]record.Sync{s.id: last})
		p.pulled.Values[name] = now
	}
}

// awaitsSpelling reports whether a store has a value as it was spelled before this cluster re-encoded it.
func (p *planner) awaitsSpelling(name string, last record.Sync, there []byte) bool {
	here := p.record.Values[name]
	formatter, ok := p.parts[name].Generator.(backend.Formatter)
	if !ok || last.Spelling == "" || last.Version != here.Version {
		return false
	}
	ours, ourErr := formatter.Reformat(here.Data, here.Spelling)
	theirs, theirErr := formatter.Reformat(there, last.Spelling)
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs)
}

// checkMirror refuses to overwrite what may be the only copy of a value.
func (p *planner) checkMirror(s *storeView, name string, there storeentry.Value) *Problem {
	here := p.record.Values[name]
	last, synced := s.lastInStep(here, there)
	untouched := synced && !s.Entry.Time.After(last.At)
	marked := there.Mark != nil && (there.Mark.Line == p.line(name) || synced && there.Mark.Line == last.Line)
	var holds string
	switch {
	case !untouched && !marked && !bytes.Equal(there.Data, here.Previous):
		holds = "another value"
	case there.Mark != nil && there.Mark.Time.After(p.madeAt(name)):
		holds = "a newer value than the first store"
	default:
		return p.preserve(name, record.StoreSide, there.Data) // It may be an edit that left the mark, or the last copy of a value that was lost here.
	}
	sides := []record.Side{record.RecordSide, record.StoreSide}
	advice := p.choice(record.StoreSide, name)
	if p.setter(name) != "" {
		sides, advice = sides[:1], "to overwrite it and keep its bytes, run "+p.resolveWith(record.RecordSide, name)
	}
	if p.storeRuling(name, there.Data, sides) == record.RecordSide {
		return nil
	}
	return storeConflictf("spec.stores[%d]: the mirror %s holds %s for %q; %s", s.index, s.title, holds, name, advice)
}

// madeAt returns the time in the mark of a value's present version.
func (p *planner) madeAt(name string) time.Time {
	here := p.record.Values[name]
	made := here.CreatedAt
	for _, last := range here.Synced {
		if last.Version < here.Version {
			last.Made = last.Made.Add(time.Second) // Later than its predecessor, whatever the clocks say.
		}
		made = later(made, last.Made)
	}
	return made
}

// line returns the line of a value: the one that it has in its first store, else a new one.
func (p *planner) line(name string) string {
	for _, s := range p.stores {
		if last, synced := p.record.Values[name].Synced[s.id]; synced {
			return cmp.Or(last.Line, storeentry.NewLine(p.record.Lineage, true))
		}
	}
	return storeentry.NewLine(p.record.Lineage, false)
}

func (p *planner) mark(s *storeView, name string, there storeentry.Value) *storeentry.Mark {
	here := p.record.Values[name]
	mark := &storeentry.Mark{Revision: here.Revision, Time: p.madeAt(name), Generated: !here.Verbatim, Line: p.line(name)}
	switch last, synced := s.lastInStep(here, there); {
	case there.Mark == nil:
	case synced && last.Version == here.Version && last.Made.Equal(there.Mark.Time):
		mark.Time = there.Mark.Time // A new encoding is no rotation, so a cluster where the value is locked does not follow it.
	case bytes.Equal(here.Data, there.Data):
		mark.Time, mark.Generated = there.Mark.Time, there.Mark.Generated
	case slices.Contains(s.decides, name):
		mark.Time = later(mark.Time, there.Mark.Time.Add(time.Second))
	}
	return mark
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// forgetOtherStores makes a store that is dropped, and listed again later, a first contact.
func (p *planner) forgetOtherStores() {
	if slices.ContainsFunc(p.stores, func(s *storeView) bool { return s.held == nil }) {
		return
	}
	for _, name := range p.names {
		here := p.record.Values[name]
		here.Synced = maps.Clone(here.Synced)
		maps.DeleteFunc(here.Synced, func(id string, _ record.Sync) bool {
			return !slices.ContainsFunc(p.stores, func(s *storeView) bool { return s.id == id && slices.Contains(s.names, name) })
		})
		p.record.Values[name] = here
	}
}
