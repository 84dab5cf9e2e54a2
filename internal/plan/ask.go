package plan

import (
	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Ask lists facts that a decision turned out to need. They are costly, so they are not gathered in advance.
type Ask struct {
	// Jobs is answered in Facts.Outcomes.
	Jobs map[string]Job
	// Backends is answered in Facts.Answers.
	Backends map[Question]record.Credential
	// Workloads is answered in Facts.Workloads, with their marks for Secret.
	Workloads []v1alpha1.Workload
	Secret    string
}

// Empty reports whether nothing is asked.
func (a Ask) Empty() bool { return len(a.Jobs)+len(a.Backends)+len(a.Workloads) == 0 }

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

// answer returns the answer to a question, or asks it and returns Pending.
func (p *planner) answer(q Question, about record.Credential) Reading {
	if r, answered := p.Answers[q]; answered {
		return r
	}
	p.ask.Backends[q] = about
	return Reading{Pending: true}
}

// fresh returns a new value from the value's generator or plugin, or nil if there is none yet.
func (p *planner) fresh(name string) []byte {
	request := p.parts[name].Request
	if request == nil {
		return p.generate(name)
	}
	r := p.answer(Question{Generate, name}, p.wanted(name))
	switch {
	case r.Problem != nil:
		p.outlook.block(problemf(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err != nil:
		p.outlook.block(problemf(v1alpha1.BackendNotReadyReason, "%q: %s did not generate it: %s; Holdfast keeps trying", name, request.Backend, r.Err.Message))
	case r.Pending:
		p.outlook.pending = true
	}
	return r.Entry.Value
}
