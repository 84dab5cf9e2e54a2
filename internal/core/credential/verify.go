package credential

import (
	"maps"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Health has what providers say of the values' current credentials. One that is missing has not been heard of.
type Health map[string]condition

type condition int

const (
	working condition = iota + 1
	dead
)

// AwaitsTurn reports whether a value's next credential needs the place of one that is still
// in its grace period. If the current one is dead, it can have that one's place.
func (h Health) AwaitsTurn(d draft.Draft, name string) bool {
	return d.Spec.IsIssued(name) && d.Spec.Parts[name].Request.TakesTurns && h[name] != dead && inLedger(d, name, record.Retired) != nil
}

// verify asks the provider about a value's credential. If that is dead, it says how it ended.
func (m *maintainer) verify(name string) (ended string) {
	m.followEdits(name)
	c := *m.Entry(name).Credential
	m.needs.Wake(c.Expires, m.Now)
	if when.Passed(c.Expires, m.Now) {
		m.health[name] = dead
		return "has expired"
	}
	switch r := m.needs.Call(m.answers, ask.Question{Call: ask.Verify, Value: name}, c); {
	case r.Pending:
		m.needs.Await(stage.Readiness)
	case r.Problem != nil:
		m.needs.Stop(stage.Readiness, unready.Because(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err == nil:
		m.health[name] = working
	case r.Err.Kind == backend.NotFound || r.Err.Kind == backend.Deleted:
		m.health[name] = dead
		return r.Err.Message
	default:
		m.needs.Stop(stage.Readiness, unready.Because(v1alpha1.BackendNotReadyReason, "%q cannot be verified with %s: %s; Holdfast keeps trying", name, BackendOf(c), r.Err.Message))
	}
	return ""
}

// followEdits applies the edits that need no new credential: a backend that
// has another name and the same address, and a setting that Verify keeps.
func (m *maintainer) followEdits(name string) {
	entry, request := m.Entry(name), m.Spec.Parts[name].Request
	c := *entry.Credential
	if BackendOf(c).String() != request.Backend.String() {
		located := m.needs.Call(m.answers, ask.Question{Call: ask.Locate, Value: name}, m.Spec.Wanted(name, m.Home))
		if Location(located.Location) == c.Location {
			c = m.rebind(c, request.Backend)
		}
	}
	if request.SameAccount(BackendOf(c), c.Parameters) {
		c.Parameters = request.Adjust(c.Parameters)
	}
	if c.Source == request.Source && BackendOf(c).String() == request.Backend.String() && maps.Equal(c.Parameters, request.Parameters) {
		entry.Recipe = request.Recipe()
	}
	entry.Credential = &c
	m.Amend(name, entry)
}

// rebind returns a credential under its backend's new name, and gives that name to those in the ledger from the same backend.
func (m *maintainer) rebind(c record.Credential, to v1alpha1.BackendRef) record.Credential {
	m.Update(func(r *record.Record) {
		for i, listed := range r.Ledger {
			if BackendOf(listed.Credential).String() == BackendOf(c).String() && listed.Location == c.Location {
				r.Ledger[i].BackendKind, r.Ledger[i].Backend = to.Kind, to.Name
			}
		}
	})
	c.BackendKind, c.Backend = to.Kind, to.Name
	return c
}
