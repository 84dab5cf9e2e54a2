package plan

import (
	"bytes"
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// noteExpiry puts Expired before any other reason if the Secret is left with a certificate, token or credential that has ended.
func (p *planner) noteExpiry(d Decision) Decision {
	if p.live == nil {
		return d
	}
	name, ended := p.firstExpired(p.inUse)
	if d.expired = ended; p.published {
		name, ended = p.firstExpired(func(name string) record.Entry { return p.record.Values[name] })
	}
	if ended == "" || d.Wait != 0 || d.Problem != nil && d.Problem.Reason == v1alpha1.ExpiredReason {
		return d
	}
	cause := "Holdfast is about to replace it"
	switch {
	case d.Problem != nil:
		cause = d.Problem.Message
	case p.refusal(name) != "":
		cause = "it was not renewed because " + p.refusal(name)
	case p.parts[name].Companion:
		cause = "its CA must be renewed first"
	}
	d.Problem = problemf(v1alpha1.ExpiredReason, "%s; %s", ended, cause)
	return d
}

// firstExpired names a value that has ended, and says when. It has the object woken when the others do.
func (p *planner) firstExpired(entryOf func(name string) record.Entry) (name, ended string) {
	for _, name := range p.names {
		if !p.derives(name) && !p.issues(name) {
			continue
		}
		entry := entryOf(name)
		_, expiry := p.term(name, entry)
		if entry.Credential != nil {
			expiry = entry.Credential.Expires
		}
		if p.passed(expiry) {
			return name, fmt.Sprintf("%q expired at %s", name, expiry.UTC().Format(time.RFC3339))
		}
	}
	return "", ""
}

// inUse returns a value as workloads have it. The record is ahead of that while the Secret cannot be written.
func (p *planner) inUse(name string) record.Entry {
	entry := p.starting[name]
	if p.lastPublished(name).Version < entry.Version && !bytes.Equal(p.live.Data[name], entry.Data) {
		entry.Data, entry.Credential = entry.Previous, nil
	}
	if data, ok := p.live.value(name); ok {
		entry.Data = data
	}
	if p.stamp != nil {
		entry.Credential = p.stamp.Values[name].Credential
	}
	return entry
}
