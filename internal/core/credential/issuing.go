// Package credential decides when an issued value is verified, replaced and revoked.
//
// A provider can issue a credential and lose the reply, so issuing takes steps, each a reconcile of its own:
//
//  1. The attempt goes in the record's ledger. Of two controllers, one wins that write.
//  2. Its IssuedCredential appears, which outlives the record.
//  3. The process that won calls the provider, once.
//  4. The result becomes the value, if the ledger still has the attempt as pending.
//
// An attempt that stops anywhere is abandoned and revoked. See Tend.
package credential

import (
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Issuing is what the process that decides knows of issuing.
type Issuing struct {
	// Home is this cluster and namespace, and Process this run of the controller.
	Home, Process string
	// Timeout is how long an attempt may take.
	Timeout time.Duration
	// Announced has the IDs whose IssuedCredential exists.
	Announced map[string]bool
	// Orphans has, by value, the ID of an IssuedCredential of the target Secret that no record knows.
	Orphans map[string]string
	// Results has the outcomes of this process's calls, by ID.
	Results map[string]Result
	// Setbacks has the last failure for each value.
	Setbacks map[string]Setback
}

// Result is what a provider answered.
type Result struct {
	backend.Issued
	Err *backend.Error
}

// Setback is a failed attempt, and when to make the next.
type Setback struct {
	Message   string
	NotBefore time.Time
}

// BackendOf returns the backend that issued a credential.
func BackendOf(c record.Credential) v1alpha1.BackendRef {
	return v1alpha1.BackendRef{Kind: c.BackendKind, Name: c.Backend}
}

// Location returns the stored form of a backend's location.
func Location(location string) string { return record.ShortDigest(location) }

// Of returns the credential that an IssuedCredential stands for.
func Of(id string, spec v1alpha1.IssuedCredentialSpec) record.Credential {
	return record.Credential{
		ID: id, Source: spec.Source, BackendKind: spec.BackendRef.Kind, Backend: spec.BackendRef.Name,
		Parameters: spec.Parameters, Handle: spec.Handle, Location: spec.Location, Home: spec.Home,
	}
}
