package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// planner carries one decision through its steps.
type planner struct {
	Facts
	spec    *v1alpha1.GeneratedSecretSpec
	status  *v1alpha1.GeneratedSecretStatus
	parts   map[string]spec.Part // The keys that spec.values gives.
	names   []string             // Their names, sorted.
	derived []string             // Those of them that are derived, each after its inputs.

	memory                     // What Target knows. Its record becomes the one to store.
	live        *liveSecret    // The target Secret.
	carried     *record.Record // The record whose values are being carried over.
	movedFrom   string         // Its Secret.
	formerInUse bool           // Another object still declares that Secret.
	tookOver    bool           // The target is what spec.renamedFrom held.
	renameUnmet bool           // The object is new, and spec.renamedFrom names nothing.

	stores  []*storeView
	fetched map[string][]byte // The fromStore and fromSecret values.
	outlook outlook

	base      int64                   // The sequence that the record starts from.
	recalled  map[string]record.Entry // The values as the record and the Secret have them.
	starting  map[string]record.Entry // The same, with what the status and former places add. It is nil until they are known.
	found     *record.Record          // The record with what the Secret adds to it, and nothing that is made or fetched.
	pulled    *record.Record          // The same, with what the stores and sources add.
	made      map[string]bool         // The values that are new in this pass.
	awaited   map[string]bool         // Those whose next version is not ready.
	health    map[string]health       // Of the issued values.
	content   content
	published bool // The decision leaves the Secret with that content.

	asides     []record.Aside
	shed       bool // Previous values were dropped to make room, which must not set them aside.
	resolution Resolution
	ruled      bool            // The resolution has settled something.
	unruled    *Problem        // Why it cannot be carried out.
	forgotten  string          // The value that an order has dropped.
	mayChange  map[string]bool // The values that a lock does not hold in this pass.
	disputed   map[string]bool // The keys that stay in the Secret as someone else wrote them.
	overruled  map[string]bool // The keys that are written though someone else sets them.

	// upkeep is set if the planner looks after the last good Secret, in place of the present spec.
	upkeep *upkeep

	ask     Ask
	toIssue []record.Debt
	wakeAt  time.Time
}

func newPlanner(f Facts) *planner {
	f.Target = f.Target.Decoded()
	return &planner{
		Facts: f, spec: &f.Object.Spec, status: &f.Object.Status, resolution: resolutionOf(f.Object, f.Target),
		fetched: map[string][]byte{}, made: map[string]bool{}, awaited: map[string]bool{}, health: map[string]health{},
		mayChange: map[string]bool{}, disputed: map[string]bool{}, overruled: map[string]bool{},
		ask: Ask{Jobs: map[string]Job{}, Backends: map[Question]record.Credential{}},
	}
}

// Validate returns what is wrong with an object's spec by itself, or nil.
func Validate(obj *v1alpha1.GeneratedSecret) *Problem {
	return newPlanner(Facts{Object: obj, Target: Place{Name: obj.SecretName()}}).validate()
}

// Decide returns what must happen next.
func Decide(f Facts) Decision {
	p := newPlanner(f)
	d := p.takeUpResolution(p.decide())
	if p.spec.Suspend && (d.Writes() || !p.ask.Empty() || d.Wait == ForBackend) {
		d = Decision{Problem: cmp.Or(d.Problem, problemf(meta.SuspendedReason,
			"Secret %q or its record is out of date and the object is suspended; unset spec.suspend", f.Target.Name))}
		p.published, p.ask = false, Ask{}
	}
	if !p.published && !d.Writes() && p.ask.Empty() && d.Wait != ForFlux {
		d, p = p.keepUp(d)
	}
	if !p.ask.Empty() {
		return Decision{Ask: p.ask}
	}
	d = p.noteExpiry(d)
	d.Issue, d.WakeAt = p.toIssue, p.wakeAt
	return d
}

// decide looks each value up in the record, the Secret and the stores, in that order.
func (p *planner) decide() Decision {
	if problem := firstProblem(p.validate, p.open); problem != nil {
		return p.fail(problem)
	}
	if d := p.followFormer(); d != nil {
		return *d
	}
	dispute := p.keep()
	// A credential's secret exists nowhere else, so nothing may come between it and the record.
	if p.claim(); p.collect() {
		p.resolution, p.found = Resolution{}, p.record
		next, problem := p.seal(p.record)
		return waiting(Decision{Record: next}, problem)
	}
	// Not what comes from stores, which stays there: a failing pass must not get ahead of the Secret.
	if p.found = p.record.Clone(); dispute != nil || p.Refusal != nil {
		return p.fail(cmp.Or(dispute, p.Refusal))
	}
	if !p.spec.Suspend {
		if recovery := p.surveyStores(); recovery != nil {
			return Decision{Store: recovery, Wait: ForBackend}
		}
		p.surveySources()
	}
	p.surveySecrets()
	if p.outlook.pending || p.outlook.blocking != nil || p.spec.Suspend && p.needsBackends() {
		return p.holdStill()
	}
	if problem := firstProblem(p.pull, p.takeSources, p.checkRefilled, p.checkLost); problem != nil {
		return p.fail(problem)
	}
	if p.pulled = p.record.Clone(); p.leaveToFlux() {
		return Decision{Wait: ForFlux}
	}
	if problem := p.checkMissing(); problem != nil {
		return p.fail(problem)
	}
	if p.obey(); !p.tendCredentials() {
		if p.found.Ledger = p.record.Ledger; !p.ledgerChanged(p.found) {
			return waiting(p.fail(nil), p.outlook.trouble)
		}
		next, problem := p.seal(p.found)
		return waiting(Decision{Record: next}, cmp.Or(problem, p.outlook.trouble))
	}
	p.renew()
	if p.deriveAll(); !p.ask.Empty() || p.outlook.pending || p.outlook.blocking != nil {
		return p.holdStill()
	}
	d, problem := p.conclude()
	if problem != nil {
		return p.fail(problem)
	}
	return d
}

// holdStill changes no value, because an input or a store that has a say cannot be heard.
func (p *planner) holdStill() Decision {
	if p.outlook.blocking != nil {
		return p.fail(p.outlook.blocking)
	}
	return Decision{Wait: ForBackend}
}

// takeUpResolution puts the storing of new rulings in the place of a decision that would act on them.
func (p *planner) takeUpResolution(d Decision) Decision {
	if p.resolution == (Resolution{}) || !p.ask.Empty() {
		return d
	}
	if !p.ruled && p.found != nil {
		p.takeAsides(p.found)
	}
	switch {
	case p.unruled != nil:
		return Decision{Problem: p.unruled}
	case p.outlook.pending: // A store may yet turn out to be in conflict too.
		return Decision{Wait: ForBackend}
	case !p.ruled:
		return d
	}
	p.toIssue, p.published = nil, false
	if next := p.findings(); next != nil {
		return Decision{Record: next, Wait: ForBackend}
	}
	if d.Problem != nil { // There is no record yet that could keep a part of the answer.
		return Decision{Problem: problemf(d.Problem.Reason, "%s; this conflict is settled for all its keys at once, without --value", d.Problem.Message)}
	}
	return Decision{Wait: ForBackend}
}

// waiting completes a decision that cannot publish yet.
func waiting(d Decision, problem *Problem) Decision {
	if d.Problem = problem; problem == nil {
		d.Wait = ForBackend
	}
	return d
}

// conclude turns a record that has every value into writes.
func (p *planner) conclude() (d Decision, problem *Problem) {
	var toStore *StoreWrite
	if !p.spec.Suspend && p.upkeep == nil {
		toStore = p.push()
		p.respellFirst()
	}
	// A mirror that cannot be read, or that disagrees, may hold the only copy of the real value.
	if p.outlook.mirror != nil && len(p.made) > 0 {
		return d, p.outlook.mirror
	}
	p.record.Type = p.secretType()
	if problem := p.renderNow(); problem != nil {
		return d, problem
	}
	p.noteData()
	p.notePublication()
	if d.Record, problem = p.seal(p.record); problem != nil {
		return d, problem
	}
	if problem := p.publish(&d); problem != nil {
		return d, problem
	}
	// Only now is it sure that the value could be published.
	if toStore != nil && (p.unsavedAsides() || p.replacesUnsaved()) {
		next, problem := p.seal(p.pulled) // What a store is about to lose goes to the record first.
		return Decision{Record: next, Wait: ForBackend}, problem
	} else if toStore != nil {
		return Decision{Store: toStore, Wait: ForBackend}, nil
	}

	// What follows changes no sequence, so the Secret just decided on stays right.
	if p.rollOut(&d); d.Secret == nil && !p.rolling() && len(p.disputed) == 0 && !p.upkeep.freezes() {
		p.startGrace()
	}
	if d.Secret == nil && p.outlook.mirror == nil && p.upkeep == nil && !p.ruled {
		p.closeRulings()
	}
	p.setDeadlines()
	if d.Record, problem = p.seal(p.record); problem != nil {
		return d, problem
	}
	p.report(&d)
	d.Trial = d.Record != nil && p.supersedesLastGood(d.Secret != nil)
	p.published = true
	if d.Problem = cmp.Or(p.outlook.trouble, p.outlook.mirror); p.outlook.unsettled && d.Problem == nil {
		d.Wait = ForBackend
	}
	return d, nil
}

func firstProblem(steps ...func() *Problem) *Problem {
	for _, step := range steps {
		if problem := step(); problem != nil {
			return problem
		}
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))
}
