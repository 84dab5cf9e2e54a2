package connect

import (
	"cmp"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
)

// Provider describes one kind of outside service, whether it stores values, issues them or does both.
// Each provider's package exports one, and package provider lists them.
type Provider struct {
	// Field is the name of its field in a backend's spec, and IsSet reports whether a spec has that field.
	Field string
	IsSet func(*v1alpha1.SecretBackendSpec) bool
	// Define describes the backend of a spec that has the field. It does no I/O, and an error names the field that is wrong.
	Define func(*v1alpha1.SecretBackendSpec) (*Definition, error)
	// Sources are the sources of values that it serves. A provider that only stores has none.
	Sources []Source
}

// Source is a field of a value that asks a provider to make the value.
type Source struct {
	// Field is the field's name. It goes into stored records, so it must not change between releases.
	Field string
	// Request returns what a value asks for, or nil if the value does not have the field. The catalogue fills in its Source.
	Request func(v1alpha1.Value) *spec.Request
}

// Limits bound the calls to one backend. A field that is zero takes its default.
type Limits struct {
	// Concurrency is the number of calls that may be under way at once. The default is 8.
	Concurrency int
	// CallTimeout bounds any call but Issue, with its login and all its requests. The default is 20 seconds.
	CallTimeout time.Duration
	// IssueTimeout ends a call to Issue sooner than the controller's --issue-timeout does. By default only that flag applies.
	IssueTimeout time.Duration
}

// WithDefaults returns the limits with the defaults filled in.
func (l Limits) WithDefaults() Limits {
	l.Concurrency, l.CallTimeout = cmp.Or(l.Concurrency, 8), cmp.Or(l.CallTimeout, 20*time.Second)
	return l
}

// IssueDeadline returns when a call to Issue that is asked for now must end. An attempt
// is revoked soon after the deadline that its record states, so no provider can have a later one.
func (l Limits) IssueDeadline(recorded time.Time) time.Time {
	if own := time.Now().Add(l.IssueTimeout); l.IssueTimeout > 0 && own.Before(recorded) {
		return own
	}
	return recorded
}
