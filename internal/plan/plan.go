// Package plan decides what must happen to a GeneratedSecret. It does no I/O
// and reads neither the clock nor randomness: the same Facts always give the
// same Decision.
package plan

import (
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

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
	// FormerAppliers is SecretAppliers for the Secret that the status names, if that is another.
	FormerAppliers []string
	// RecordLabels are those that the controller sets on every record.
	RecordLabels map[string]string
	// Source is what Flux is applying the object from.
	Source v1alpha1.Source
	// Stores has a reading for each of spec.stores, and Sources one for each
	// fromStore value. Both are empty unless UsesStores.
	Stores  []Reading
	Sources map[string]Reading

	// Refusal, if set, is why the API server did not admit the Trial of an earlier Decision.
	Refusal *Problem

	Neighbours Neighbours
	Issuing    Issuing

	Now time.Time
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// NewLineage is random. It is used if the object has no history, and for the IDs of credentials.
	NewLineage string

	// These answer what earlier Decisions had to Ask.
	Outcomes  map[string]Outcome
	Answers   map[Question]Reading
	Workloads map[v1alpha1.Workload]WorkloadState
}

// Decision is what to do, in the order of its fields.
type Decision struct {
	// Ask, if not empty, is the whole decision: add the answers to the Facts and decide again.
	Ask Ask
	// Issue lists attempts for which the provider is to be called, unless it has been.
	Issue []record.Debt
	// Store, if not nil, is the only write. Decide again once its outcome is known.
	Store *StoreWrite
	// Trial is true if the writes are the first for an edited spec, and are to be tried in a dry run. If a policy
	// refuses them, decide again with the Refusal: once the record is stored, it has lost the last good spec.
	Trial bool
	// Former, if not nil, is where the writes go in place of the target: the last good Secret, during a rename that is held up.
	Former *Place
	// Record is to be stored, unless nil.
	Record *record.Record
	// Secret is to be written once the record is stored, unless nil.
	Secret *SecretWrite
	// Restart is to be made, unless nil.
	Restart *Restart
	// Wait, if set, says why there is no status to report yet.
	Wait Wait
	// Problem is why the object is not Ready. It can come with writes that keep or mend things.
	Problem *Problem

	// Published and Values are the status after the writes, less the UID of a
	// Secret yet to be created. If Values is empty, both stay as they are.
	Published v1alpha1.Published
	Values    []v1alpha1.ValueStatus
	// Rollout is the RollingOut condition that goes with them, or nil for none.
	Rollout *Problem
	// WakeAt is when the clock next calls for a decision, or zero.
	WakeAt time.Time
	// News describes the writes, and Refusals the rotations that they decline.
	News     string
	Refusals string

	// expired says what in the Secret has expired before the writes, if anything.
	expired string
}

// Failing returns the problem to report if the decision's writes fail.
func (d Decision) Failing(problem Problem) *Problem {
	if d.expired != "" {
		return problemf(v1alpha1.ExpiredReason, "%s; %s", d.expired, problem.Message)
	}
	return &problem
}

// Writes reports whether the decision changes a store, the record, the Secret or a workload.
func (d Decision) Writes() bool {
	return d.Store != nil || d.Record != nil || d.Secret != nil || d.Restart != nil
}

// Wait is what an object is waiting for.
type Wait int

// The things to wait for.
const (
	// ForFlux means that Flux is about to create the Secret. Decide again shortly.
	ForFlux Wait = iota + 1
	// ForBackend means that a call, or a slow Job, is under way.
	ForBackend
)

// Problem is a reason for Ready=False. Its message holds no secret.
type Problem struct {
	Reason  string
	Message string
	// Shared is true if an edit of another object can mend it too.
	Shared bool

	// unpublished is true if the problem is a key that another object has yet to set right.
	unpublished bool
}

// Stalls reports whether only an edit of the object can mend the problem.
func (p *Problem) Stalls() bool {
	return !p.Shared && (p.Reason == v1alpha1.InvalidSpecReason || p.Reason == v1alpha1.TemplateFailedReason)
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
