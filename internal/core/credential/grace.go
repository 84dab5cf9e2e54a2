package credential

import (
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
)

// StartGrace starts the grace periods of replaced credentials, once the Secret's data is in use.
// A successor that is not known to work relieves none of them.
func StartGrace(e *draft.Editor, health Health) {
	for _, listed := range e.Record().Ledger {
		if !e.Spec.IsIssued(listed.Value) || health[listed.Value] == working {
			e.Transition(listed.ID, ledger.Event{Kind: ledger.RolledOut, At: e.Now.UTC()})
		}
	}
}

// SetDeadlines follows edits of a grace period that is under way. A value that is no longer declared keeps the deadline that it had.
func SetDeadlines(e *draft.Editor) {
	for _, listed := range e.Record().Ledger {
		if e.Spec.HasValue(listed.Value) || listed.RevokeAt.IsZero() {
			e.Transition(listed.ID, ledger.Event{Kind: ledger.Scheduled, RevokeAt: e.GraceEnd(listed.Value, listed.GraceFrom)})
		}
	}
}
