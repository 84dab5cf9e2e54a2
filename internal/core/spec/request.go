package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const maxParameterBytes = 4096

// Request is what a value asks of a backend.
type Request struct {
	// Source is the name of the value's field.
	Source     string
	Backend    v1alpha1.BackendRef
	Parameters map[string]string
	// Issued is true for a credential, and false for a value that a plugin generates.
	Issued bool
	// TakesTurns is true if there is room for only one credential beside the current one.
	TakesTurns bool
	// Details names the backend.Issued.Details that are known before the backend is asked.
	Details []string

	// Account is the parameter, if any, that names an account, and Adjustable one
	// that belongs to the whole account and that Verify keeps as declared.
	Account, Adjustable string
	// Invalid is what the provider found wrong with the settings, if anything.
	Invalid error
}

// Recipe is as for a Generator.
func (r *Request) Recipe() string {
	fixed := maps.Clone(r.Parameters)
	delete(fixed, r.Adjustable)
	text, _ := json.Marshal(fixed) // Sorted, and strings cannot fail.
	return fmt.Sprintf("%s %s %s", r.Source, r.Backend, text)
}

// SameAccount reports whether a credential from a backend, with the parameters, is of this request's account.
func (r *Request) SameAccount(backend v1alpha1.BackendRef, parameters map[string]string) bool {
	return r.Account != "" && backend.String() == r.Backend.String() && strings.EqualFold(parameters[r.Account], r.Parameters[r.Account])
}

// Adjust returns the parameters of a credential of the same account, with the account's setting as requested.
func (r *Request) Adjust(parameters map[string]string) map[string]string {
	adjusted := maps.Clone(parameters)
	adjusted[r.Adjustable] = r.Parameters[r.Adjustable]
	return adjusted
}

// Contradicts reports whether two requests would set one account to and fro. other may be nil.
func (r *Request) Contradicts(other *Request) bool {
	return other != nil && r.SameAccount(other.Backend, other.Parameters) && r.Parameters[r.Adjustable] != other.Parameters[r.Adjustable]
}

// Catalogue returns a Request for each of a value's sources that a provider serves. A valid value has at most one.
// The core is given it from outside, so that it depends on no provider.
type Catalogue func(v1alpha1.Value) []Request

// RequestOf returns a value's request, or nil if its source makes none.
func (c Catalogue) RequestOf(v v1alpha1.Value) (*Request, error) {
	if requests := c(v); len(requests) > 0 {
		return requests[0].checked()
	}
	return nil, nil
}

// Issued reports whether a value is a credential that a provider issues.
func (c Catalogue) Issued(v v1alpha1.Value) bool {
	request, _ := c.RequestOf(v)
	return request != nil && request.Issued
}

func (r Request) checked() (*Request, error) {
	if len(r.Parameters) == 0 {
		r.Parameters = nil
	}
	if len(r.Recipe()) > maxParameterBytes {
		r.Invalid = errors.New("parameters must be at most 4 KiB in all")
	}
	if r.Invalid != nil {
		return nil, fmt.Errorf("%s: %w", r.Source, r.Invalid)
	}
	return &r, nil
}
