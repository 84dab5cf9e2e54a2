package plan

import (
	"cmp"

	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/report"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// conclude turns a draft that has every value into writes. A new value goes
// to its store first, but only once it is sure that it could be published.
func conclude(f Facts, p progress) progress {
	var toStore *replica.Write
	if !p.draft.Spec.Suspend {
		var needs stage.Needs
		p.draft, toStore, needs = replica.Push(p.draft, p.stores)
		p = p.with(p.draft, needs)
	}
	if mirror := p.needs.Problem(stage.NewValues); mirror != nil && len(p.draft.All(draft.Made)) > 0 {
		return p.fail(mirror)
	}
	pushed := p.draft
	p, rendered, problem := p.render(publish.Options{})
	switch {
	case problem != nil:
		return p.fail(problem)
	case toStore == nil:
		p, problem = p.publish(f, rendered)
		return p.unless(p.draft, problem)
	}
	// What a store is about to lose goes to the record first.
	first, unsaved := replica.BeforeWrite(pushed, *p.pulled, p.stores)
	if !unsaved && !p.draft.HasUnsavedAsides() {
		return p.do(WriteStore{*toStore})
	}
	_, next, problem := p.draft.WithRecordOf(first).Seal()
	if problem != nil {
		return p.fail(problem)
	}
	return p.do(Wait{Save: Save{f.Target, next}})
}

// rendered is the writes that a draft comes to.
type rendered struct {
	publish.Result
	// record is nil if the stored one is the same.
	record *record.Record
	frozen bool
}

// render seals the draft, since the stamp has the record's sequence, and decides the write of the Secret.
func (p progress) render(options publish.Options) (_ progress, r rendered, problem *unready.Problem) {
	d, content, needs := publish.Prepare(p.draft, options)
	p = p.with(d, needs)
	if needs.Stops(stage.Changes) {
		return p, r, needs.Problem(stage.Changes)
	}
	if p.draft, r.record, problem = d.Seal(); problem != nil {
		return p, r, problem
	}
	p.draft, r.Result, problem = publish.Secret(p.draft, content)
	r.frozen = len(options.Frozen) > 0
	return p, r, problem
}

// publish adds what follows once the Secret is up to date. None of that changes the sequence while there is a write, so that stays right.
func (p progress) publish(f Facts, r rendered) (progress, *unready.Problem) {
	d, rollout, needs := publish.RollOut(p.draft, r.record != nil || r.Write != nil, f.Answers)
	p = p.with(d, needs)
	e, mirror := d.Edit(), p.needs.Problem(stage.NewValues)
	if inUse := r.Write == nil && !d.Rolling() && len(d.All(draft.Disputed)) == 0 && !r.frozen; inUse {
		publish.StartGrace(e)
		credential.StartGrace(e, p.health)
	}
	if ruled, _ := d.Ruled(); r.Write == nil && mirror == nil && d.Mode == draft.Full && !ruled {
		e.CloseRulings()
	}
	credential.SetDeadlines(e)
	d, next, problem := e.Seal()
	p.draft = d
	if problem != nil {
		return p, problem
	}

	values, needs := report.Values(d, p.health)
	action := Publish{
		DryRun: next != nil && publish.SupersedesLastGood(d, r.Write != nil),
		Save:   Save{d.Target, next}, Secret: r.Write, Rollout: rollout, Status: &Status{r.Published, values},
	}
	var refusals []string
	if r.Write != nil {
		action.News, refusals = report.News(d, r.Write), report.RefusedRotations(d)
		action.UndoesEdit, action.CanWait = len(report.UndoneEdits(d, r.Write)) > 0, publish.CanWait(d)
	}
	if d.Mode == draft.Full && !p.needs.Awaits(stage.Readiness) { // Otherwise the status will not show that it has been said.
		refusals = append(refusals, report.WaitingEdits(d)...)
	}
	action.Refusals = prose.FirstFew(refusals, ". ")
	if problem := cmp.Or(p.needs.Problem(stage.Readiness), mirror); problem != nil || p.needs.Awaits(stage.Readiness) {
		return p.with(d, needs).do(withOutcome(action, problem)), nil
	}
	return p.with(d, needs).do(action), nil
}
