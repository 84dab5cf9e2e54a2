package gather

import (
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Answerer supplies the facts that are too costly to gather before the planner asks for them.
type Answerer struct {
	// Job returns the outcome of a slow computation, or that there is none yet.
	Job func(id string, job ask.Job) ask.Outcome
	// Backend returns what an issuer or a plugin says about a value.
	Backend func(question ask.Question, about record.Credential) ask.Reading
	// Workload returns the state of a workload that a Secret restarts.
	Workload func(secret string, workload v1alpha1.Workload) (ask.WorkloadState, error)
}

// Decide runs the planner until it has nothing more to ask. The outcomes of jobs are added to facts.Answers.Jobs, which must not be nil.
func Decide(facts plan.Facts, answer Answerer) (d plan.Decision, err error) {
	answers := &facts.Answers
	answers.Backends, answers.Workloads = map[ask.Question]ask.Reading{}, map[v1alpha1.Workload]ask.WorkloadState{}
	for {
		d = plan.Decide(facts)
		asked, asks := d.Action.(plan.Ask)
		if !asks {
			return d, nil
		}
		for id, job := range asked.Jobs {
			answers.Jobs[id] = answer.Job(id, job)
		}
		for question, about := range asked.Backends {
			answers.Backends[question] = answer.Backend(question, about)
		}
		for _, workload := range asked.Workloads {
			if answers.Workloads[workload], err = answer.Workload(asked.Secret, workload); err != nil {
				return d, fmt.Errorf("reading %s: %w", workload, err)
			}
		}
	}
}
