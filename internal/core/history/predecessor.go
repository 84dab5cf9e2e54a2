package history

import (
	"cmp"
	"maps"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Someone edits spec.secret.name, or renames the object. The values are then in a former place, which is only
// read. It stays behind with a lower sequence, which is how later reconciles, and a rename back, know which is current.

// Search looks for the record whose values are to be carried over to the target.
type Search struct {
	Object *v1alpha1.GeneratedSecret
	Spec   *spec.Spec
	Target Place
	Former []Place
	// Here is what the target knows.
	Here Memory
	// TookOver is true if the target is what spec.renamedFrom held.
	TookOver bool
	// Adopt returns a record of the declared keys of a former Secret that has neither a record nor a stamp.
	Adopt func(Place) *record.Record
}

// Predecessor is what a Search finds.
type Predecessor struct {
	// Record is nil if the target is current.
	Record *record.Record
	// InUse is true if another object still declares its Secret.
	InUse bool
	// Abroad is true if it is from another namespace.
	Abroad bool
	// Unmet is true if the object is new, and spec.renamedFrom names nothing.
	Unmet bool
}

// HasDiverged reports whether a value has changed both there and in a record here since an earlier move.
func (p Predecessor) HasDiverged(here *record.Record, namespace string) bool {
	return p.Abroad && len(Diverged(here, namespace, p.Record)) > 0
}

// Run looks first where the status says, then in the object's other former places, and then where spec.renamedFrom says.
func (s Search) Run() (Predecessor, *unready.Problem) {
	left, namesake, problem := s.ownPlaces()
	if left != nil || problem != nil {
		return Predecessor{Record: left}, problem
	}
	// An object that is created again with another spec.secret.name has only its name and its
	// declarations to go by. Those are reason enough to copy values, unless it says where they are.
	named, problem := s.renamedFrom()
	if namesake != nil && (named.Record == nil && problem == nil || named.Record != nil && named.Record.Lineage == namesake.Lineage) {
		return Predecessor{Record: s.withoutOthersCredentials(s.latest(namesake)), InUse: named.InUse}, nil
	}
	return named, problem
}

// standing is what a former place under the object's name is to it.
type standing int

const (
	// irrelevant is older than the target, or someone else's.
	irrelevant standing = iota
	// changedSince is the Secret in use, which has changed since the target got its values.
	changedSince
	// lastPublished is where the status says that the values are.
	lastPublished
	// own is one that this object, or the history that it carries on, has left.
	own
	// namesakes was left by an earlier object of the same name, and has a value that this one declares.
	namesakes
)

func (s Search) standingOf(there *record.Record, inStatus bool) standing {
	obj, here := s.Object, s.Here.Merged
	related, targetIsOurs := here != nil && there.Lineage == here.Lineage, HeldBy(obj, here)
	switch {
	case inStatus && related && MovedOn(there, here) && (!s.Here.Rendered() || !anyIs(here, there, Ahead)):
		return changedSince
	case related && there.Sequence <= here.Sequence && (!inStatus || targetIsOurs):
		return irrelevant
	case inStatus:
		return lastPublished
	case !HeldBy(obj, there), !related && targetIsOurs:
		return irrelevant
	case related, there.Lineage == obj.Status.Published.Lineage, PublishedBy(obj, there):
		return own
	case len(obj.Status.Values) == 0 && s.Spec.Any(func(name string) bool { return there.Values[name].Version > 0 }):
		return namesakes
	}
	return irrelevant
}

// ownPlaces returns the record that the object is known to have left or, failing that, one that an earlier object of its name did.
func (s Search) ownPlaces() (left, namesake *record.Record, _ *unready.Problem) {
	for _, place := range s.Former {
		there, inStatus, problem := s.formerRecord(place)
		if problem != nil {
			return nil, nil, problem
		}
		if there == nil {
			continue
		}
		switch s.standingOf(there, inStatus) {
		case irrelevant:
		case changedSince:
			return there, nil, nil
		case lastPublished:
			return s.latest(there), nil, nil
		case own:
			left = laterRecord(left, there)
		case namesakes:
			if namesake != nil && namesake.Lineage != there.Lineage && s.Spec.RenamedFrom == "" {
				return nil, nil, unready.Because(v1alpha1.ValueMissingReason,
					"earlier objects of this name left both Secret %q and Secret %q; set spec.renamedFrom to the one whose values you want, or give this object another name", namesake.Secret, place.Name)
			}
			namesake = laterRecord(namesake, there)
		}
	}
	if left != nil {
		return s.latest(left), nil, nil
	}
	return nil, namesake, nil
}

// formerRecord returns the values in a place that is under the object's name, or nil, and whether the status says that they were last published.
func (s Search) formerRecord(place Place) (there *record.Record, last bool, _ *unready.Problem) {
	status := s.Object.Status
	last = place.Name == status.Published.SecretName
	if !last && !s.isOwn(place) {
		return nil, false, nil
	}
	switch m, problem := place.Recall(s.Object); {
	case problem != nil && (last || !HeldBy(s.Object, s.Here.Merged) && len(status.Values) == 0):
		return nil, false, unready.Conflict("the values are in the former Secret %q, but %s", place.Name, problem.Message)
	case problem != nil:
	case m.Merged != nil:
		return m.Merged, last && m.Merged.Lineage == cmp.Or(status.Published.Lineage, m.Merged.Lineage), nil // Otherwise someone else has the name now.
	case last && place.Secret != nil && !m.CopiedIn && place.Secret.UID == status.Published.SecretUID:
		return s.Adopt(place), true, nil
	}
	return nil, false, nil
}

func (s Search) isOwn(place Place) bool {
	return place.Holder() == s.Object.Name && place.WrittenHere()
}

// withoutOthersCredentials returns a namesake's record less the credentials that this object does not declare. Deleting it must not revoke those.
func (s Search) withoutOthersCredentials(r *record.Record) *record.Record {
	if r.Holder == s.Spec.RenamedFrom || r.Secret == s.Spec.RenamedFrom {
		return r
	}
	r = r.Clone()
	maps.DeleteFunc(r.Values, func(name string, entry record.Entry) bool { return entry.Credential != nil && !s.Spec.HasKey(name) })
	return r
}

func laterRecord(a, b *record.Record) *record.Record {
	if a == nil || b.Sequence > a.Sequence {
		return b
	}
	return a
}

// latest returns the last record that carries on from r. The values may have moved again without
// the status saying so, or under the name that spec.renamedFrom gives, if that is yet to be acted on.
func (s Search) latest(r *record.Record) *record.Record {
	from := s.Spec.RenamedFrom
	actedOn := r.RenamedFrom == from && HeldBy(s.Object, r) && len(s.Object.Status.Values) > 0
	for _, place := range s.Former {
		named := !actedOn && (place.Holder() == from || place.Name == from)
		if place.Rival != "" || place.IsCopy() || !named && !s.isOwn(place) {
			continue
		}
		m, problem := place.Recall(s.Object)
		if next := m.Merged; problem == nil && next != nil && next.Lineage == r.Lineage && next.Sequence > r.Sequence && !MovedOn(r, next) {
			r = next
		}
	}
	return r
}
