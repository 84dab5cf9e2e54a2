// Package order defines what a person can have done once, from outside Git.
//
// A command sets an annotation on the object. The annotation names the state that the person
// saw, so it is void once that changes, and a copy of it in Git or in a backup means nothing.
package order

import (
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
)

// Verb is what is to be done to one value.
type Verb string

// The verbs.
const (
	Rotate   Verb = "rotate"
	Rollback Verb = "rollback"
	Forget   Verb = "forget"
	Set      Verb = "set"
)

// Order is a Verb for one version of a value.
type Order struct {
	Verb    Verb
	Value   string
	Version int64
}

// Annotation returns the value of v1alpha1.OrderAnnotation. Carrying the order out ends that version, and any edit of the spec voids it.
func (o Order) Annotation(obj *v1alpha1.GeneratedSecret) string {
	return fmt.Sprintf("%s %s version %d of %s generation %d", o.Verb, o.Value, o.Version, obj.UID, obj.Generation)
}

// IsOn reports whether an object carries the order.
func (o Order) IsOn(obj *v1alpha1.GeneratedSecret) bool {
	text := obj.Annotations[v1alpha1.OrderAnnotation]
	return text != "" && text == o.Annotation(obj)
}

// Done reports whether a Secret shows that the order has been carried out.
func (o Order) Done(place history.Place) bool {
	stamp := place.Copies().Stamp
	if stamp == nil {
		return false
	}
	info, known := stamp.Values[o.Value]
	return o.Verb == Forget && !known || info.Version > o.Version
}
