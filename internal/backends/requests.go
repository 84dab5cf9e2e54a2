package backends

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backends/grafana"
	"github.com/holdfast-dev/holdfast/internal/backends/plugin"
	"github.com/holdfast-dev/holdfast/internal/backends/postgres"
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

	// account is the parameter, if any, that names an account, and adjustable one
	// that belongs to the whole account and that Verify keeps as declared.
	account, adjustable string
}

// Recipe is as for a Generator.
func (r *Request) Recipe() string {
	fixed := maps.Clone(r.Parameters)
	delete(fixed, r.adjustable)
	text, _ := json.Marshal(fixed) // Sorted, and strings cannot fail.
	return fmt.Sprintf("%s %s %s", r.Source, r.Backend, text)
}

// SameAccount reports whether a credential from a backend, with the parameters, is of this request's account.
func (r *Request) SameAccount(backend v1alpha1.BackendRef, parameters map[string]string) bool {
	return r.account != "" && backend.String() == r.Backend.String() && strings.EqualFold(parameters[r.account], r.Parameters[r.account])
}

// Adjust returns the parameters of a credential of the same account, with the account's setting as requested.
func (r *Request) Adjust(parameters map[string]string) map[string]string {
	adjusted := maps.Clone(parameters)
	adjusted[r.adjustable] = r.Parameters[r.adjustable]
	return adjusted
}

// Contradicts reports whether two requests would set one account to and fro. other may be nil.
func (r *Request) Contradicts(other *Request) bool {
	return other != nil && r.SameAccount(other.Backend, other.Parameters) && r.Parameters[r.adjustable] != other.Parameters[r.adjustable]
}

// RequestOf returns a value's request, or nil if its source makes none.
func RequestOf(v v1alpha1.Value) (r *Request, err error) {
	switch {
	case v.GrafanaToken != nil:
		r = &Request{Source: grafana.Source, Backend: v.GrafanaToken.BackendRef, Issued: true, account: grafana.ServiceAccount, adjustable: grafana.Role}
		r.Parameters, err = grafana.Parameters(*v.GrafanaToken)
	case v.PostgresUser != nil:
		r = &Request{Source: postgres.Source, Backend: v.PostgresUser.BackendRef, Issued: true, TakesTurns: true}
		r.Parameters, err = postgres.Parameters(*v.PostgresUser)
	case v.PluginCredential != nil:
		r = &Request{Source: plugin.CredentialSource, Backend: v.PluginCredential.BackendRef, Parameters: v.PluginCredential.Parameters, Issued: true}
	case v.PluginValue != nil:
		r = &Request{Source: plugin.ValueSource, Backend: v.PluginValue.BackendRef, Parameters: v.PluginValue.Parameters}
	default:
		return nil, nil
	}
	if len(r.Parameters) == 0 {
		r.Parameters = nil
	}
	if len(r.Recipe()) > maxParameterBytes {
		err = errors.New("parameters must be at most 4 KiB in all")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Source, err)
	}
	return r, nil
}
