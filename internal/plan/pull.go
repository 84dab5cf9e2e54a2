package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// storeView is one of spec.stores with its reading.
type storeView struct {
	Reading
	index  int
	title  string // For messages.
	id     string // For record.Info.Synced.
	layout storeentry.Layout
	// names is what it keeps, and decides those of them that no earlier store does.
	names, decides []string
	// held is what it holds of names. It is nil if that is not known.
	held map[string]storeentry.Value
}

func digest(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}

// lastInStep returns when the store last agreed with a record's entry, if what it holds now descends from that.
func (s *storeView) lastInStep(here record.Entry, there storeentry.Value) (record.Sync, bool) {
	last, synced := here.Synced[s.id]
	return last, synced && last.Realm == digest(s.Entry.Realm) && (there.Mark == nil || there.Mark.Continues(last.Line))
}

func storeConflictf(format string, args ...any) *Problem {
	return problemf(v1alpha1.StoreConflictReason, format, args...)
}

// surveyStores opens the readings of spec.stores. It returns a write if an entry must first be recovered.
func (p *planner) surveyStores() (recovery *StoreWrite) {
	decided := map[string]bool{}
	for i, store := range p.spec.Stores {
		r := p.Stores[i]
		s := &storeView{
			Reading: r, index: i, title: describeStore(store), names: p.covered(store),
			id:     digest(fmt.Sprintf("%q %q %t", r.Location, store.Key, store.Value == "")),
			layout: storeentry.Layout{Single: store.Value, Fields: r.Fields},
		}
		for _, name := range s.names {
			if !decided[name] {
				s.decides, decided[name] = append(s.decides, name), true
			}
		}
		p.stores = append(p.stores, s)

		problem, deleted := r.failure(store.BackendRef, store.Key), r.Err != nil && r.Err.Kind == backend.Deleted
		var err error
		switch {
		case problem != nil:
			problem = problemf(problem.Reason, "spec.stores[%d]: %s", i, problem.Message)
		case r.Pending:
			p.outlook.pending = true
		case deleted && r.Err.Owner == p.Object.Namespace:
			recovery = &StoreWrite{Index: i, Recover: true}
		case deleted:
			problem = storeConflictf("spec.stores[%d]: %s %s, and Holdfast does not take that for absent; bring it back, or choose another key", i, s.title, r.Err.Message)
		default:
			if s.held, err = s.layout.Read(r.Entry, s.names); err != nil {
				problem = storeConflictf("spec.stores[%d]: %s %s; choose another key, or the layout that fits it", i, s.title, err)
			}
		}
		if problem != nil && (len(s.decides) > 0 || problem.Stalls()) {
			p.outlook.block(problem)
		} else {
			p.outlook.mirror = cmp.Or(p.outlook.mirror, problem)
		}
	}
	return recovery
}

// pull takes into the record each value that its deciding store has a newer version of.
func (p *planner) pull() (problem *Problem) {
	for _, s := range p.stores {
		for _, name := range s.decides {
			if there, ok := s.held[name]; ok && !p.derives(name) {
				problem = cmp.Or(problem, p.pullValue(s, name, there)) // All of them, so that one order can settle all.
			} else if ok {
				p.refillDerived(s, name, there)
			}
		}
	}
	for _, s := range p.stores {
		for name, there := range s.held {
			if problem == nil && !slices.Contains(s.decides, name) && !p.derives(name) {
				p.pullFromMirror(name, there)
			}
		}
	}
	return problem
}

// refillDerived takes back the very version of a derived value that the cluster has lost. If its input now rotates, that is its previous value.
func (p *planner) refillDerived(s *storeView, name string, there storeentry.Value) {
	if here := p.record.Values[name]; here.Lost() && here.Version > 0 && there.Mark != nil && there.Mark.Generated && there.Mark.Time.Equal(here.CreatedAt) {
		next := s.inStep(p.take(s, name, here, there), there)
		next.Recipe = cmp.Or(here.Recipe, p.parts[name].Deriver.Recipe())
		p.record.Values[name] = next
	}
}

// pullFromMirror takes a mirror's bytes if someone has ruled for them. The deciding store then follows, as after a rotation.
func (p *planner) pullFromMirror(name string, there storeentry.Value) {
	here := p.record.Values[name]
	if a := p.aside(name, there.Data); a != nil && a.Ruling == record.StoreSide && !bytes.Equal(here.Data, there.Data) {
		p.record.Values[name] = p.choose(name, here, there.Data, v1alpha1.OriginAdopted)
	}
}

func (p *planner) pullValue(s *storeView, name string, there storeentry.Value) *Problem {
	here := p.record.Values[name]
	last, synced := s.lastInStep(here, there)
	// A snapshot of the store was restored, or another cluster wrote an old value back.
	older := synced && (s.Entry.Time.Before(last.At) || there.Mark != nil && there.Mark.Time.Before(last.Made))

	// The store has had no rotation since it held an earlier version.
	behind := synced && last.Version < here.Version && there.Mark != nil && there.Mark.Time.Equal(last.Made)

	if respelled := p.respell(name, here); bytes.Equal(respelled.Data, there.Data) {
		here = respelled // Another cluster got the same edit first.
	}
	var conflict string
	switch rotated := there.Mark != nil && there.Mark.Generated && there.Mark.Time.After(last.Made); {
	case bytes.Equal(here.Data, there.Data):
		if there.Mark != nil && p.justAdopted(name, synced) {
			here.Revision = there.Mark.Revision // The store knows which rotations this value has seen.
		}
	case synced && p.awaitsSpelling(name, last, there.Data):
		return nil
	case here.Lost() && (older || behind && (p.once(name, there.Data) || !s.Entry.Time.After(last.At)) || p.isNotTheLost(name, there)):
		if p.ruling(dispute{name, record.StoreSide, there.Data, []record.Side{record.StoreSide}}) == "" {
			return p.preserve(name, record.StoreSide, there.Data) // It is reported as lost, or made anew if that is asked.
		}
		here, p.mayChange[name] = p.takeAsNew(s, name, here, there), true
	case older:
		return p.preserve(name, record.StoreSide, there.Data)
	case here.Lost():
		p.mayChange[name] = there.Mark != nil && there.Mark.Generated && there.Mark.Time.After(here.CreatedAt)
		here = p.take(s, name, here, there)
	case !synced:
		conflict = fmt.Sprintf("%q differs between Secret %q and %s, which have no common history", name, p.Target.Name, s.title)
	case behind, here.Version > last.Version && (p.once(name, there.Data) || !s.Entry.Time.After(last.At)):
		return p.preserve(name, record.StoreSide, there.Data) // Only the Secret's keeper has changed it.
	case here.Version > last.Version || p.keeper(name) != "" || p.programOf(name) != "":
		conflict = fmt.Sprintf("%q was changed in %s, but %s sets it in Secret %q", name, s.title, cmp.Or(p.keeper(name), p.programOf(name), "someone else"), p.Target.Name)
	case p.parts[name].Existing != nil && !s.Entry.Time.After(last.At):
		// A backup of the Secret had a write in it that the record never saw. It may be an edit, or a renewal.
		conflict = fmt.Sprintf("%q was restored in Secret %q with other bytes than %s has for that version", name, p.Target.Name, s.title)
	case !p.locked(name) && here.Origin == v1alpha1.OriginRestored && !s.Entry.Time.After(last.At) && there.Mark != nil && there.Mark.Time.Equal(last.Made):
		// So it had here, and nobody else writes this value. The edit must not become its previous one.
		if p.setAside(name, record.SecretSide, here.Data) == nil {
			return p.noRoom(name, record.SecretSide)
		}
		here = standingFor(here, p.takeAsNew(s, name, here, there))
	case p.locked(name) && !rotated:
		conflict = fmt.Sprintf("%q is locked and was changed in %s, and not by a rotation", name, s.title)
	default:
		here, p.mayChange[name] = p.take(s, name, here, there), true
	}
	if conflict != "" {
		// Whoever sets the key in the Secret would set it back, so the store can win only without one.
		sides, advice := []record.Side{record.StoreSide, record.RecordSide}, p.choice(record.StoreSide, name)
		if p.setter(name) != "" {
			sides, advice = sides[1:], "have it set the store's bytes, or run "+p.resolveWith(record.RecordSide, name)+" to write the Secret's to the store and set those aside"
		}
		switch p.storeRuling(name, there.Data, sides) {
		case record.RecordSide:
			return nil
		case record.StoreSide:
			next := p.takeAsNew(s, name, here, there)
			next.Revision = here.Revision // Only the store's mark says that a rotation which is waiting has been made.
			here = p.prefer(name, here, next)
		default:
			return storeConflictf("%s; %s", conflict, advice)
		}
	}
	if there.Mark != nil && there.Mark.Revision > here.Revision {
		here.Revision, here.Refusal = there.Mark.Revision, ""
	}
	p.record.Values[name] = s.inStep(here, there)
	return nil
}

// isNotTheLost reports whether a store's bytes cannot stand for a generated value that is lost: they are older, or they are an edit by hand and it is locked.
func (p *planner) isNotTheLost(name string, there storeentry.Value) bool {
	here := p.record.Values[name]
	return here.Origin == v1alpha1.OriginGenerated &&
		(there.Mark != nil && there.Mark.Time.Before(here.CreatedAt) || p.locked(name) && (there.Mark == nil || !there.Mark.Generated))
}

// once reports whether bytes have been the value before its present ones.
func (p *planner) once(name string, data []byte) bool {
	aside := p.aside(name, data)
	return bytes.Equal(data, p.record.Values[name].Previous) || bytes.Equal(data, p.recalled[name].Data) || aside != nil && aside.From != record.SecretSide && aside.Ruling == ""
}

// storeRuling returns the ruling on a store's bytes. Against a store, the Secret and the record are one side, under either name.
func (p *planner) storeRuling(name string, data []byte, sides []record.Side) record.Side {
	ruling := p.ruling(dispute{name, record.StoreSide, data, append(slices.Clip(sides), record.SecretSide)})
	if ruling == record.SecretSide {
		return record.RecordSide
	}
	return ruling
}

// justAdopted reports whether a value was found in the Secret, and has been neither published nor compared with the store.
func (p *planner) justAdopted(name string, synced bool) bool {
	found := p.stored == nil || p.stored.Values[name].Version == 0 || !synced && p.record.Values[name].Origin == v1alpha1.OriginAdopted
	return found && p.unpublished(name)
}

// take returns the entry for a value that comes from a store. If the cluster has only lost its
// copy of that very version, nothing has changed: no new version, no event and no restart.
func (p *planner) take(s *storeView, name string, old record.Entry, there storeentry.Value) record.Entry {
	next := p.takeAsNew(s, name, old, there)
	switch {
	case !old.Lost() || old.Version == 0:
	case there.Mark != nil && there.Mark.Time.After(old.CreatedAt):
		next.Replaces, next.PreviousInUse = old.Version, true // If a template is to show the lost value, that is reported.
	case there.Mark != nil && there.Mark.Time.Equal(old.CreatedAt):
		next.Version, next.Source, next.MadeFor = old.Version, old.Source, old.MadeFor
		fallthrough
	default:
		next = standingFor(old, next)
	}
	return next
}

func (p *planner) takeAsNew(s *storeView, name string, old record.Entry, there storeentry.Value) record.Entry {
	if last, synced := s.lastInStep(old, there); there.Mark == nil || !old.Lost() && there.Mark.Time.Equal(last.Made) {
		next := p.replace(name, old, there.Data, v1alpha1.OriginAdopted) // No Holdfast wrote these bytes.
		if synced {
			next.Revision = old.Revision // An edit by hand does not stand in for a requested rotation.
		}
		return next
	}
	origin := v1alpha1.OriginRestored
	if slices.Contains(s.Generated, name) {
		origin = v1alpha1.OriginGenerated
	}
	next := p.replace(name, old, there.Data, origin)
	next.Revision, next.CreatedAt = max(old.Revision, there.Mark.Revision), there.Mark.Time
	next.Verbatim = !there.Mark.Generated || !p.fitsFormat(name, there.Data)
	return next
}

// fitsFormat reports whether bytes are spelled as the value's generator would spell them now.
func (p *planner) fitsFormat(name string, data []byte) bool {
	formatter, ok := p.parts[name].Generator.(backend.Formatter)
	if !ok {
		return true
	}
	again, err := formatter.Reformat(data, formatter.Format())
	return err == nil && bytes.Equal(again, data)
}

// inStep notes that the store holds the entry's bytes. An existing note that still holds is left alone.
func (s *storeView) inStep(here record.Entry, there storeentry.Value) record.Entry {
	now := record.Sync{Version: here.Version, At: s.Entry.Time.UTC(), Realm: digest(s.Entry.Realm)}
	if there.Mark != nil {
		now.Made, now.Line = there.Mark.Time, there.Mark.Line
	}
	last, synced := here.Synced[s.id]
	// Two controllers that had read the entry at different times would take turns at this note.
	sameMark := last.Made.Equal(now.Made) && last.Line == now.Line || now.At.Before(last.At)
	if !synced || last.Version != now.Version || !sameMark || last.Realm != now.Realm || last.Spelling != "" {
		here.Synced = overlay(here.Synced, map[string]record.Sync{s.id: now})
	}
	return here
}
