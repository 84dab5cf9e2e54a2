package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// checkTakeover lets the object succeed another one unasked only if the Secret
// keeps all its keys. The other may merely be pruned for a moment.
func (p *planner) checkTakeover() *Problem {
	// The record can name an object that came in between and never published.
	wrote := func(name string) bool {
		return p.record != nil && p.record.Holder == name || p.stamp != nil && p.stamp.Holder == name
	}
	if p.spec.RenamedFrom != "" && wrote(p.spec.RenamedFrom) {
		p.record.RenamedFrom, p.tookOver = p.spec.RenamedFrom, true
	}
	if p.stamp == nil || wrote(p.Object.Name) || p.tookOver {
		return nil
	}
	undeclared := slices.DeleteFunc(slices.Concat(p.stamp.Keys, p.stamp.Templates), func(key string) bool {
		name, _, _ := strings.Cut(key, ".")
		return p.declares(key) || p.issues(name)
	})
	if len(undeclared) == 0 {
		return nil
	}
	return conflictf("Secret %q holds %s for GeneratedSecret %q; to take it over, declare them too or set spec.renamedFrom to %[3]q", p.Target.Name, quoted(undeclared), p.stamp.Holder)
}

// carryOver brings the values from the Secret that the object declared before.
// The old place is only read. It stays behind with a lower sequence, which is
// how later passes, and a rename back, know which of the two is current.
func (p *planner) carryOver() *Problem {
	from, problem := p.predecessor()
	if from == nil {
		return problem
	}

	next := from.Clone()
	next.Adopted, next.RenamedFrom, next.Spec, next.PublishedFor, next.Beside = false, p.spec.RenamedFrom, nil, "", ""
	if p.record != nil {
		next.Adopted, next.Sequence = p.record.Adopted, max(next.Sequence, p.record.Sequence)
	}
	if problem := p.absorb(next, from); problem != nil {
		return problem
	}
	if next.Left = nil; p.publishedIt(from) {
		next.Left = overlay(from.Left, map[string]types.UID{from.Secret: p.Object.UID})
		delete(next.Left, p.Target.Name)
	}
	p.bringAsides(from)
	p.record, p.carried, p.movedFrom = next, from, from.Secret
	return nil
}

// predecessor returns the record to carry over, or nil if the target is current.
func (p *planner) predecessor() (*record.Record, *Problem) {
	var newest, namesake *record.Record
	for _, place := range p.Former {
		last := place.Name == p.status.Published.SecretName
		if !last && (Holder(place) != p.Object.Name || !writtenHere(place)) {
			continue
		}
		m, problem := recall(place, p.Object)
		switch {
		case problem != nil && (last || !p.holds(p.record) && len(p.status.Values) == 0):
			return nil, conflictf("the values are in the former Secret %q, but %s", place.Name, problem.Message)
		case problem != nil:
			continue
		case m.record == nil && last && place.Secret != nil && !m.copiedIn && place.Secret.UID == p.status.Published.SecretUID:
			m.record = p.recordOf(place)
		case m.record == nil:
			continue
		default:
			last = last && m.record.Lineage == cmp.Or(p.status.Published.Lineage, m.record.Lineage) // Otherwise someone else has the name now.
		}
		related := p.record != nil && m.record.Lineage == p.record.Lineage
		switch {
		case last && related && movedOn(m.record, p.record) && (!rendered(p.memory) || !hasLater(p.record, m.record)):
			return m.record, nil // The former Secret is the one in use, and has changed since the target got its values.
		case related && m.record.Sequence <= p.record.Sequence && (!last || p.holds(p.record)):
		case last:
			return p.followOn(m.record), nil
		case !p.holds(m.record), !related && p.holds(p.record):
		case related, m.record.Lineage == p.status.Published.Lineage, p.publishedIt(m.record):
			newest = laterRecord(newest, m.record)
		case len(p.status.Values) == 0 && slices.ContainsFunc(p.names, func(name string) bool { return m.record.Values[name].Version > 0 }):
			if namesake != nil && namesake.Lineage != m.record.Lineage && p.spec.RenamedFrom == "" {
				return nil, problemf(v1alpha1.ValueMissingReason, "earlier objects of this name left both Secret %q and Secret %q; set spec.renamedFrom to the one whose values you want, or give this object another name", namesake.Secret, place.Name)
			}
			namesake = laterRecord(namesake, m.record)
		}
	}
	if newest != nil {
		return p.followOn(newest), nil
	}
	// An object that is created again with another spec.secret.name has only its name and its
	// declarations to go by. Those are reason enough to copy values, unless it says where they are.
	named, problem := p.renamedFrom()
	if namesake != nil && (named == nil && problem == nil || named != nil && named.Lineage == namesake.Lineage) {
		p.renameUnmet = false
		return p.withoutOthersCredentials(p.followOn(namesake)), nil
	}
	return named, problem
}

// withoutOthersCredentials returns a namesake's record less the credentials that this object does not declare. Deleting it must not revoke those.
func (p *planner) withoutOthersCredentials(r *record.Record) *record.Record {
	if r.Holder == p.spec.RenamedFrom || r.Secret == p.spec.RenamedFrom {
		return r
	}
	r = r.Clone()
	maps.DeleteFunc(r.Values, func(name string, entry record.Entry) bool { return entry.Credential != nil && !p.declares(name) })
	return r
}

func laterRecord(a, b *record.Record) *record.Record {
	if a == nil || b.Sequence > a.Sequence {
		return b
	}
	return a
}

// followOn returns the latest record that carries on from r. The values may have moved again
// without the status saying so, or under the name that spec.renamedFrom gives, if that is yet to be acted on.
func (p *planner) followOn(r *record.Record) *record.Record {
	actedOn := r.RenamedFrom == p.spec.RenamedFrom && p.holds(r) && len(p.status.Values) > 0
	for _, place := range p.Former {
		holder := Holder(place)
		named := !actedOn && (holder == p.spec.RenamedFrom || place.Name == p.spec.RenamedFrom)
		if place.Rival != "" || isCopy(place) || !named && (holder != p.Object.Name || !writtenHere(place)) {
			continue
		}
		m, problem := recall(place, p.Object)
		if next := m.record; problem == nil && next != nil && next.Lineage == r.Lineage && next.Sequence > r.Sequence && !movedOn(r, next) {
			r = next
		}
	}
	return r
}

// renamedFrom returns the record that spec.renamedFrom names, if it has anything to bring.
func (p *planner) renamedFrom() (*record.Record, *Problem) {
	name := p.spec.RenamedFrom
	if RenameDone(p.Object, p.Target) {
		return nil, nil
	}
	var found *record.Record
	var inUse bool
	for _, place := range p.Former {
		// The target may itself be a place that the other object has left behind.
		if m, _ := read(place); Holder(place) != name && (place.Name != name || p.tookOver && !m.isOf(p.record.Lineage)) || isCopy(place) {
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
		// If the name is that of a Secret, other histories that only have a holder of that name do not count.
		if m.record != nil && (found == nil || m.record.Lineage == found.Lineage && m.record.Sequence > found.Sequence ||
			m.record.Lineage != found.Lineage && found.Secret != name && (place.Name == name || m.record.Sequence > found.Sequence)) {
			found, inUse = m.record, place.Rival != ""
		}
	}

	switch {
	case found == nil:
		p.renameUnmet = p.stamp == nil && len(p.status.Values) == 0 && (p.record == nil || p.record.RenamedFrom != name)
		return nil, nil
	case p.record == nil:
		return found, nil
	case found.Lineage != p.record.Lineage && p.record.RenamedFrom != name:
		return found, nil
	case found.Lineage != p.record.Lineage || !movedOn(found, p.record):
		return nil, nil
	}
	// The rename was made, reverted and made again, and the values changed in between.
	p.formerInUse = inUse
	return found, nil
}

// movedOn reports whether a has a value that b has never had.
func movedOn(a, b *record.Record) bool {
	return slices.ContainsFunc(sortedKeys(a.Values), func(name string) bool { return supersedes(a.Values[name], b.Values[name]) })
}

// hasLater reports whether a has a later version of any value than b.
func hasLater(a, b *record.Record) bool {
	return slices.ContainsFunc(sortedKeys(a.Values), func(name string) bool { return a.Values[name].Version > b.Values[name].Version })
}

// supersedes reports whether a is a later version than b, or a rival for the same one.
func supersedes(a, b record.Entry) bool {
	return a.Version > b.Version || a.Version == b.Version && a.Spelling == b.Spelling && !a.Lost() && !b.Lost() && !bytes.Equal(a.Data, b.Data)
}

// recordOf adopts the declared keys of a former Secret that has no record or stamp.
func (p *planner) recordOf(place Place) *record.Record {
	r := &record.Record{Type: place.Secret.Type, Values: map[string]record.Entry{}}
	r.Lineage, r.Secret = p.NewLineage, place.Name
	if p.record != nil {
		r.Lineage = p.record.Lineage
	}
	for _, name := range p.names {
		if data, ok := keyOf(place.Secret, name); ok {
			r.Values[name] = p.replace(name, record.Entry{}, data, v1alpha1.OriginAdopted)
		}
	}
	return r
}

// absorb adds to next, a copy of from, what the target held before. Where the two
// disagree and either value may be the one in use, someone must choose.
func (p *planner) absorb(next, from *record.Record) *Problem {
	target := cmp.Or(p.record, &record.Record{})
	related := target.Lineage == from.Lineage
	// The target is a place that these values have been in, and nothing has happened there since.
	behind := related && !p.formerInUse && (!movedOn(target, from) && (p.holds(target) || target.Holder == from.Holder) || p.holds(target) && p.holds(from))
	var open []string
	for _, name := range sortedKeys(overlay(next.Values, target.Values)) {
		ours, known := next.Values[name]
		there, inTarget := target.Values[name]
		live, inSecret := p.live.value(name)
		if _, declared := p.parts[name]; there.Lost() && declared && inSecret && !behind {
			there = p.replace(name, there, live, v1alpha1.OriginAdopted)
		}
		if related {
			ours = complete(ours, there)
		}
		switch lockedHere := p.locked(name) && !p.publishedIt(from); {
		case !known, ours.Lost() && !related && inTarget:
			ours = target.Values[name]
		case there.Lost(), bytes.Equal(there.Data, ours.Data), ours.Lost() && !inTarget:
		case related && there.Version == ours.Version && p.stamp != nil && p.stamp.Values[name].Version == there.Version && !p.showed(from, name):
			ours = there // Two leaders made this version, one on each side of the rename, and only the target's was published.
		case behind && !lockedHere:
			ours = past(ours, there)
		default:
			switch p.ruling(dispute{name, record.SecretSide, there.Data, []record.Side{record.SecretSide, record.RecordSide}}) {
			case record.SecretSide:
				there.Revision, there.Synced = max(there.Revision, ours.Revision), nil
				ours = p.prefer(name, ours, past(there, ours))
			case record.RecordSide:
				ours = past(ours, there)
			default:
				open = append(open, name)
			}
		}
		next.Values[name] = ours
	}
	if len(open) == 0 {
		return nil
	}
	former := fmt.Sprintf("the former Secret %q", from.Secret)
	if p.formerInUse {
		former += fmt.Sprintf(", which is still declared by GeneratedSecret %q,", from.Holder)
	}
	return conflictf("Secret %q differs from %s in %s; undo the rename, or run %s to use the bytes of Secret %[1]q, or `--take record` to use those of the former one; the bytes that lose are set aside",
		p.Target.Name, former, quoted(open), p.resolveWith(record.SecretSide))
}

// showed reports whether the status, or the Secret that a former record is for, has seen the record's version of a value.
func (p *planner) showed(from *record.Record, name string) bool {
	version := from.Values[name].Version
	return p.status.Published.SecretName == from.Secret && p.reported(name).Version >= version || slices.ContainsFunc(p.Former, func(place Place) bool {
		m, _ := read(place)
		return place.Name == from.Secret && m.stamp != nil && m.stamp.Values[name].Version >= version
	})
}

// past returns the winner under a version above the loser's, so that no copy of the loser is taken for the newer one.
func past(winner, loser record.Entry) record.Entry {
	if winner.Version < loser.Version || winner.Version == loser.Version && winner.Spelling == loser.Spelling {
		winner.Version = loser.Version + 1
	}
	return winner
}

// RenameDone reports whether spec.renamedFrom needs no further look. A new
// object looks even so, in case the rename was reverted in the meantime.
func RenameDone(obj *v1alpha1.GeneratedSecret, target Place) bool {
	if obj.Spec.RenamedFrom == "" {
		return true
	}
	m, _ := read(target)
	done := m.stored != nil && m.stored.RenamedFrom == obj.Spec.RenamedFrom || m.stamp != nil && m.stamp.RenamedFrom == obj.Spec.RenamedFrom
	return done && len(obj.Status.Values) > 0
}
