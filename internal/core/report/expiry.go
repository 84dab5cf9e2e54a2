package report

import (
	"bytes"
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Expiry is a certificate, token or credential that has ended. The zero value is none.
type Expiry struct {
	// Text says which and when, and cause why it was not renewed, if nothing else is wrong.
	Text, cause string
}

// Before returns the problem to report. Expired comes before any other reason, which may be nil.
func (e Expiry) Before(other *unready.Problem) *unready.Problem {
	switch {
	case e.Text == "" || other != nil && other.Reason == v1alpha1.ExpiredReason:
		return other
	case other != nil:
		return unready.Because(v1alpha1.ExpiredReason, "%s; %s", e.Text, other.Message)
	}
	return unready.Because(v1alpha1.ExpiredReason, "%s; %s", e.Text, e.cause)
}

// ExpiryInUse looks at the values as workloads have them. The record is ahead of that while the Secret cannot be written.
// A credential that is no longer declared counts for as long as the Secret has it.
func ExpiryInUse(d draft.Draft) (Expiry, stage.Needs) {
	names := expiring(d)
	if d.Stamp != nil && !d.Foreign {
		for _, name := range d.Stamp.Keys {
			if d.Stamp.Values[name].Credential != nil && !d.Spec.HasKey(name) {
				names = append(names, name)
			}
		}
	}
	return firstExpiry(d, names, func(name string) record.Entry {
		entry := d.Starting[name]
		if d.LastPublished(name).Version < entry.Version && !bytes.Equal(d.Live.Data[name], entry.Data) {
			entry.Data, entry.Credential = entry.Previous, nil
		}
		if data, usable := d.Live.Value(name); usable {
			entry.Data = data
		}
		if d.Stamp != nil {
			entry.Credential = d.Stamp.Values[name].Credential
		}
		return entry
	})
}

// ExpiryInDraft looks at the values that are about to be published.
func ExpiryInDraft(d draft.Draft) (Expiry, stage.Needs) { return firstExpiry(d, expiring(d), d.Entry) }

// expiring returns the declared values that can have an end.
func expiring(d draft.Draft) []string {
	return d.Spec.Where(func(name string) bool { return d.Spec.IsDerived(name) || d.Spec.IsIssued(name) })
}

// firstExpiry also asks to be woken when the values before it end.
func firstExpiry(d draft.Draft, names []string, entryOf func(name string) record.Entry) (_ Expiry, needs stage.Needs) {
	for _, name := range names {
		entry := entryOf(name)
		_, end := d.Spec.Term(name, entry.Data)
		if entry.Credential != nil {
			end = entry.Credential.Expires
		}
		needs.Wake(end, d.Now)
		if when.Passed(end, d.Now) {
			return Expiry{fmt.Sprintf("%q expired at %s", name, end.UTC().Format(time.RFC3339)), causeOfExpiry(d, name)}, needs
		}
	}
	return Expiry{}, needs
}

func causeOfExpiry(d draft.Draft, name string) string {
	if refusal := value.Refusal(d, name); refusal != "" {
		return "it was not renewed because " + refusal
	}
	if d.Spec.IsPublic(name) {
		return "its CA must be renewed first"
	}
	return "Holdfast is about to replace it"
}
