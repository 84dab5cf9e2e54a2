package plan

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A store does not decide a derived value as it does a generated one: clusters
// at different commits need different certificates, and would overwrite each
// other for ever. It offers its copy, which a cluster takes if that suits it.
// A cluster writes over an offer only with a value that it has just had to make.

// offers reports whether the store holds a copy of a derived value that may be ahead of the record's.
func (p *planner) offers(s *storeView, name string) bool {
	here := p.record.Values[name]
	there, held := s.held[name]
	if !held || bytes.Equal(here.Data, there.Data) {
		return false
	}
	last, synced := s.lastInStep(here, there)
	// This cluster has renewed it since, while the store was out of reach or the spec was failing.
	if synced && !here.Lost() && here.Version > last.Version && there.Mark != nil && there.Mark.Time.Before(here.CreatedAt) && there.Mark.Revision <= here.Revision {
		return false
	}
	return here.Lost() || !synced || there.Mark == nil && s.Entry.Time.After(last.At) ||
		there.Mark != nil && there.Mark.Time.After(last.Made) && there.Mark.Revision >= here.Revision
}

// overwrites reports whether a derived value is to replace what a store has.
func (p *planner) overwrites(s *storeView, name string) bool {
	first := p.firstStore(name)
	if s == first {
		return p.made[name] || !p.offers(s, name)
	}
	// A mirror follows the first store, in whose marks time only rises.
	there, held := s.held[name]
	return bytes.Equal(first.held[name].Data, p.record.Values[name].Data) &&
		(!held || !p.offers(s, name) || there.Mark != nil && there.Mark.Time.Before(p.madeAt(name)))
}

// firstStore returns the store that decides a value, or nil.
func (p *planner) firstStore(name string) *storeView {
	if i := slices.IndexFunc(p.stores, func(s *storeView) bool { return slices.Contains(s.decides, name) }); i >= 0 {
		return p.stores[i]
	}
	return nil
}

// takeOffer takes the copy in a value's first store if it suits. It reports whether that question is settled.
func (p *planner) takeOffer(d derivation) bool {
	s := p.firstStore(d.Name)
	if s == nil || !p.offers(s, d.Name) || p.setter(d.Name) != "" {
		return true
	}
	here, there := p.record.Values[d.Name], s.held[d.Name]
	if _, synced := s.lastInStep(here, there); here.Verbatim && !here.Lost() && !synced {
		return true // Adoption changes no key.
	} else if p.locked(d.Name) && !d.Companion && !here.Lost() && (!synced || there.Mark == nil || !there.Mark.Generated) {
		return true // It is no other cluster's rotation.
	}
	outcome := p.check(d, there.Data)
	verdict, adopted := outcome.Verdict, there.Mark == nil || !there.Mark.Generated
	switch {
	case outcome.Pending:
		return false
	case verdict.Matches && (verdict.Differs == "" || adopted && here.Lost()):
		p.mayChange[d.Name] = true
		p.accept(d, s.inStep(p.follow(d, here, p.take(s, d.Name, here, there)), there), verdict)
	case there.Mark == nil && here.Lost() && p.ruling(dispute{d.Name, record.StoreSide, there.Data, []record.Side{record.RecordSide}}) == "":
		p.outlook.block(storeConflictf("%q in %s does not belong to %s; declare it as existing, or run %s to make a new one and keep those bytes",
			d.Name, s.title, d.describeInputs(), p.resolveWith(record.RecordSide, d.Name)))
		return false
	}
	return true
}
