package plan

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/record"
)

// carryOver brings the values from the Secret that the object declared before.
// The old place is only read. It stays behind with a lower sequence, which is
// how later passes, and a rename back, know which of the two is current.
func (p *planner) carryOver() *Problem {
	from, problem := p.predecessor()
	if from == nil {
		return problem
	}

	next := from.Clone()
	next.Adopted, next.RenamedFrom = false, p.spec.RenamedFrom
	if p.record != nil {
		next.Adopted, next.Sequence = p.record.Adopted, max(next.Sequence, p.record.Sequence)
	}
	if !p.holds(p.record) || p.record.Lineage != from.Lineage {
		if problem := p.absorb(next); problem != nil {
			return problem
		}
	}
	p.record, p.movedFrom = next, from.Secret
	return nil
}

func (p *planner) holds(r *record.Record) bool { return r != nil && r.Holder == p.Object.Name }

// predecessor returns the record to carry over, or nil if the target is current.
func (p *planner) predecessor() (*record.Record, *Problem) {
	var newest *record.Record
	for _, place := range p.Former {
		last := place.Name == p.status.Published.SecretName
		if !last && Holder(place) != p.Object.Name {
			continue
		}
		m, problem := recall(place, p.Object)
		switch {
		case problem != nil && (last || !p.holds(p.record)):
			return nil, problem
		case problem != nil:
			continue
		case m.record == nil && last && place.Secret != nil:
			m.record = p.recordOf(place)
		case m.record == nil:
			continue
		}
		if p.holds(p.record) {
			related := m.record.Lineage == p.record.Lineage
			if related && m.record.Sequence <= p.record.Sequence || !related && !last {
				continue
			}
		}
		if last {
			return m.record, nil
		}
		if newest == nil || m.record.Sequence > newest.Sequence {
			newest = m.record
		}
	}
	if newest != nil {
		return newest, nil
	}
	return p.renamedFrom()
}

// renamedFrom returns the record that spec.renamedFrom names, once.
func (p *planner) renamedFrom() (*record.Record, *Problem) {
	name := p.spec.RenamedFrom
	if name == "" || name == p.Target.Name || p.record != nil && p.record.RenamedFrom == name {
		return nil, nil
	}
	var found *record.Record
	for _, place := range p.Former {
		if place.Name != name && Holder(place) != name {
			continue
		}
		m, problem := recall(place, p.Object)
		if problem != nil {
			return nil, problem
		}
		if m.record == nil && place.Secret != nil {
			m.record = p.recordOf(place)
		}
		// One object can have left several places behind. The last has the highest sequence.
		if m.record != nil && (found == nil || m.record.Sequence > found.Sequence) {
			found = m.record
		}
	}
	switch {
	case found == nil && p.record == nil && !p.live.exists && len(p.status.Values) == 0:
		return nil, problemf(v1alpha1.ValueMissingReason,
			"spec.renamedFrom: no Secret or record goes by the name %q; correct the name, restore them, or remove the field to generate new values", name)
	case found != nil && p.record != nil && found.Lineage == p.record.Lineage && found.Sequence <= p.record.Sequence:
		return nil, nil
	}
	return found, nil
}

// recordOf adopts the declared keys of a former Secret that has no record or stamp.
func (p *planner) recordOf(place Place) *record.Record {
	r := &record.Record{Type: place.Secret.Type, Values: map[string]record.Entry{}}
	r.Lineage, r.Secret = p.NewLineage, place.Name
	if p.record != nil {
		r.Lineage = p.record.Lineage
	}
	secret := newLiveSecret(place.Secret, nil)
	for _, name := range p.names {
		if data, ok := secret.value(name); ok {
			r.Values[name] = p.replace(name, record.Entry{}, data, v1alpha1.OriginAdopted)
		}
	}
	return r
}

// absorb adds to next what the target held before this object came, and
// refuses if the two disagree: either value may be the one in use.
func (p *planner) absorb(next *record.Record) *Problem {
	var differing []string
	if p.record != nil {
		for name, there := range p.record.Values {
			if ours, known := next.Values[name]; !known || ours.Lost() && next.Lineage != p.record.Lineage {
				next.Values[name] = there
			} else if !there.Lost() && !bytes.Equal(there.Data, ours.Data) {
				differing = append(differing, name)
			}
		}
	}
	for _, name := range p.names {
		if data, ok := p.live.value(name); ok && !next.Values[name].Lost() && !bytes.Equal(data, next.Values[name].Data) {
			differing = append(differing, name)
		}
	}
	if len(differing) == 0 {
		return nil
	}
	slices.Sort(differing)
	return conflictf("Secret %q differs from the former Secret %q in %s; delete whichever of the two is obsolete together with its record (<name>%s), or undo the rename",
		p.Target.Name, next.Secret, quoted(slices.Compact(differing)), record.Suffix)
}

// RenameDone reports whether the target already has the values that renamedFrom names.
func RenameDone(target Place, renamedFrom string) bool {
	if renamedFrom == "" {
		return true
	}
	m, _ := read(target)
	return m.stored != nil && m.stored.RenamedFrom == renamedFrom
}
