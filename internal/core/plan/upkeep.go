package plan

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/report"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A commit adds a value whose input is missing, and nobody notices for a month. Pods still run with the Secret
// from before, and its certificate comes due. So whenever the present spec cannot be published, a second draft
// looks after the last good Secret, from the spec that the record kept. It repairs that Secret and renews what
// would expire. It generates and rotates nothing, and writes to no store.

// keepUp adds that upkeep to an action that writes nothing. The progress is then the second draft's.
func (p progress) keepUp(f Facts) progress {
	failed := p.soFar()
	if _, publishes := p.action.(Publish); publishes || failed.Writes() || !p.needs.Ask.Empty() || p.waitsForFlux() {
		return p
	}
	mode := draft.Repair
	if failed.Problem() != nil && !p.draft.Spec.Suspend {
		mode = draft.Renew
	}
	last, found := openLastGood(f, p.draft, mode)
	if !found {
		return p
	}
	u := progress{draft: last.Draft, needs: stage.Needs{Issue: p.needs.Issue, WakeAt: p.needs.WakeAt}}
	if p.draft.Spec.Suspend || last.Foreign || !last.isSure(f) {
		return u.do(p.action)
	}
	switch u = u.lookAfter(f, last); {
	case u.needs.Awaits(stage.Changes):
		return u.do(Wait{})
	case u.action == nil:
		return u.do(p.action)
	}
	return u.do(u.underProblem(failed.Problem()))
}

// lookAfter decides the upkeep. It leaves the action nil if there is none to be had.
func (p progress) lookAfter(f Facts, last lastGood) progress {
	d, _ := value.Follow(withdrawConsent(p.draft, f.Object.Spec.ShareWith)) // The keys in conflict stay as they are.
	p.draft, p.collected = credential.Collect(d, f.Issuing.Results)
	if p.collected {
		if _, next, problem := p.draft.Seal(); problem == nil {
			return p.do(Wait{Save: Save{d.Target, next}})
		}
		return p
	}
	frozen, whole := publish.Freeze(d)
	if f.leavesToFlux(d) || !whole {
		return p
	}
	if d.Mode == draft.Renew {
		p, whole = p.renew(f)
	}
	// Without a reason, no record is written that would stand in the way of a backup. See draft.Rescue.
	d = p.draft
	inTheWay := d.Stored == nil && len(d.Holes()) > 0 && len(d.All(draft.Made))+len(d.Record().Ledger) == 0
	if inTheWay || !whole || !p.needs.Ask.Empty() || p.needs.Awaits(stage.Changes) {
		return p
	}
	content, problem := publish.Render(d, frozen)
	if problem != nil {
		return p
	}
	p.draft = publish.GiveWay(d, content)
	p, rendered, problem := p.render(publish.Options{Frozen: frozen, KeepSpec: last.fromRecord()})
	if problem != nil {
		return p
	}
	p, _ = p.publish(f, rendered) // With a problem, there is no action.
	if d.Mode == draft.Repair && (d.Stored == nil || p.draft.Record().Digest != d.Stored.Digest) {
		return p.do(nil) // It would be more than putting the Secret back.
	}
	return p
}

// withdrawConsent takes out of the record's spec the consent to a move that the present one no longer gives. Once the object is pruned, that spec is all there is.
func withdrawConsent(d draft.Draft, present *v1alpha1.ShareWith) draft.Draft {
	last, _ := d.Record().LastSpec()
	narrowed, withdrawn := history.Narrowed(last.ShareWith, present)
	if !withdrawn {
		return d
	}
	e := d.Edit()
	last.ShareWith = narrowed
	e.Update(func(r *record.Record) { r.Spec, _ = json.Marshal(last) }) // It was decoded from JSON.
	return e.Draft
}

// renew replaces what would expire. What is asked of an issuer comes from the present spec alone.
func (p progress) renew(f Facts) (_ progress, whole bool) {
	present := f.Object.Spec.Values
	p = p.with(input.FollowExpiring(p.draft, f.Neighbours, f.FromStore, present))
	d := p.draft
	p = p.maintain(f, d.Spec.Where(func(name string) bool {
		return d.Spec.IsIssued(name) && f.Catalogue.Issued(present[name]) && !d.Entry(name).Lost()
	}))
	d, needs, whole := value.Derive(p.draft, value.Materials{Neighbours: f.Neighbours, Answers: f.Answers})
	return p.with(d, needs), whole
}

// underProblem returns the upkeep's action with the present spec's problem, or with nil its waiting, as the outcome.
func (p progress) underProblem(problem *unready.Problem) Action {
	if own := p.soFar().Problem(); own != nil && own.Reason == v1alpha1.ExpiredReason {
		problem = report.Expiry{Text: own.Message}.Before(problem) // Only Renew finds that, so there is a problem.
	}
	action := withOutcome(p.action, problem)
	publication, publishes := action.(Publish)
	if !publishes {
		return action
	}
	// The status is the witness of what was published, so it follows the Secret, but it does not begin with a spec that failed.
	status := p.draft.Status
	same := publication.Secret == nil && publication.Rollout == nil && !p.draft.RolloutReported() && equality.Semantic.DeepEqual(publication.Status.Published, status.Published)
	if same || len(status.Values) == 0 || len(publication.Status.Values) == 0 {
		publication.Status = nil
	}
	return publication
}

// followFormer stores what only the Secret that the object is leaving has, such as a program's last write, so that the values which move are the latest.
func followFormer(f Facts, p progress) progress {
	d := p.draft
	if d.Carried == nil || d.Spec.Suspend || !d.Spec.Any(d.Spec.IsExisting) && len(d.Holes()) == 0 {
		return p
	}
	last, found := openLastGood(f, d, draft.Renew)
	if !found || last.Target.Name != d.Carried.Secret || last.Stored == nil || last.Foreign {
		return p
	}
	if followed, _ := value.Follow(last.Draft); followed.HasNewBytes() { // The keys in conflict stay as they are.
		if _, next, _ := followed.Seal(); next != nil {
			return p.do(Wait{Save: Save{last.Target, next}})
		}
	}
	return p
}
