package gather

import (
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// Answerer supplies the facts that are too costly to gather before the planner asks for them.
type Answerer struct {
	// Job returns the outcome of a slow computation, or that there is none yet.
	Job func(id string, job plan.Job) plan.Outcome
	// Backend returns what an issuer or a plugin says about a value.
	Backend func(question plan.Question, about record.Credential) plan.Reading
	// Workload returns the state of a workload that a Secret restarts.
	Workload func(secret string, workload v1alpha1.Workload) (plan.WorkloadState, error)
}

// Decide runs the planner until it has nothing more to ask. The outcomes of jobs are added to facts.Outcomes, which must not be nil.
func Decide(facts plan.Facts, answer Answerer) (d plan.Decision, err error) {
	facts.Answers, facts.Workloads = map[plan.Question]plan.Reading{}, map[v1alpha1.Workload]plan.WorkloadState{}
	for d = plan.Decide(facts); !d.Ask.Empty(); d = plan.Decide(facts) {
		for id, job := range d.Ask.Jobs {
			facts.Outcomes[id] = answer.Job(id, job)
		}
		for question, about := range d.Ask.Backends {
			facts.Answers[question] = answer.Backend(question, about)
		}
		for _, workload := range d.Ask.Workloads {
			if facts.Workloads[workload], err = answer.Workload(d.Ask.Secret, workload); err != nil {
				return d, fmt.Errorf("reading %s: %w", workload, err)
			}
		}
	}
	return d, nil
}
