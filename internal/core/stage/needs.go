// Package stage defines what a stage of a decision returns beside its draft.
package stage

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Scope is what a Hold stops.
type Scope int

const (
	// Changes stops every change of a value, as when an input or a deciding store cannot be read.
	Changes Scope = iota + 1
	// NewValues stops values from being made. A mirror that cannot be read may have the only copy of the real one.
	NewValues
	// Readiness stops no write, and only keeps the object from being Ready.
	Readiness
)

// Hold is something that stands in the way.
type Hold struct {
	Stops Scope
	// Problem is nil if an answer is merely awaited.
	Problem *unready.Problem
}

// Needs is what a stage found to be missing or due. The zero value needs nothing.
type Needs struct {
	Holds []Hold
	Ask   ask.List
	// Issue lists attempts for which the provider is to be called, unless it has been.
	Issue []record.LedgerEntry
	// WakeAt is when the clock next calls for a decision, or zero.
	WakeAt time.Time
}

// Problem returns the first one that stops a scope, or nil.
func (n Needs) Problem(stops Scope) *unready.Problem {
	for _, hold := range n.Holds {
		if hold.Stops == stops && hold.Problem != nil {
			return hold.Problem
		}
	}
	return nil
}

// Awaits reports whether a scope waits for an answer.
func (n Needs) Awaits(stops Scope) bool { return slices.Contains(n.Holds, Hold{Stops: stops}) }

// Stops reports whether anything holds a scope up.
func (n Needs) Stops(scope Scope) bool { return n.Awaits(scope) || n.Problem(scope) != nil }

// And returns the needs of two stages together.
func (n Needs) And(next Needs) Needs {
	n.Holds, n.Issue, n.WakeAt = slices.Concat(n.Holds, next.Holds), slices.Concat(n.Issue, next.Issue), when.Earliest(n.WakeAt, next.WakeAt)
	if !next.Ask.Empty() {
		n.Ask = ask.List{
			Jobs: dict.Overlay(n.Ask.Jobs, next.Ask.Jobs), Backends: dict.Overlay(n.Ask.Backends, next.Ask.Backends),
			Workloads: slices.Concat(n.Ask.Workloads, next.Ask.Workloads), Secret: cmp.Or(next.Ask.Secret, n.Ask.Secret),
		}
	}
	return n
}

// Stop adds a problem, unless it is nil.
func (n *Needs) Stop(scope Scope, problem *unready.Problem) {
	if problem != nil {
		n.Holds = append(n.Holds, Hold{scope, problem})
	}
}

// Await has a scope wait for an answer.
func (n *Needs) Await(scope Scope) {
	if !n.Awaits(scope) {
		n.Holds = append(n.Holds, Hold{Stops: scope})
	}
}

// Wake asks for another decision at a time, if that is still to come.
func (n *Needs) Wake(at, now time.Time) {
	if at.After(now) {
		n.WakeAt = when.Earliest(n.WakeAt, at)
	}
}

// Run returns the outcome of a job, or asks for it and returns Pending. No value changes until it is there.
func (n *Needs) Run(answers ask.Answers, id string, job ask.Job) ask.Outcome {
	outcome, answered := answers.Jobs[id]
	if !answered {
		if n.Ask.Jobs == nil {
			n.Ask.Jobs = map[string]ask.Job{}
		}
		n.Ask.Jobs[id], outcome.Pending = job, true
	}
	if outcome.Pending {
		n.Await(Changes)
	}
	return outcome
}

// Call returns a backend's answer, or asks for it and returns Pending.
func (n *Needs) Call(answers ask.Answers, question ask.Question, about record.Credential) ask.Reading {
	if reading, answered := answers.Backends[question]; answered {
		return reading
	}
	if n.Ask.Backends == nil {
		n.Ask.Backends = map[ask.Question]record.Credential{}
	}
	n.Ask.Backends[question] = about
	return ask.Reading{Pending: true}
}
