package plan

import (
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/report"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Decision is what to do next: one Action, and what goes with any of them.
type Decision struct {
	Action Action
	// Issue lists attempts for which the provider is to be called, unless it has been.
	Issue []record.LedgerEntry
	// WakeAt is when the clock next calls for a decision, or zero.
	WakeAt time.Time
	Backup Backup

	// expired is what in the Secret has ended before the writes, if anything.
	expired report.Expiry
}

// Action is Ask, WriteStore, Wait, Fail or Publish.
type Action interface{ isAction() }

// Ask has the answers added to the Facts, and the decision made again.
type Ask struct{ ask.List }

// WriteStore changes the entry of a store, and nothing else. Decide again once its outcome is known.
type WriteStore struct{ replica.Write }

// Wait leaves the status as it is, because there is nothing to report yet.
type Wait struct {
	For  Cause
	Save Save
	// News describes the write, if people should hear of it.
	News string
}

// Cause is what an object is waiting for.
type Cause int

const (
	// Backend means that a call, or a slow job, is under way. Its end wakes the object.
	Backend Cause = iota
	// Flux means that Flux is about to create the Secret, or to write its inventory. Decide again shortly.
	Flux
)

// Fail reports why the object is not Ready, and leaves the Secret alone.
type Fail struct {
	Problem *unready.Problem
	Save    Save
}

// Save is a record to be stored in a place. The zero value stores nothing.
type Save struct {
	Place  history.Place
	Record *record.Record
}

// Publish brings a Secret in line with its record, in the order of its fields. Each write may be unnecessary.
type Publish struct {
	// DryRun is true if the writes are the first for an edited spec, and are to be tried in a dry run. If a policy
	// refuses them, decide again with the Denial: once the record is stored, it has lost the last good spec.
	DryRun bool
	// Save has the place of all the writes. That is the last good Secret's, and not the target, while a rename is held up.
	Save    Save
	Secret  *publish.SecretWrite
	Rollout *publish.Rollout

	// Status is nil if what the status says of the Secret and its values is to stay as it is.
	Status *Status
	// Hold is nil if the object is Ready. With no problem in it, the whole status waits for an answer.
	Hold *stage.Hold
	// News describes the writes, and Refusals the rotations and edits that they decline.
	News, Refusals string
	// UndoesEdit is true if they undo an edit of a value, which makes the News a warning.
	UndoesEdit bool
	// CanWait is true if the write of the Secret is no repair or renewal, and has bytes that are nowhere else yet.
	CanWait bool
}

// Status is what an object's status says of its Secret. It lacks the UID of one that is yet to be created.
type Status struct {
	Published v1alpha1.Published
	Values    []v1alpha1.ValueStatus
}

func (Ask) isAction()        {}
func (WriteStore) isAction() {}
func (Wait) isAction()       {}
func (Fail) isAction()       {}
func (Publish) isAction()    {}

// Save returns the record to store, if any.
func (d Decision) Save() Save {
	switch action := d.Action.(type) {
	case Wait:
		return action.Save
	case Fail:
		return action.Save
	case Publish:
		return action.Save
	}
	return Save{}
}

// Writes reports whether the decision changes a store, a record, the Secret or a workload.
func (d Decision) Writes() bool {
	switch action := d.Action.(type) {
	case WriteStore:
		return true
	case Publish:
		return action.Save.Record != nil || action.Secret != nil || action.Rollout != nil && action.Rollout.Restart != nil
	}
	return d.Save().Record != nil
}

// Waits reports whether there is no status to report yet.
func (d Decision) Waits() bool {
	switch action := d.Action.(type) {
	case Fail:
		return false
	case Publish:
		return action.Hold != nil && action.Hold.Problem == nil
	}
	return true
}

// Problem returns why the object is not Ready, or nil if it is Ready or waits.
func (d Decision) Problem() *unready.Problem {
	switch action := d.Action.(type) {
	case Fail:
		return action.Problem
	case Publish:
		if action.Hold != nil {
			return action.Hold.Problem
		}
	}
	return nil
}

// Failing returns the decision to report if this one's writes fail.
func (d Decision) Failing(problem *unready.Problem) Decision {
	return Decision{Action: Fail{Problem: d.expired.Before(problem)}, Backup: Backup{Problem: d.Backup.Problem}}
}

// stop returns Fail for a problem, and Wait for nil.
func stop(problem *unready.Problem, save Save) Action {
	if problem == nil {
		return Wait{Save: save}
	}
	return Fail{problem, save}
}

// withOutcome returns an action that reports a problem in place of its own outcome or, for nil, waits. Its writes stay.
func withOutcome(action Action, problem *unready.Problem) Action {
	if publication, ok := action.(Publish); ok {
		publication.Hold = &stage.Hold{Stops: stage.Readiness, Problem: problem}
		return publication
	}
	return stop(problem, Decision{Action: action}.Save())
}
