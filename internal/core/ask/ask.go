// Package ask describes what the core needs from outside, and the answers.
//
// The core cannot draw a random number, call a backend or look at a workload. When a decision turns
// out to need that, the decision is a List. The caller adds the Answers to the facts and decides again.
package ask

import (
	"io"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// List has the facts that a decision turned out to need. They are costly, so they are not gathered in advance.
type List struct {
	Jobs map[string]Job
	// Backends has, for each question, the credential that it is about.
	Backends map[Question]record.Credential
	// Workloads are to be inspected, with their restart tokens for Secret.
	Workloads []v1alpha1.Workload
	Secret    string
}

// Empty reports whether nothing is asked.
func (l List) Empty() bool { return len(l.Jobs)+len(l.Backends)+len(l.Workloads) == 0 }

// Answers has those to earlier Lists.
type Answers struct {
	Jobs      map[string]Outcome
	Backends  map[Question]Reading
	Workloads map[v1alpha1.Workload]WorkloadState
}

// NoAnswers returns Answers that are ready to be added to.
func NoAnswers() Answers {
	return Answers{map[string]Outcome{}, map[Question]Reading{}, map[v1alpha1.Workload]WorkloadState{}}
}

// Job is a computation that is random or costly.
type Job struct {
	// Slow is true if it can take more than milliseconds.
	Slow bool
	Run  func(random io.Reader) Outcome
}

// Outcome is the result of a Job.
type Outcome struct {
	// Pending is true until a slow job has run. Jobs that follow from others take several
	// reconciles, so the caller must give the same outcomes until a decision no longer waits.
	Pending bool

	Data    []byte
	Verdict derive.Verdict
	Err     error
}

// Question is a call to a backend, about one value, that changes nothing that matters.
type Question struct {
	Call  Call
	Value string
}

// Call is a method of a backend.
type Call string

// The calls. The handle of Prepare and the value of Generate are the answer's Entry.Value.
const (
	Verify   Call = "verify"
	Prepare  Call = "prepare"
	Generate Call = "generate"
	// Locate makes no call. Its answer is only the Location.
	Locate Call = "locate"
)

// WorkloadState is how far a workload's rollout is.
type WorkloadState struct {
	// Token is the value of Holdfast's annotation in its pod template.
	Token string
	// Done is true once all its pods are of the current template and ready.
	Done bool
	// Obstacle, if set, says why it will not get there by itself.
	Obstacle string
}

// Missing is the Obstacle of a workload that does not exist. It may be a typo for one that does.
const Missing = "does not exist"
