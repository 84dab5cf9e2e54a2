package plan

import (
	"maps"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// health is what the provider says of a credential. The zero value is unknown.
type health int

const (
	working health = iota + 1
	dead
)

// verify asks the provider about a value's credential.
func (p *planner) verify(name string) {
	p.followEdits(name)
	entry := p.record.Values[name]
	expired := func(what string) {
		p.health[name] = dead
		p.trouble(problemf(v1alpha1.ExpiredReason, "%q: credential %s %s; raise rotation.revision above %d for a new one", name, entry.Credential.ID, what, entry.Revision))
	}
	if p.passed(entry.Credential.Expires) {
		expired("has expired")
		return
	}
	switch r := p.answer(Question{Verify, name}, *entry.Credential); {
	case r.Pending:
		p.outlook.unsettled = true
	case r.Problem != nil:
		p.trouble(problemf(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err == nil:
		p.health[name] = working
	case r.Err.Kind == backend.NotFound || r.Err.Kind == backend.Deleted:
		expired(r.Err.Message)
	default:
		p.trouble(problemf(v1alpha1.BackendNotReadyReason, "%q cannot be verified with %s: %s; Holdfast keeps trying", name, BackendOf(*entry.Credential), r.Err.Message))
	}
}

// followEdits applies the edits that need no new credential: a backend that has
// another name and the same address, and a setting that Verify keeps.
func (p *planner) followEdits(name string) {
	entry, request := p.record.Values[name], p.parts[name].Request
	c, was := *entry.Credential, BackendOf(*entry.Credential).String()
	if was != request.Backend.String() && Location(p.answer(Question{Locate, name}, p.wanted(name)).Location) == c.Location {
		rebind := func(c *record.Credential) { c.BackendKind, c.Backend = request.Backend.Kind, request.Backend.Name }
		rebind(&c)
		for i, debt := range p.record.Ledger {
			if BackendOf(debt.Credential).String() == was && debt.Location == c.Location {
				rebind(&p.record.Ledger[i].Credential)
			}
		}
	}
	if request.SameAccount(BackendOf(c), c.Parameters) {
		c.Parameters = request.Adjust(c.Parameters)
	}
	if c.Source == request.Source && BackendOf(c).String() == request.Backend.String() && maps.Equal(c.Parameters, request.Parameters) {
		entry.Recipe = request.Recipe()
	}
	entry.Credential = &c
	p.record.Values[name] = entry
}

// wanted describes the credential, or the value, that the spec asks a backend for.
func (p *planner) wanted(name string) record.Credential {
	request := p.parts[name].Request
	return record.Credential{
		Source: request.Source, BackendKind: request.Backend.Kind, Backend: request.Backend.Name, Parameters: request.Parameters, Home: p.Issuing.Home,
	}
}
