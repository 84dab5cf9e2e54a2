package replica

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Pull takes into the record each value of which its deciding store has a newer version.
// It looks at all of them even after a conflict, so that one order can settle all.
func Pull(d draft.Draft, stores Stores) (_ draft.Draft, problem *unready.Problem) {
	if len(stores) == 0 {
		return d, nil
	}
	e := d.Edit()
	for _, s := range stores {
		for _, name := range s.decides {
			switch _, held := s.Values[name]; {
			case !held:
			case e.Spec.IsDerived(name):
				s.refillDerived(e, name)
			default:
				problem = cmp.Or(problem, s.pull(e, name))
			}
		}
	}
	if problem != nil {
		return e.Draft, problem
	}
	for _, s := range stores {
		for _, name := range dict.Keys(s.Values) {
			if !s.isDeciding(name) && !e.Spec.IsDerived(name) {
				s.pullFromMirror(e, name)
			}
		}
	}
	return e.Draft, nil
}

func (s *Store) pull(e *draft.Editor, name string) *unready.Problem {
	there := s.Values[name]
	if reencoded := e.Reencoded(name, e.Entry(name)); bytes.Equal(reencoded.Data, there.Data) {
		e.Change(name, reencoded, draft.Found) // This object's own edit, which went to the store first.
	}
	here := e.Entry(name)
	switch standing, conflict := s.standingOf(e.Draft, name); standing {
	case agrees:
		if there.Mark != nil && s.justAdopted(e.Draft, name) {
			// The store knows which rotations this value has seen, and how old it is.
			here.Revision, here.CreatedAt = there.Mark.Revision, when.Earliest(here.CreatedAt, there.Mark.Time)
			e.Amend(name, here)
		}
	case encodedTooSoon:
		return nil
	case older:
		return e.Preserve(name, record.StoreSide, there.Data)
	case olderThanLost:
		if e.Refer(s.dispute(name), record.StoreSide) == draft.Undecided {
			return e.Preserve(name, record.StoreSide, there.Data) // It is reported as lost, or made anew if that is asked.
		}
		e.Change(name, s.asNewVersion(e.Draft, name), draft.Permitted)
	case refills:
		cause := draft.Found
		if there.Mark != nil && there.Mark.Generated && there.Mark.Time.After(here.CreatedAt) {
			cause = draft.Permitted
		}
		// The bytes may be an edit since the last agreement. A controller with an earlier reading must see that it is behind.
		next := s.Taken(e.Draft, name)
		next.Synced = maps.Clone(next.Synced)
		delete(next.Synced, s.id)
		e.Change(name, next, cause)
	case undoesEdit:
		if problem := e.SetAside(name, record.SecretSide, here.Data); problem != nil {
			return problem
		}
		e.Change(name, draft.StandingIn(here, s.asNewVersion(e.Draft, name)), draft.Found)
	case newer:
		e.Change(name, s.Taken(e.Draft, name), draft.Permitted)
	case forked:
		if taken, problem := s.settle(e, name, conflict); !taken {
			return problem
		}
	}
	here = e.Entry(name)
	if there.Mark != nil && there.Mark.Revision > here.Revision {
		here.Revision, here.Refusal = there.Mark.Revision, ""
	}
	e.Amend(name, s.Agreed(name, here))
	return nil
}

// settle carries out the ruling on a conflict, and reports whether the store's bytes were taken.
func (s *Store) settle(e *draft.Editor, name, conflict string) (taken bool, _ *unready.Problem) {
	advice := e.Commands.Choice(record.StoreSide, name)
	if e.Setter(name) != "" {
		advice = "have it set the store's bytes, or run " + e.Commands.Resolve(record.RecordSide, name) + " to write the Secret's to the store and set those aside"
	}
	switch s.refer(e, name) {
	case record.RecordSide:
		return false, nil
	case record.StoreSide:
		next := s.asNewVersion(e.Draft, name)
		next.Revision = e.Entry(name).Revision // Only the store's mark says that a rotation which is waiting has been made.
		e.Prefer(name, e.Entry(name), next)
		return true, nil
	}
	return false, unready.StoreConflict("%s; %s", conflict, advice)
}

func (s *Store) dispute(name string) draft.Dispute {
	return draft.Dispute{Key: name, From: record.StoreSide, Data: s.Values[name].Data}
}

// refer returns the ruling on a store's bytes. Against a store, the Secret and the record are one side, under either name.
// Whoever sets the key in the Secret would set it back, so the store can win only without one.
func (s *Store) refer(e *draft.Editor, name string) record.Side {
	sides := []record.Side{record.RecordSide, record.SecretSide}
	if e.Setter(name) == "" {
		sides = append(sides, record.StoreSide)
	}
	ruling := e.Refer(s.dispute(name), sides...)
	if ruling == record.SecretSide {
		return record.RecordSide
	}
	return ruling
}

// justAdopted reports whether a value was found in the Secret, and has been neither published nor compared with the store.
func (s *Store) justAdopted(d draft.Draft, name string) bool {
	here := d.Entry(name)
	_, synced := s.LastAgreed(name, here)
	found := d.Stored == nil || d.Stored.Values[name].Version == 0 || !synced && here.Origin == v1alpha1.OriginAdopted
	carriedUnpublished := d.Carried != nil && d.Carried.Digest == "" && here.MadeFor == d.Object.UID && d.LastPublished(name).Version == 0
	return found && (d.NeverPublished(name) || carriedUnpublished)
}

// refillDerived takes back the very version of a derived value that the cluster has lost. If its input now rotates, that is its previous value.
func (s *Store) refillDerived(e *draft.Editor, name string) {
	if here, mark := e.Entry(name), s.Values[name].Mark; here.Lost() && here.Version > 0 && mark != nil && mark.Generated && mark.Time.Equal(here.CreatedAt) {
		next := s.Agreed(name, s.Taken(e.Draft, name))
		next.Recipe = cmp.Or(here.Recipe, e.Spec.Parts[name].Deriver.Recipe())
		e.Change(name, next, draft.Found)
	}
}

// pullFromMirror takes a mirror's bytes if someone has ruled for them. The deciding store then follows, as after a rotation.
func (s *Store) pullFromMirror(e *draft.Editor, name string) {
	data := s.Values[name].Data
	if a, _ := e.Aside(name, data); a.Ruling == record.StoreSide && !bytes.Equal(e.Entry(name).Data, data) {
		e.Choose(name, data, v1alpha1.OriginAdopted)
	}
}

// Taken returns the entry for a value with the store's bytes. If the cluster has only lost its
// copy of that very version, nothing has changed: no new version, no event and no restart.
func (s *Store) Taken(d draft.Draft, name string) record.Entry {
	old, next, mark := d.Entry(name), s.asNewVersion(d, name), s.Values[name].Mark
	switch last, synced := s.LastAgreed(name, old); {
	case !old.Lost() || old.Version == 0:
		return next
	case mark != nil && mark.Time.Equal(old.CreatedAt):
		next.Version, next.Source, next.MadeFor = old.Version, old.Source, old.MadeFor
	case synced && last.Version == old.Version && s.untouchedSince(last): // An edit by hand has no mark of its own.
		old.Data = next.Data
		return old
	case mark != nil && mark.Time.After(old.CreatedAt):
		next.Replaces, next.PreviousInUse = old.Version, true // If a template is to show the lost value, that is reported.
		return next
	}
	return draft.StandingIn(old, next)
}

func (s *Store) asNewVersion(d draft.Draft, name string) record.Entry {
	old, there := d.Entry(name), s.Values[name]
	if last, synced := s.LastAgreed(name, old); there.Mark == nil || !old.Lost() && there.Mark.Time.Equal(last.Made) {
		next := d.Successor(name, old, there.Data, v1alpha1.OriginAdopted) // No Holdfast wrote these bytes.
		if synced {
			next.Revision = old.Revision // An edit by hand does not stand in for a requested rotation.
		}
		return next
	}
	origin := v1alpha1.OriginRestored
	if slices.Contains(s.reading.Generated, name) {
		origin = v1alpha1.OriginGenerated
	}
	next := d.Successor(name, old, there.Data, origin)
	next.Revision, next.CreatedAt = max(old.Revision, there.Mark.Revision), there.Mark.Time
	next.Verbatim = !there.Mark.Generated || !d.Spec.FitsEncoding(name, there.Data)
	return next
}
