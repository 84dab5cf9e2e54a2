package credential

import (
	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Collect takes the providers' answers into the record, and reports whether there were any.
func Collect(d draft.Draft, results map[string]Result) (_ draft.Draft, collected bool) {
	if len(results) == 0 {
		return d, false
	}
	e := d.Edit()
	for _, attempt := range d.Record().Ledger {
		result, answered := results[attempt.ID]
		// A restored record can bring back an attempt whose version has come and gone.
		if ledger.StateOf(attempt) != ledger.Pending || !answered || e.Entry(attempt.Value).Version >= attempt.Version {
			continue
		}
		if result.Err == nil && e.Spec.IsLocked(attempt.Value) && !e.Entry(attempt.Value).Lost() {
			result.Err = backend.Errorf(backend.Rejected, "the value was locked while a new credential was being issued")
		}
		collected = true
		if result.Err != nil {
			abandon(e, attempt, result.Err)
		} else {
			accept(e, attempt, result.Issued)
		}
	}
	return e.Draft, collected
}

func abandon(e *draft.Editor, attempt record.LedgerEntry, err *backend.Error) {
	revokeAt := attempt.SettlesAt
	if err.Kind != backend.Unavailable {
		revokeAt = e.Now.UTC() // The provider has answered, so nothing is still under way.
	}
	e.Transition(attempt.ID, ledger.Event{Kind: ledger.Failed, Cause: err.Message, RevokeAt: revokeAt})
}

// accept makes a credential the value. Sealing takes it out of the ledger, and puts in the one that it replaces.
func accept(e *draft.Editor, attempt record.LedgerEntry, issued backend.Issued) {
	name, old, credential := attempt.Value, e.Entry(attempt.Value), attempt.Credential
	if old.Version == 0 { // The value may have been deleted under Delete, and workloads may still run with that one.
		for _, listed := range e.Record().Ledger {
			if listed.Value == name {
				e.Transition(listed.ID, ledger.Event{Kind: ledger.Reprieved})
			}
		}
	}
	credential.Expires, credential.Details = issued.Expires.UTC(), issued.Details
	next := e.Successor(name, old, issued.Secret, v1alpha1.OriginGenerated)
	next.Credential, next.Recipe, next.Encoding, next.Verbatim = &credential, attempt.Recipe, "", true
	next.Revision = max(old.Revision, attempt.Revision)
	e.Change(name, next, draft.Found)
}

// Claim makes this the home of all the record's credentials, if the object says so.
func Claim(d draft.Draft) draft.Draft {
	if d.Home == "" || d.Object.Annotations[v1alpha1.ClaimAnnotation] != d.Home {
		return d
	}
	e := d.Edit()
	for name, entry := range d.Record().Values {
		if d.IssuedElsewhere(entry) {
			claimed := *entry.Credential
			claimed.Home, entry.Credential = d.Home, &claimed
			e.Amend(name, entry)
		}
	}
	e.Update(func(r *record.Record) {
		for i := range r.Ledger {
			r.Ledger[i].Home = d.Home
		}
	})
	return e.Draft
}
