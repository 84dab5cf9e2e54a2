package record

import (
	"slices"
	"time"
)

// Credential is what is needed to verify and revoke an issued value. None of it is secret.
// It is shared between clones of a record: replace it, never change it.
type Credential struct {
	ID          string            `json:"id"`
	Source      string            `json:"source"`
	BackendKind string            `json:"backendKind,omitempty"`
	Backend     string            `json:"backend"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	Handle      string            `json:"handle,omitempty"`
	// Location is a digest of where the backend pointed when it was issued.
	Location string `json:"location,omitempty"`
	// Home is the cluster and namespace that may revoke it.
	Home    string            `json:"home"`
	Expires time.Time         `json:"expires,omitzero"`
	Details map[string]string `json:"details,omitempty"`
}

// State is why a credential is in the ledger.
type State string

// A credential is Pending until it becomes a value or is Abandoned. A value's
// credential is Retired when the value is replaced. Only those two are ever revoked.
const (
	Pending   State = "pending"
	Abandoned State = "abandoned"
	Retired   State = "retired"
)

// LedgerEntry is a credential that may exist at its provider and is no value's current one.
type LedgerEntry struct {
	Credential
	State   State  `json:"state"`
	Value   string `json:"value"`
	Version int64  `json:"version"`

	// Process is the run of the controller that may ask the provider, until IssueBy. By SettlesAt,
	// a call that it made has had its effect or never will.
	Process   string    `json:"issuer,omitempty"`
	IssueBy   time.Time `json:"issueBy,omitzero"`
	SettlesAt time.Time `json:"settlesAt,omitzero"`
	// Revision and Recipe are what the attempt is for.
	Revision int64  `json:"revision,omitempty"`
	Recipe   string `json:"recipe,omitempty"`
	// Failure says why it was abandoned.
	Failure string `json:"failure,omitempty"`

	// GraceFrom is when its successor was rolled out.
	GraceFrom time.Time `json:"graceFrom,omitzero"`
	// RevokeAt is zero for as long as it must be left alone.
	RevokeAt time.Time `json:"revokeAt,omitzero"`
	// Revoking is true once the provider may have revoked it. It can then never become the value again.
	Revoking bool `json:"revoking,omitempty"`
}

// Listed returns the ledger's entry for a credential, to read or change, or nil.
func (r *Record) Listed(id string) *LedgerEntry {
	if i := slices.IndexFunc(r.Ledger, func(d LedgerEntry) bool { return d.ID == id }); i >= 0 {
		return &r.Ledger[i]
	}
	return nil
}

// Using returns the name of the value whose current credential has the ID, or "".
func (r *Record) Using(id string) string {
	for name, entry := range r.Values {
		if entry.Credential != nil && entry.Credential.ID == id {
			return name
		}
	}
	return ""
}

// CredentialIDs returns the IDs of all credentials that the record has yet to see revoked.
func (r *Record) CredentialIDs() (ids []string) {
	for _, entry := range r.Values {
		if entry.Credential != nil && !entry.Revoked {
			ids = append(ids, entry.Credential.ID)
		}
	}
	for _, listed := range r.Ledger {
		ids = append(ids, listed.ID)
	}
	return ids
}

// Sequenced returns the record without the fields that change with no new
// sequence. Those are not in the stamp, so the Secret need not be written for them.
func (r *Record) Sequenced() *Record {
	c := r.Clone()
	c.Ledger, c.RolledOut, c.RollingSince = nil, 0, time.Time{}
	c.SetAside, c.Spec, c.PublishedFor, c.Left, c.Labels, c.Beside = nil, nil, "", nil, nil, ""
	for name, entry := range c.Values {
		entry.GraceFrom, entry.Revoked = time.Time{}, false
		c.Values[name] = entry
	}
	return c
}
