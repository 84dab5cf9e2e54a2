// Package ledger moves an issued credential between its states. Both reconcilers go through its one table.
//
// A record's ledger lists the credentials that may exist at their provider and are no value's current one.
package ledger

import (
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// State is where a credential is in its life.
type State string

// The states. A ledger has no entry for Unlisted, Current or Revoked.
const (
	// Unlisted is a credential that the ledger does not have, for whichever reason.
	Unlisted State = "unlisted"
	// Pending is an attempt: the provider may or may not have issued it.
	Pending State = "pending"
	// Abandoned is an attempt that failed or ran out of time. It is revoked in case it was issued.
	Abandoned State = "abandoned"
	// Current is a value's credential.
	Current State = "current"
	// AwaitingRollout has been replaced, and workloads may still run with it.
	AwaitingRollout State = "awaiting rollout"
	// InGrace has been replaced everywhere, and stays good until its deadline.
	InGrace State = "in grace"
	// Revoking may have been revoked, so it can never become the value again.
	Revoking State = "revoking"
	// Revoked is gone from the provider, or has been given up.
	Revoked State = "revoked"
)

// StateOf returns that of a ledger's entry.
func StateOf(entry record.LedgerEntry) State {
	switch {
	case entry.State == record.Pending:
		return Pending
	case entry.State != record.Retired:
		return Abandoned
	case entry.GraceFrom.IsZero():
		return AwaitingRollout
	case entry.Revoking:
		return Revoking
	}
	return InGrace
}

// Kind is what happens to a credential.
type Kind string

// The kinds of event, with the fields of Event that each needs.
const (
	// Attempted is the decision to ask the provider for Entry.
	Attempted Kind = "attempted"
	// Failed ends an attempt for a Cause. What it may have left is to be revoked at RevokeAt.
	Failed Kind = "failed"
	// BecameValue is the end of a successful attempt, or a rollback.
	BecameValue Kind = "became the value"
	// Replaced is the arrival of a successor for Entry, or the deletion of its value.
	Replaced Kind = "replaced"
	// RolledOut starts the grace period At a time.
	RolledOut Kind = "rolled out"
	// Scheduled sets the end of the grace period, RevokeAt.
	Scheduled Kind = "scheduled"
	// Released starts a grace period anew At a time, until RevokeAt, because the object was deleted under Delete.
	Released Kind = "released"
	// Reprieved stops the grace period, because such an object is back.
	Reprieved Kind = "reprieved"
	// RevocationBegan comes before the call, and RevocationRefused after an answer that leaves the credential alive.
	RevocationBegan   Kind = "revocation began"
	RevocationRefused Kind = "revocation refused"
	// Ended is a revocation that the provider has confirmed, or one that is given up and reported.
	Ended Kind = "ended"
)

// Event is a Kind with its particulars.
type Event struct {
	Kind         Kind
	Entry        record.LedgerEntry
	At, RevokeAt time.Time
	Cause        string
}

// transition has the states in which an event counts, the state that each leads to, and what it does to the entry.
type transition struct {
	moves  map[State]State
	effect func(entry *record.LedgerEntry, e Event)
}

var transitions = map[Kind]transition{
	Attempted: {
		map[State]State{Unlisted: Pending},
		func(entry *record.LedgerEntry, _ Event) { entry.State = record.Pending },
	},
	Failed: {
		map[State]State{Pending: Abandoned},
		func(entry *record.LedgerEntry, e Event) {
			entry.State, entry.Failure, entry.RevokeAt = record.Abandoned, e.Cause, e.RevokeAt
		},
	},
	// A restored record can list a credential in any state, though the Secret shows that it is the value.
	BecameValue: {
		moves: map[State]State{Pending: Current, Abandoned: Current, AwaitingRollout: Current, InGrace: Current, Revoking: Current},
	},
	Replaced: {
		map[State]State{Unlisted: AwaitingRollout},
		func(entry *record.LedgerEntry, _ Event) { entry.State = record.Retired },
	},
	RolledOut: {
		map[State]State{AwaitingRollout: InGrace},
		func(entry *record.LedgerEntry, e Event) { entry.GraceFrom = e.At },
	},
	Scheduled: {
		map[State]State{InGrace: InGrace, Revoking: Revoking},
		func(entry *record.LedgerEntry, e Event) { entry.RevokeAt = e.RevokeAt },
	},
	Released: {
		map[State]State{AwaitingRollout: InGrace, InGrace: InGrace, Revoking: Revoking},
		func(entry *record.LedgerEntry, e Event) { entry.GraceFrom, entry.RevokeAt = e.At, e.RevokeAt },
	},
	Reprieved: {
		map[State]State{AwaitingRollout: AwaitingRollout, InGrace: AwaitingRollout, Revoking: AwaitingRollout},
		func(entry *record.LedgerEntry, _ Event) { entry.GraceFrom, entry.RevokeAt = time.Time{}, time.Time{} },
	},
	// A record that a rename left behind may never have seen the rollout. It too must refuse a rollback.
	RevocationBegan: {
		map[State]State{AwaitingRollout: AwaitingRollout, InGrace: Revoking, Revoking: Revoking},
		func(entry *record.LedgerEntry, _ Event) { entry.Revoking = true },
	},
	RevocationRefused: {
		map[State]State{AwaitingRollout: AwaitingRollout, InGrace: InGrace, Revoking: InGrace},
		func(entry *record.LedgerEntry, _ Event) { entry.Revoking = false },
	},
	Ended: {
		moves: map[State]State{Pending: Revoked, Abandoned: Revoked, AwaitingRollout: Revoked, InGrace: Revoked, Revoking: Revoked},
	},
}

// On returns a ledger after an event for one credential. Events are repeated after a crash and arrive
// late from a second controller, so one that does not count in the credential's state changes nothing.
func On(entries []record.LedgerEntry, id string, e Event) []record.LedgerEntry {
	i, from := slices.IndexFunc(entries, func(entry record.LedgerEntry) bool { return entry.ID == id }), Unlisted
	if i >= 0 {
		from = StateOf(entries[i])
	}
	t := transitions[e.Kind]
	to, counts := t.moves[from]
	if !counts {
		return entries
	}
	entries = slices.Clone(entries)
	switch {
	case to == Current || to == Revoked:
		return slices.DeleteFunc(entries, func(entry record.LedgerEntry) bool { return entry.ID == id })
	case from == Unlisted:
		i, entries = len(entries), append(entries, e.Entry)
	}
	t.effect(&entries[i], e)
	return entries
}

// Retire returns a record's ledger with the credential of a version that the record no longer has as its value, if there is one.
func Retire(r *record.Record, name string, old record.Entry) []record.LedgerEntry {
	c := old.Credential
	if c == nil || old.Revoked || r.Using(c.ID) != "" {
		return r.Ledger
	}
	return On(r.Ledger, c.ID, Event{Kind: Replaced, Entry: record.LedgerEntry{Credential: *c, Value: name, Version: old.Version}})
}
