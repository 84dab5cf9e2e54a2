package history

import (
	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// renamedFrom returns what spec.renamedFrom names, if it has anything to bring.
func (s Search) renamedFrom() (Predecessor, *unready.Problem) {
	if RenameDone(s.Object, s.Target) {
		return Predecessor{}, nil
	}
	found, problem := s.named()
	switch name, here := s.Spec.RenamedFrom, s.Here.Merged; {
	case problem != nil:
		return Predecessor{}, problem
	case found.Record == nil:
		return Predecessor{Unmet: s.Here.Stamp == nil && len(s.Object.Status.Values) == 0 && (here == nil || here.RenamedFrom != name)}, nil
	case here == nil, found.Record.Lineage != here.Lineage && here.RenamedFrom != name:
		return Predecessor{Record: found.Record, Abroad: found.Abroad}, nil
	case found.Record.Lineage != here.Lineage || !MovedOn(found.Record, here) && !found.HasDiverged(here, s.Object.Namespace):
		return Predecessor{}, nil
	}
	return found, nil // The rename was made, reverted and made again, and the values changed in between.
}

// named returns the place that goes by the name in spec.renamedFrom, as that of its object or of its Secret.
func (s Search) named() (found Predecessor, _ *unready.Problem) {
	name := s.Spec.RenamedFrom
	for _, place := range s.Former {
		// The target may itself be a place that the other object has left behind.
		bySecretName := place.Name == name && (!s.TookOver || place.Copies().isOf(s.Here.Merged.Lineage))
		if place.Holder() != name && !bySecretName || place.IsCopy() {
			continue
		}
		m, problem := place.Recall(s.Object)
		if problem != nil {
			return Predecessor{}, problem
		}
		// A Secret with no history cannot show that it is ahead, so it is adopted only once.
		if actedOn := s.Here.Merged != nil && s.Here.Merged.RenamedFrom == name; m.Merged == nil && place.Secret != nil && !actedOn {
			m.Merged = s.Adopt(place)
		}
		if m.Merged != nil && fitsBetter(m.Merged, place.Name == name, found.Record, name) {
			found = Predecessor{Record: m.Merged, InUse: place.Rival != "", Abroad: place.IsAbroad()}
		}
	}
	return found, nil
}

// fitsBetter is for an object that has left several places behind: the last has the highest sequence.
// If the name is that of a Secret, other histories that only have a holder of that name do not count.
func fitsBetter(candidate *record.Record, hasTheName bool, best *record.Record, name string) bool {
	switch {
	case best == nil:
		return true
	case candidate.Lineage == best.Lineage:
		return candidate.Sequence > best.Sequence
	}
	return best.Secret != name && (hasTheName || candidate.Sequence > best.Sequence)
}

// RenameDone reports whether spec.renamedFrom needs no further look. A new
// object looks even so, in case the rename was reverted in the meantime.
func RenameDone(obj *v1alpha1.GeneratedSecret, target Place) bool {
	if obj.Spec.RenamedFrom == "" {
		return true
	}
	c := target.Copies()
	done := c.Stored != nil && c.Stored.RenamedFrom == obj.Spec.RenamedFrom || c.Stamp != nil && c.Stamp.RenamedFrom == obj.Spec.RenamedFrom
	return done && len(obj.Status.Values) > 0
}

// AwaitsRename reports whether an object has yet to take the values of a Secret that the given holder last wrote.
func AwaitsRename(obj *v1alpha1.GeneratedSecret, holder, secret string) bool {
	return obj.Status.Published.Generation != obj.Generation && Succeeds(obj, holder, secret)
}

// Succeeds reports whether an object is a Secret's last holder, or says that it was renamed from either.
func Succeeds(obj *v1alpha1.GeneratedSecret, holder, secret string) bool {
	from := obj.Spec.RenamedFrom
	return obj.Name == holder || from != "" && (from == holder || from == secret)
}
