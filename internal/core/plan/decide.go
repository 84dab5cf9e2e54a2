package plan

import (
	"cmp"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/report"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
)

// Decide returns what must happen next.
func Decide(f Facts) Decision {
	f.Target, f.Former = f.Target.Decoded(), f.Backups.Granted(f.Former)
	recovered, needsRecovery := recovery(f)
	if needsRecovery && !f.Object.Spec.Suspend {
		return recovered
	}
	p := run(f, progress{},
		open,         // Validate the spec, and merge the record, the Secret, the status and former places.
		followFormer, // Before a rename, catch up with the Secret that is being left.
		follow,       // Take what others have written to the Secret, what providers have issued, and what a restore has brought.
		survey,       // Read the stores and the inputs.
		pull,         // Take what is newer there.
		checkAbsent,  // Stop where a value that is missing may not be made.
		issue,        // Carry out orders, and verify and replace credentials.
		generate,     // Generate, rotate and derive.
		conclude,     // Write to a store or, once all stores agree, publish.
	)
	p = p.resolve().suspend().keepUp(f)
	if !p.needs.Ask.Empty() {
		return Decision{Action: Ask{p.needs.Ask}}
	}
	if needsRecovery { // The copy stays as it is, and the status does not name it.
		return p.decision()
	}
	return p.decision().backedUp(f)
}

// progress is how far a decision has got. Each step takes one and returns the next.
type progress struct {
	draft draft.Draft
	needs stage.Needs
	// action is nil until a step has decided.
	action Action

	// found is the draft with what the Secret adds to it, and nothing that was made or fetched.
	// pulled is the same, with what the stores and the inputs add. Each is nil until it is known.
	found, pulled *draft.Draft
	// collected is true if the action stores a credential that a provider has just issued.
	collected bool

	stores  replica.Stores
	fetched input.Fetched
	health  credential.Health
}

type step func(Facts, progress) progress

// run takes steps until one decides.
func run(f Facts, p progress, steps ...step) progress {
	for _, next := range steps {
		p = next(f, p)
		if p.action != nil {
			break
		}
	}
	return p
}

// with returns the progress after a stage.
func (p progress) with(d draft.Draft, needs stage.Needs) progress {
	p.draft, p.needs = d, p.needs.And(needs)
	return p
}

// unless returns the progress after a stage that can fail.
func (p progress) unless(d draft.Draft, problem *unready.Problem) progress {
	p.draft = d
	if problem != nil {
		return p.fail(problem)
	}
	return p
}

func (p progress) do(action Action) progress {
	p.action = action
	return p
}

// fail generates and publishes nothing, but still stores the bytes that were found. With nil, it waits.
func (p progress) fail(problem *unready.Problem) progress {
	return p.do(stop(problem, Save{p.draft.Target, p.draft.Rescue(p.found)}))
}

// holdStill changes no value, because an input or a store that has a say cannot be heard.
func (p progress) holdStill() progress {
	if problem := p.needs.Problem(stage.Changes); problem != nil {
		return p.fail(problem)
	}
	return p.do(Wait{})
}

// resolve puts the storing of new rulings in the place of an action that would carry them out.
func (p progress) resolve() progress {
	if p.draft.Resolution == (order.Resolution{}) || p.collected || !p.needs.Ask.Empty() {
		return p
	}
	if ruled, _ := p.draft.Ruled(); !ruled && p.found != nil {
		// The bytes go into the record that would be stored. The rulings belong to the reconcile as a whole.
		taken := p.draft.WithRecordOf(*p.found).TakeAsides()
		p.draft, p.found = taken.WithRecordOf(p.draft), &taken
	}
	switch ruled, unruled := p.draft.Ruled(); {
	case unruled != nil:
		return p.do(Fail{Problem: unruled})
	case p.needs.Awaits(stage.Changes): // A store may yet turn out to be in conflict too.
		return p.do(Wait{})
	case !ruled:
		return p
	}
	p.needs.Issue = nil
	next, problem := p.draft.Findings(p.found), p.soFar().Problem()
	if next == nil && problem != nil { // There is no record yet that could keep a part of the answer.
		return p.do(Fail{Problem: unready.Because(problem.Reason, "%s; this conflict is settled for all its keys at once, without --value", problem.Message)})
	}
	return p.do(Wait{Save: Save{p.draft.Target, next}})
}

// suspend takes away whatever a suspended object would write or wait for.
func (p progress) suspend() progress {
	d := p.soFar()
	if !p.draft.Spec.Suspend || !d.Writes() && p.needs.Ask.Empty() && (!d.Waits() || p.waitsForFlux()) {
		return p
	}
	p.needs.Ask = ask.List{}
	return p.do(Fail{Problem: cmp.Or(d.Problem(), unready.Because(meta.SuspendedReason,
		"Secret %q or its record is out of date and the object is suspended; unset spec.suspend", p.draft.Target.Name))})
}

func (p progress) soFar() Decision { return Decision{Action: p.action} }

func (p progress) waitsForFlux() bool {
	wait, waits := p.action.(Wait)
	return waits && wait.For == Flux
}

// decision reports Expired before any other reason, if the Secret is left with something that has ended.
func (p progress) decision() Decision {
	var inUse report.Expiry
	if p.draft.Live != nil {
		var needs stage.Needs
		inUse, needs = report.ExpiryInUse(p.draft)
		p.needs = p.needs.And(needs)
	}
	left := inUse
	if _, publishes := p.action.(Publish); publishes {
		var needs stage.Needs
		left, needs = report.ExpiryInDraft(p.draft)
		p.needs = p.needs.And(needs)
	}
	if d := p.soFar(); left.Text != "" && !d.Waits() {
		p.action = withOutcome(p.action, left.Before(d.Problem()))
	}
	return Decision{Action: p.action, Issue: p.needs.Issue, WakeAt: p.needs.WakeAt, expired: inUse}
}
