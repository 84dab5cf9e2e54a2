package plan

import (
	"crypto/rand"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Job is a computation that is random or costly, and so is left to the caller.
type Job struct {
	// Slow is true if it can take more than milliseconds.
	Slow bool
	Run  func() Outcome
}

// Outcome is the result of a Job.
type Outcome struct {
	// Pending is true until a slow job has run. Jobs that follow from others take
	// several passes, so the caller must give the same Outcomes until a decision no longer waits.
	Pending bool

	Data    []byte
	Verdict derive.Verdict
	Err     error
}

// run returns the outcome of a job, or asks for it and returns Pending. worker is the Generator or Deriver.
func (p *planner) run(id string, worker any, run func() Outcome) Outcome {
	outcome, answered := p.Outcomes[id]
	if !answered {
		slow, mayBe := worker.(derive.Slow)
		p.ask.Jobs[id], outcome.Pending = Job{mayBe && slow.Slow(), run}, true
	}
	p.outlook.pending = p.outlook.pending || outcome.Pending
	return outcome
}

// nextID names the job that makes a value's next version, so that no outcome serves two of them.
func (p *planner) nextID(name, from string) string {
	return fmt.Sprintln("make", name, p.record.Values[name].Version, p.parts[name].Rotation.Revision, from)
}

// generate returns a new value from a Generator, or nil if there is none yet.
func (p *planner) generate(name string) []byte {
	generator := p.parts[name].Generator
	outcome := p.run(p.nextID(name, fmt.Sprintln(p.settings(name))), generator, func() (o Outcome) {
		o.Data, o.Err = generator.Generate(rand.Reader)
		return o
	})
	if outcome.Err != nil {
		p.outlook.block(problemf(meta.ReconciliationFailedReason, "%q could not be generated: %s; Holdfast keeps trying", name, outcome.Err))
		return nil
	}
	return outcome.Data
}
