package plan

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// fail generates and publishes nothing, but still stores the bytes that were
// found, because their only other copy may be about to be deleted.
func (p *planner) fail(problem *Problem) Decision {
	d := Decision{Problem: problem}
	// A restore skips a record that exists, so one with holes would stand in the way of the backup that fills them.
	if p.stored == nil && (p.found == nil || len(p.holes(p.found)) > 0) {
		return d
	}
	if p.unsavedAsides() || p.found != nil && !p.foreign && p.hasNewBytes(p.found) {
		d.Record = p.findings()
	}
	return d
}

// hasNewBytes reports whether r has a value that no stored record does, here or in the place that it is carried over from.
func (p *planner) hasNewBytes(r *record.Record) bool {
	stored := []*record.Record{p.stored}
	if i := slices.IndexFunc(p.Former, func(place Place) bool { return place.Name == p.movedFrom }); i >= 0 {
		stored = append(stored, p.Former[i].Decoded().copies.stored)
	}
	return slices.ContainsFunc(sortedKeys(r.Values), func(name string) bool {
		return !r.Values[name].Lost() && !slices.ContainsFunc(stored, func(s *record.Record) bool {
			return s != nil && bytes.Equal(s.Values[name].Data, r.Values[name].Data)
		})
	})
}

// findings returns the record to store in a pass that publishes nothing, or nil. While it is
// open which history the values belong to, that is the stored one with what has been set aside.
func (p *planner) findings() *record.Record {
	if p.found != nil && (!p.foreign || p.ruled || p.carried != nil) {
		next, _ := p.seal(p.found) // A record that is too large is reported once the pass gets that far.
		return next
	}
	if p.stored == nil {
		return nil
	}
	next := p.stored.Clone()
	if next.SetAside = slices.Clone(p.asides); p.ruled {
		next.Resolved, next.Sequence = digest(p.Object.Annotations[v1alpha1.OrderAnnotation]), next.Sequence+1
	}
	dateRulings(next)
	return next
}

// seal returns r, complete and with its sequence, if it differs from the stored record. Every record that a pass stores comes through here.
func (p *planner) seal(r *record.Record) (*record.Record, *Problem) {
	if problem := p.checkLocks(r); problem != nil {
		return nil, problem
	}
	if r.SetAside = slices.Clone(p.asides); p.ruled {
		r.Resolved = digest(p.Object.Annotations[v1alpha1.OrderAnnotation])
	}
	if _, kept := r.Values[p.forgotten]; p.forgotten != "" && !kept {
		r.SetAside = slices.DeleteFunc(r.SetAside, func(a record.Aside) bool { return a.Key == p.forgotten })
	}
	if p.spec.Suspend && p.stored != nil { // These can wait, and do not make the Secret out of date.
		r.Spec, r.PublishedFor, r.Labels, r.Beside = p.stored.Spec, p.stored.PublishedFor, p.stored.Labels, p.stored.Beside
	}
	p.balance(r)
	if r.Sequence = p.base; p.unchanged(r) {
		return nil, nil // The usual case, without the work below.
	}
	if !p.shed {
		p.conserve(r)
	}
	if p.stored == nil || !bytes.Equal(r.Sequenced().Encode(), p.stored.Sequenced().Encode()) {
		r.Sequence, r.Namespace = r.Sequence+1, p.Object.Namespace
	}
	dateRulings(r)
	if problem := p.fit(r); problem != nil || p.stored != nil && bytes.Equal(r.Encode(), p.stored.Encode()) && p.labelled(r) {
		return nil, problem
	}
	return r, nil
}

func (p *planner) unchanged(r *record.Record) bool {
	return p.stored != nil && bytes.Equal(r.Encode(), p.Target.Record.Data[record.Key]) && p.labelled(r)
}

func (p *planner) labelled(r *record.Record) bool {
	return p.spec.Suspend || includes(p.Target.Record.Labels, r.Labels)
}

func dateRulings(r *record.Record) {
	for i, a := range r.SetAside {
		if a.Ruling != "" {
			r.SetAside[i].RuledAt = cmp.Or(a.RuledAt, r.Sequence)
		}
	}
}

// fit makes room in a record that is too large. A current value matters more than a previous one, and that more than the spec.
func (p *planner) fit(r *record.Record) *Problem {
	fits := func() bool { return len(r.Encode()) <= corev1.MaxSecretSize }
	if fits() {
		return nil
	}
	r.Spec = nil
	for _, name := range slices.SortedStableFunc(slices.Values(sortedKeys(r.Values)), func(a, b string) int { return len(r.Values[b].Previous) - len(r.Values[a].Previous) }) {
		entry := r.Values[name]
		if len(entry.Previous) == 0 || fits() {
			break
		}
		entry.Previous, entry.PreviousSpelling = nil, ""
		r.Values[name], p.asides, p.shed = entry, slices.Clone(r.SetAside), true
	}
	if fits() {
		return nil
	}
	return invalidf("spec.values: with its undeclared values and what is set aside, the record would take %d bytes, over a Secret's limit of 1 MiB; declare fewer or shorter values", len(r.Encode()))
}
