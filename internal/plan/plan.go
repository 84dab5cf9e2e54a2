// Package plan decides what must happen to a GeneratedSecret. It does no I/O
// and reads neither the clock nor randomness: the same Facts always give the
// same Decision.
package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/record"
)

// Place is a Secret's name and the two copies found under it. Either may be nil.
type Place struct {
	Name   string
	Secret *corev1.Secret
	Record *corev1.Secret
	// Rival is the place's Holder, if that is another live object that has not moved on from it.
	Rival string
}

// Facts is all that a decision depends on.
type Facts struct {
	Object *v1alpha1.GeneratedSecret
	// Target is the place that the object declares.
	Target Place
	// Former lists other places that the object's values may be in: those held
	// by it or by spec.renamedFrom, and those that its status or renamedFrom name.
	Former []Place
	// SecretAppliers names the Flux objects whose inventories list the target Secret.
	SecretAppliers []string
	// SecretApplyBegan is when one of them began an apply that is still under way, if any did.
	SecretApplyBegan time.Time
	// Source is what Flux is applying the object from.
	Source v1alpha1.Source
	// Stores has a reading for each of spec.stores, and Sources one for each
	// fromStore value. Both are empty unless UsesStores.
	Stores  []Reading
	Sources map[string]Reading

	Now time.Time
	// NewLineage is a random id, used if the object has no history.
	NewLineage string
	// Fresh holds the values that an earlier Decision asked for in Generate.
	Fresh map[string][]byte
}

// Decision is what to do, in the order of its fields.
type Decision struct {
	// Generate, if not empty, is the whole decision: put a value from each
	// generator in Facts.Fresh and decide again.
	Generate map[string]backend.Generator
	// Store, if not nil, is the only write. Decide again once its outcome is known.
	Store *StoreWrite
	// Record is to be stored, unless nil.
	Record *record.Record
	// Secret is to be written once the record is stored, unless nil.
	Secret *SecretWrite
	// Wait, if set, says why there is no status to report yet.
	Wait Wait
	// Problem is why the object is not Ready. It can come with writes that keep or mend things.
	Problem *Problem

	// Published and Values are the status after the writes, less the UID of a
	// Secret yet to be created. If Values is empty, both stay as they are.
	Published v1alpha1.Published
	Values    []v1alpha1.ValueStatus
	// News describes the writes, and Refusals the rotations that they decline.
	News     string
	Refusals string
}

// Writes reports whether the decision changes a store, the record or the Secret.
func (d Decision) Writes() bool { return d.Store != nil || d.Record != nil || d.Secret != nil }

// Wait is what an object is waiting for.
type Wait int

// The things to wait for.
const (
	// ForFlux means that Flux is about to create the Secret. Decide again shortly.
	ForFlux Wait = iota + 1
	// ForStore means that a read or a write is under way.
	ForStore
)

// Problem is a reason for Ready=False. Its message holds no secret.
type Problem struct {
	Reason  string
	Message string
}

// Stalls reports whether only an edit of the object can mend the problem.
func (p *Problem) Stalls() bool {
	return p.Reason == v1alpha1.InvalidSpecReason || p.Reason == v1alpha1.TemplateFailedReason
}

func problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func conflictf(format string, args ...any) *Problem {
	return problemf(v1alpha1.SecretConflictReason, format, args...)
}

func invalidf(format string, args ...any) *Problem {
	return problemf(v1alpha1.InvalidSpecReason, format, args...)
}

// planner carries one decision through its steps.
type planner struct {
	Facts
	spec       *v1alpha1.GeneratedSecretSpec
	status     *v1alpha1.GeneratedSecretStatus
	names      []string // The declared values, sorted.
	generators map[string]backend.Generator

	memory                  // What Target knows. Its record becomes the one to store.
	live        *liveSecret // The target Secret.
	movedFrom   string      // The Secret whose values are being carried over.
	tookOver    bool        // The target is what spec.renamedFrom held.
	renameUnmet bool        // The object is new, and spec.renamedFrom names nothing.

	stores  []*storeView
	fetched map[string][]byte // The fromStore values.
	outlook outlook
}

func newPlanner(f Facts) *planner {
	return &planner{Facts: f, spec: &f.Object.Spec, status: &f.Object.Status, names: sortedKeys(f.Object.Spec.Values)}
}

// UsesStores reports whether deciding on the object takes readings of stores.
func UsesStores(obj *v1alpha1.GeneratedSecret) bool {
	reads := len(obj.Spec.Stores) > 0
	for _, value := range obj.Spec.Values {
		reads = reads || value.FromStore != nil
	}
	return reads && !obj.Spec.Suspend && newPlanner(Facts{Object: obj, Target: Place{Name: obj.SecretName()}}).validate() == nil
}

// Decide returns what must happen next.
func Decide(f Facts) Decision {
	p := newPlanner(f)
	d := p.decide()
	if p.spec.Suspend && (d.Writes() || len(d.Generate) > 0 || d.Wait == ForStore) {
		return Decision{Problem: cmp.Or(d.Problem, problemf(meta.SuspendedReason,
			"Secret %q or its record is out of date and the object is suspended; unset spec.suspend", f.Target.Name))}
	}
	return d
}

// decide looks each value up in the record, the Secret and the stores, in that order.
//
// Until every value is accounted for, nothing at all is written: a record with
// holes would stand in the way of the backup that fills them.
func (p *planner) decide() Decision {
	if problem := firstProblem(p.validate, p.open, p.keep); problem != nil {
		return Decision{Problem: problem}
	}
	if !p.spec.Suspend {
		if recovery := p.surveyStores(); recovery != nil {
			return Decision{Store: recovery, Wait: ForStore}
		}
		p.surveySources()
	}
	if p.outlook.pending || p.outlook.blocking != nil || p.spec.Suspend && p.needsStores() {
		return p.holdStill()
	}
	// Not what comes from stores, which stays there: a failing pass must not get ahead of the Secret.
	kept := p.record.Clone()
	if problem := firstProblem(p.pull, p.takeSources, p.checkLost); problem != nil {
		return Decision{Problem: problem}
	}
	if p.leaveToFlux() {
		return Decision{Wait: ForFlux}
	}
	if problem := p.checkMissing(); problem != nil {
		return p.fail(problem, kept)
	}
	if wanted := p.renew(); len(wanted) > 0 {
		return Decision{Generate: wanted}
	}
	d, problem := p.conclude()
	if problem != nil {
		return p.fail(problem, kept)
	}
	return d
}

// conclude turns a record that has every value into writes.
func (p *planner) conclude() (d Decision, problem *Problem) {
	var toStore *StoreWrite
	if !p.spec.Suspend {
		toStore = p.push()
	}
	// A mirror that cannot be read, or that disagrees, may hold the only copy of the real value.
	if p.outlook.mirror != nil && len(p.Fresh) > 0 {
		return d, p.outlook.mirror
	}
	p.record.Type = p.secretType()
	if d.Record, problem = p.seal(p.record); problem != nil {
		return d, problem
	}
	if problem := p.publish(&d); problem != nil {
		return d, problem
	}
	// Only now is it sure that the value could be published.
	if toStore != nil {
		return Decision{Store: toStore, Wait: ForStore}, nil
	}
	p.report(&d)
	d.Problem = p.outlook.mirror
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

// fail generates and publishes nothing, but still stores the values that were
// found, because their only other copy may be about to be pruned.
func (p *planner) fail(problem *Problem, kept *record.Record) Decision {
	d := Decision{Problem: problem}
	if p.foreign || slices.ContainsFunc(p.names, func(name string) bool { return kept.Values[name].Lost() && kept.Values[name].Version > 0 }) {
		return d
	}
	for name, entry := range kept.Values {
		if !entry.Lost() && (p.stored == nil || !bytes.Equal(entry.Data, p.stored.Values[name].Data)) {
			d.Record, _ = p.seal(kept)
			break
		}
	}
	return d
}

// seal returns r, with its sequence raised, if it differs from the stored record.
func (p *planner) seal(r *record.Record) (*record.Record, *Problem) {
	if p.stored != nil && bytes.Equal(r.Encode(), p.stored.Encode()) {
		return nil, nil
	}
	r.Sequence++
	// A current value matters more than a previous one.
	for _, name := range slices.SortedStableFunc(slices.Values(sortedKeys(r.Values)), func(a, b string) int { return len(r.Values[b].Previous) - len(r.Values[a].Previous) }) {
		entry := r.Values[name]
		if len(entry.Previous) == 0 || len(r.Encode()) <= corev1.MaxSecretSize {
			break
		}
		entry.Previous = nil
		r.Values[name] = entry
	}
	if size := len(r.Encode()); size > corev1.MaxSecretSize {
		return nil, invalidf("spec.values: with its undeclared values, the record would take %d bytes, over a Secret's limit of 1 MiB; declare fewer or shorter values", size)
	}
	return r, nil
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))
}
