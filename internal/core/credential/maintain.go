package credential

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// maintainer is the stage that looks after issued values. What goes wrong here stops
// only readiness: the other values are published while a provider is down.
type maintainer struct {
	*draft.Editor
	issuing Issuing
	answers ask.Answers
	needs   stage.Needs
	health  Health
}

// Maintain verifies the named issued values, and takes the next step towards a new credential for each that needs one.
func Maintain(d draft.Draft, names []string, issuing Issuing, answers ask.Answers) (draft.Draft, Health, stage.Needs) {
	if len(names) == 0 {
		return d, nil, stage.Needs{}
	}
	m := maintainer{Editor: d.Edit(), issuing: issuing, answers: answers, health: Health{}}
	for _, name := range names {
		switch problem := m.referFirst(name); {
		case problem != nil:
			m.needs.Stop(stage.Readiness, problem)
		case m.Entry(name).Lost():
			m.attempt(name)
		default:
			m.rotate(name)
		}
	}
	return m.Draft, m.health, m.needs
}

// referFirst asks before a first credential is issued in the place of one that Holdfast knows nothing of.
func (m *maintainer) referFirst(name string) (problem *unready.Problem) {
	if m.Knows(name) {
		return nil
	}
	if _, inSecret := m.Live.Value(name); inSecret && !m.Wrote(name) {
		problem = m.Require(m.InSecret(name), record.RecordSide, unready.Conflict(
			"Secret %q already has the key %q, and Holdfast cannot verify or revoke what it did not issue; declare it as existing, or run %s to issue a new one and keep those bytes",
			m.Target.Name, name, m.Commands.Resolve(record.RecordSide, name)))
	}
	if orphan := m.issuing.Orphans[name]; problem == nil && orphan != "" {
		problem = m.Require(draft.Dispute{Key: name, From: record.RecordSide}, record.RecordSide, unready.Because(v1alpha1.ValueLostReason,
			"%q was issued before, as IssuedCredential %s, and is in neither Secret %q nor its record; restore them, or run %s to issue a new one and leave that one working",
			name, orphan, m.Target.Name, m.Commands.Resolve(record.RecordSide, name)))
	}
	return problem
}

// rotate verifies a value that has bytes, and replaces it when that is asked or due.
func (m *maintainer) rotate(name string) {
	entry, source := m.Entry(name), m.Spec.Parts[name].Request.Source
	fromSource := entry.Credential != nil && entry.Credential.Source == source
	var ended string
	if fromSource {
		ended = m.verify(name)
	}
	earlier := len(m.needs.Holds)
	state, until := value.Classify(m.Draft, name)
	m.needs.Wake(until, m.Now)
	switch wanted := state.NeedsNewBytes(); {
	case inLedger(m.Draft, name, record.Pending) != nil:
		m.attempt(name)
	case !wanted && !fromSource:
		m.needs.Stop(stage.Readiness, unready.Because(v1alpha1.ValueMissingReason,
			"%q holds a value that %s did not issue; to replace it, raise rotation.revision above %d while it is neither locked nor kept by another", name, source, entry.Revision))
	case !wanted, m.health.AwaitsTurn(m.Draft, name):
	case m.IsPublished(name):
		m.attempt(name)
	default: // Not while the last one has yet to reach the Secret.
		m.needs.Await(stage.Readiness)
	}
	if m.health[name] != dead {
		return
	}
	// That it has ended comes first, and then why it has no successor yet.
	next := fmt.Sprintf("raise rotation.revision above %d for a new one", entry.Revision)
	if cause := (stage.Needs{Holds: m.needs.Holds[earlier:]}).Problem(stage.Readiness); cause != nil {
		next = cause.Message
	} else if state.NeedsNewBytes() {
		next = "a new one is being issued"
	}
	problem := unready.Because(v1alpha1.ExpiredReason, "%q: credential %s %s; %s", name, entry.Credential.ID, ended, next)
	m.needs.Holds = slices.Insert(m.needs.Holds, earlier, stage.Hold{Stops: stage.Readiness, Problem: problem})
}

// inLedger returns a value's first credential in a state, of those from this home and from its present backend.
func inLedger(d draft.Draft, name string, state record.State) *record.LedgerEntry {
	r := d.Record()
	i := slices.IndexFunc(r.Ledger, func(listed record.LedgerEntry) bool {
		return listed.Value == name && listed.State == state && listed.Home == d.Home && r.Using(listed.ID) == "" &&
			BackendOf(listed.Credential).String() == d.Spec.Parts[name].Request.Backend.String()
	})
	if i < 0 {
		return nil
	}
	return &r.Ledger[i]
}

// clockSlack allows for the clocks of two controllers.
const clockSlack = time.Minute

// attempt takes the next step towards a new credential. There is one attempt at a time, and none until a failed one has been cleared away.
func (m *maintainer) attempt(name string) {
	if pending := inLedger(m.Draft, name, record.Pending); pending != nil {
		if pending.IssueBy.Sub(m.Now) > m.issuing.Timeout+clockSlack { // That is too long to leave the status as it is.
			m.needs.Stop(stage.Readiness, unready.Because(v1alpha1.IssueFailedReason, "%q: an attempt from before the clock was set back has yet to run out; Holdfast then tries again", name))
		} else {
			m.needs.Await(stage.Readiness)
		}
		if pending.Process == m.issuing.Process && m.issuing.Announced[pending.ID] {
			m.needs.Issue = append(m.needs.Issue, *pending)
		}
		return
	}
	request, setback, wanted := m.Spec.Parts[name].Request, m.issuing.Setbacks[name], m.Spec.Wanted(name, m.Home)
	if last := m.Entry(name).Credential; last != nil && request.SameAccount(BackendOf(*last), last.Parameters) {
		wanted.Handle = last.Handle
	}
	r := m.needs.Call(m.answers, ask.Question{Call: ask.Prepare, Value: name}, wanted)
	abandoned := slices.IndexFunc(m.Record().Ledger, func(listed record.LedgerEntry) bool {
		return listed.Value == name && listed.State == record.Abandoned && listed.Home == m.Home && listed.Location == Location(r.Location)
	})
	failed := func(cause string) {
		m.needs.Stop(stage.Readiness, unready.Because(v1alpha1.IssueFailedReason, "%q: %s did not issue it: %s; Holdfast keeps trying", name, request.Backend, cause))
	}
	switch {
	case abandoned >= 0:
		failed(m.Record().Ledger[abandoned].Failure)
	case setback.NotBefore.After(m.Now):
		m.needs.Wake(setback.NotBefore, m.Now)
		failed(setback.Message)
	case r.Problem != nil:
		m.needs.Stop(stage.Readiness, unready.Because(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err != nil:
		failed(r.Err.Message)
	case r.Pending:
		m.needs.Await(stage.Readiness)
	default:
		wanted.Handle, wanted.Location = string(r.Entry.Value), Location(r.Location)
		m.begin(name, wanted)
	}
}

func (m *maintainer) begin(name string, wanted record.Credential) {
	part, issueBy := m.Spec.Parts[name], m.Now.UTC().Add(m.issuing.Timeout)
	wanted.ID = record.ShortDigest(m.Nonce+name) + record.ShortDigest(name+m.Nonce)
	m.Transition(wanted.ID, ledger.Event{Kind: ledger.Attempted, Entry: record.LedgerEntry{
		Credential: wanted, Value: name, Version: m.Entry(name).Version + 1,
		Process: m.issuing.Process, IssueBy: issueBy, SettlesAt: issueBy.Add(m.issuing.Timeout / 2),
		Revision: part.Rotation.Revision, Recipe: part.Request.Recipe(),
	}})
	m.needs.Await(stage.Readiness)
}
