package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Questions that take only the first step of a decision.

// Validate returns what is wrong with an object's spec by itself, or nil.
func Validate(obj *v1alpha1.GeneratedSecret, catalogue spec.Catalogue) *unready.Problem {
	_, problem := Facts{Object: obj, Catalogue: catalogue}.compile()
	return problem
}

// UsesStores reports whether deciding on an object takes readings of stores.
func UsesStores(obj *v1alpha1.GeneratedSecret, catalogue spec.Catalogue) bool {
	return len(catalogue.BackendsOf(obj)) > 0 && !obj.Spec.Suspend && Validate(obj, catalogue) == nil
}

// Starting returns the values that an object starts a reconcile with, under the name of the Secret that has them.
func Starting(f Facts) *record.Record {
	d, problem := f.open()
	if problem != nil {
		return &record.Record{}
	}
	r := d.Record().Clone()
	if d.Carried != nil {
		r.Secret = d.Carried.Secret
	}
	return r
}

// PrepareOrder returns the order for a verb and a value, or says why the controller would not carry it out.
// A certificate's name stands for its private key.
func PrepareOrder(f Facts, verb order.Verb, name string) (order.Order, error) {
	if f.Object.Spec.Suspend {
		return order.Order{}, errors.New("it is suspended; resume it first")
	}
	d, problem := f.open()
	if problem != nil {
		return order.Order{}, errors.New(problem.Message)
	}
	if d.Spec.Values[name].Certificate != nil {
		name += ".key"
	}
	if !d.Knows(name) && !d.Spec.HasValue(name) {
		names := slices.Compact(slices.Sorted(slices.Values(append(dict.Keys(d.Record().Values), d.Spec.Names...))))
		return order.Order{}, fmt.Errorf("it has no value %q, only %s", name, prose.Quote(names...))
	}
	if part := d.Spec.Parts[name]; part.Companion && name != part.Of+".crt" {
		return order.Order{}, fmt.Errorf("%q follows its private key; name %q", name, part.Of)
	}
	// Who keeps a value depends on inventories, which only the controller's status reflects here.
	if keeper := history.Reported(f.Object, name).KeptBy; keeper != "" && verb != order.Forget {
		return order.Order{}, fmt.Errorf("cannot %s %q: it is kept by %s", verb, name, keeper)
	}
	if err := value.Objection(d, verb, name); err != nil {
		return order.Order{}, fmt.Errorf("cannot %s %q: %w", verb, name, err)
	}
	return order.Order{Verb: verb, Value: name, Version: d.Entry(name).Version}, nil
}
