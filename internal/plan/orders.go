package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Verb is something that a person can have done to one value, once, from outside Git.
type Verb string

// The verbs.
const (
	Rotate   Verb = "rotate"
	Rollback Verb = "rollback"
	Forget   Verb = "forget"
)

// revocationMargin keeps a rollback well clear of a revocation that is about to begin.
const revocationMargin = time.Minute

// Order is a Verb for one version of a value.
type Order struct {
	Verb    Verb
	Value   string
	Version int64
}

// Annotation returns the value of v1alpha1.OrderAnnotation. Carrying the order out ends
// that version. Any edit of the spec voids it, and a copy in Git or a backup means nothing.
func (o Order) Annotation(obj *v1alpha1.GeneratedSecret) string {
	return fmt.Sprintf("%s %s version %d of %s generation %d", o.Verb, o.Value, o.Version, obj.UID, obj.Generation)
}

// ordered reports whether an order for a value is waiting, and may be carried out.
func (p *planner) ordered(verb Verb, name string) bool {
	text, entry := p.Object.Annotations[v1alpha1.OrderAnnotation], p.record.Values[name]
	return text != "" && text == Order{verb, name, entry.Version}.Annotation(p.Object) && p.objection(verb, name) == nil
}

// objection says why an order cannot be carried out.
func (p *planner) objection(verb Verb, name string) error {
	entry, known := p.record.Values[name]
	_, declared := p.parts[name]
	switch {
	case !known:
		return errors.New("it has no value yet")
	case verb == Forget && declared:
		return errors.New("it is still declared; remove it from spec.values first")
	case verb == Forget && entry.InGit:
		return errors.New("Flux still applies its key")
	case verb == Forget:
		return nil
	case !declared:
		return errors.New("it is not declared")
	case p.parts[name].Rotation.Locked:
		return errors.New("it is locked; unset rotation.locked first")
	case p.keeper(name) != "" && !entry.Lost():
		return errors.New("it is kept by " + p.keeper(name))
	case verb == Rotate && !p.canMake(name):
		return errors.New("its source does not generate")
	case verb == Rotate:
		return nil
	case p.reads(name) || p.derives(name):
		return errors.New("it follows another value; roll that one back")
	case len(entry.Previous) == 0 || entry.Replaces == 0:
		return errors.New("the record has no previous value")
	case (p.issues(name) || entry.Credential != nil) && p.reprievable(name) == nil:
		return errors.New("its previous credential has been revoked or has expired, or is about to")
	}
	return nil
}

// reprievable returns the credential before a value's current one, if that still works.
func (p *planner) reprievable(name string) *record.Debt {
	for _, debt := range p.record.Ledger {
		end := earliest(debt.RevokeAt, debt.Expires)
		if debt.Value == name && debt.State == record.Retired && !debt.Revoking && debt.Version == p.record.Values[name].Replaces && (end.IsZero() || end.Sub(p.Now) > revocationMargin) {
			return &debt
		}
	}
	return nil
}

// obey carries out an order to roll back or to forget. One to rotate counts as a raised revision.
func (p *planner) obey() {
	for name, entry := range p.record.Values {
		switch {
		case p.ordered(Forget, name):
			delete(p.record.Values, name)
			p.forgotten = name
		case p.ordered(Rollback, name) && !p.outOfStep(name):
			next := p.replace(name, entry, entry.Previous, v1alpha1.OriginRestored)
			_, formats := p.parts[name].Generator.(backend.Formatter)
			next.Verbatim = entry.Verbatim || formats && entry.PreviousSpelling == "" || !p.fitsFormat(name, next.Data)
			if debt := p.reprievable(name); debt != nil {
				next.Credential = &debt.Credential
			}
			p.record.Values[name], p.made[name] = next, true
		}
	}
}

// PrepareOrder returns the order for a verb and a value, or says why the controller would not carry it out.
// A certificate's name stands for its private key.
func PrepareOrder(f Facts, verb Verb, value string) (Order, error) {
	p := newPlanner(f)
	if f.Object.Spec.Suspend {
		return Order{}, errors.New("it is suspended; resume it first")
	}
	if problem := firstProblem(p.validate, p.open); problem != nil {
		return Order{}, errors.New(problem.Message)
	}
	if p.spec.Values[value].Certificate != nil {
		value += ".key"
	}
	_, known := p.record.Values[value]
	if !known && !slices.Contains(p.names, value) {
		return Order{}, fmt.Errorf("it has no value %q, only %s", value, quoted(sortedKeys(p.record.Values)))
	}
	if part := p.parts[value]; part.Companion && value != part.Of+".crt" {
		return Order{}, fmt.Errorf("%q follows its private key; name %q", value, part.Of)
	}
	// Who keeps a value depends on inventories, which only the controller's status reflects here.
	if i := slices.IndexFunc(p.status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == value && v.KeptBy != "" }); i >= 0 && verb != Forget {
		return Order{}, fmt.Errorf("cannot %s %q: it is kept by %s", verb, value, p.status.Values[i].KeptBy)
	}
	if err := p.objection(verb, value); err != nil {
		return Order{}, fmt.Errorf("cannot %s %q: %w", verb, value, err)
	}
	return Order{verb, value, p.record.Values[value].Version}, nil
}

// Done reports whether a Secret shows that the order has been carried out.
func (o Order) Done(place Place) bool {
	m, _ := read(place)
	if m.stamp == nil {
		return false
	}
	info, known := m.stamp.Values[o.Value]
	return o.Verb == Forget && !known || info.Version > o.Version
}
