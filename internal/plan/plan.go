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
	// Wait is true if there is nothing to report yet. Decide again shortly.
	Wait bool
	// Record is to be stored, unless nil. It can accompany a Problem.
	Record *record.Record
	// Secret is to be written once the record is stored, unless nil.
	Secret *SecretWrite
	// Problem is why the object is not Ready. The fields below are then empty.
	Problem *Problem

	// Published and Values are the status after the writes, less the UID of a Secret yet to be created.
	Published v1alpha1.Published
	Values    []v1alpha1.ValueStatus
	// News describes the writes, and Refusals the rotations that they decline.
	News     string
	Refusals string
}

// Writes reports whether the decision changes the record or the Secret.
func (d Decision) Writes() bool { return d.Record != nil || d.Secret != nil }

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
}

// Decide returns what must happen next.
func Decide(f Facts) Decision {
	d := decide(f)
	if f.Object.Spec.Suspend && (d.Writes() || len(d.Generate) > 0) {
		return Decision{Problem: cmp.Or(d.Problem, problemf(meta.SuspendedReason,
			"Secret %q or its record is out of date and the object is suspended; unset spec.suspend", f.Target.Name))}
	}
	return d
}

func decide(f Facts) Decision {
	p := &planner{Facts: f, spec: &f.Object.Spec, status: &f.Object.Status, names: sortedKeys(f.Object.Spec.Values)}

	// Until every value is accounted for, nothing at all is written: a record
	// with holes would stand in the way of the backup that fills them.
	for _, step := range []func() *Problem{p.validate, p.open, p.keep, p.checkLost} {
		if problem := step(); problem != nil {
			return Decision{Problem: problem}
		}
	}
	if p.leaveToFlux() {
		return Decision{Wait: true}
	}
	kept := p.record.Clone()

	if problem := p.checkMissing(); problem != nil {
		return p.fail(problem, kept)
	}
	if wanted := p.renew(); len(wanted) > 0 {
		return Decision{Generate: wanted}
	}
	p.record.Type = p.secretType()
	toStore, problem := p.seal(p.record)
	if problem != nil {
		return p.fail(problem, kept)
	}
	d := Decision{Record: toStore}
	if problem := p.publish(&d); problem != nil {
		return p.fail(problem, kept)
	}
	p.report(&d)
	return d
}

// fail generates and publishes nothing, but still stores the values that were
// found, because their only other copy may be about to be pruned.
func (p *planner) fail(problem *Problem, kept *record.Record) Decision {
	d := Decision{Problem: problem}
	if p.foreign {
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
