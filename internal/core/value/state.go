// Package value decides the next step for each value that Holdfast adopts, generates or derives.
package value

import (
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/when"
)

// State is where a declared value stands.
type State int

// The states, in the order in which Classify tries them.
const (
	// Absent has never existed.
	Absent State = iota
	// Requested is to be replaced, because its revision was raised or someone gave the order.
	Requested
	// Lost has existed, and its bytes are gone.
	Lost
	// Fixed never rotates: it is locked, someone else keeps it, or its source makes no new values.
	Fixed
	// Unpublished has yet to reach the Secret. No rotation on time piles on it.
	Unpublished
	// Due is to be replaced, for its age or because it would expire.
	Due
	// Current needs nothing.
	Current
)

// Classify returns a value's state and, for a Current one, when the clock may change that.
func Classify(d draft.Draft, name string) (_ State, until time.Time) {
	refused := Refusal(d, name) != ""
	switch {
	case !d.Knows(name):
		return Absent, until
	case !refused && IsRequested(d, name):
		return Requested, until
	case d.Entry(name).Lost():
		return Lost, until
	case refused:
		return Fixed, until
	case !d.IsPublished(name):
		return Unpublished, until
	}
	switch byAge, byExpiry := Schedule(d, name); {
	case when.Passed(byExpiry, d.Now):
		return Due, until
	case !when.Passed(byAge, d.Now):
		return Current, when.Earliest(byAge, byExpiry)
	case d.Rolling(): // Only expiry overtakes a rollout.
		return Current, byExpiry
	}
	return Due, until
}

// NeedsNewBytes reports whether a value in the state is to be made.
func (s State) NeedsNewBytes() bool { return s == Absent || s == Requested || s == Due }

// IsRequested reports whether someone has asked for a rotation that has been neither made nor refused.
func IsRequested(d draft.Draft, name string) bool {
	return d.Spec.Parts[name].Rotation.Revision > d.Entry(name).Revision || isOrdered(d, order.Rotate, name)
}

// Refusal says why a value may not rotate now, if so.
func Refusal(d draft.Draft, name string) string {
	switch {
	case d.Spec.Parts[name].Rotation.Locked:
		return "it was locked"
	case !d.Spec.CanMake(name):
		return "its source does not generate"
	}
	if keeper := d.Keeper(name); keeper != "" && !d.Entry(name).Lost() {
		return fmt.Sprint("it was kept by ", keeper)
	}
	return ""
}

// Schedule returns when a value is due for its age and when for its expiry. Both count
// from the value itself, so a restart changes neither and an outage causes one rotation.
func Schedule(d draft.Draft, name string) (byAge, byExpiry time.Time) {
	entry := d.Entry(name)
	if entry.Lost() || Refusal(d, name) != "" || d.IssuedElsewhere(entry) {
		return byAge, byExpiry
	}
	if every, err := d.Spec.Parts[name].Rotation.Every.Parse(); err == nil {
		byAge = entry.CreatedAt.Add(every)
	}
	byExpiry, _ = d.Spec.Term(name, entry.Data)
	if c := entry.Credential; c != nil && !c.Expires.IsZero() {
		byExpiry = entry.CreatedAt.Add(max(c.Expires.Sub(entry.CreatedAt)/3*2, time.Second))
	}
	return byAge, byExpiry
}
