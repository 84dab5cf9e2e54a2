// Package draft holds the record that a reconcile is preparing, and guards every change to it.
//
// A Draft is a value: it answers questions and never changes. A stage that has something to change asks it for
// an Editor, which works on a copy, and returns the Editor's Draft. Once a draft is open, Editor.Change is
// the only way to give a value other bytes, and Seal is the only way to a record that has them.
package draft

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Mode is what a draft is for.
type Mode int

const (
	// Full publishes the object's present spec.
	Full Mode = iota
	// Renew looks after the last good Secret while the present spec fails. It repairs it, and renews what would expire.
	Renew
	// Repair only puts the last good Secret back as it was, while the present spec waits for an answer.
	Repair
)

// Given is the facts that a draft is opened from.
type Given struct {
	Object *v1alpha1.GeneratedSecret
	Spec   *spec.Spec
	Mode   Mode
	// Target is the place that is to be written, and Former are others that the values may be in.
	Target history.Place
	Former []history.Place
	// Appliers names the Flux objects whose inventories list the target's Secret.
	Appliers []string
	// RecordLabels are those that the controller sets on every record.
	RecordLabels map[string]string
	// Source is what Flux is applying the object from.
	Source v1alpha1.Source
	// Home is this cluster and namespace.
	Home string

	Now          time.Time
	DefaultGrace time.Duration
	// Nonce is random. It becomes a new record's lineage, and goes into the IDs of credentials and into restart tokens.
	Nonce string
}

// Start is what all the drafts of one reconcile share. It must not be changed.
type Start struct {
	Given
	Status   *v1alpha1.GeneratedSecretStatus
	Commands prose.Commands
	// Resolution is the order of `holdfast resolve` that is waiting, if any.
	Resolution order.Resolution

	// Live is the target's Secret. It is nil if opening did not get that far.
	Live *ownership.Secret
	history.Copies
	// Foreign is true if the Stamp comes from a record of another lineage than Stored.
	Foreign bool
	// Carried is the record of a former place whose values are being carried over, or nil.
	Carried *record.Record
	// RenameUnmet is true if the object is new, and spec.renamedFrom names nothing.
	RenameUnmet bool
	// Recalled has the values as the record and the Secret have them. Starting
	// has them with what the status and former places add, and is nil unless opening succeeded.
	Recalled, Starting map[string]record.Entry

	sequence     int64           // The one that the record starts from.
	formerStamps []*record.Stamp // Those that Holdfast wrote in this namespace.
}

// Flag is something that a reconcile has found out about a key.
type Flag uint8

const (
	// Made marks a value whose bytes are new in this reconcile.
	Made Flag = 1 << iota
	// Permitted marks a value that its lock does not hold in this reconcile.
	Permitted
	// Disputed marks a key that stays in the Secret as someone else wrote it.
	Disputed
	// Overruled marks a key that is written though someone else sets it.
	Overruled
	// forgotten marks a value that an order has dropped.
	forgotten
)

// Draft is the record to store, as far as it has been worked out.
type Draft struct {
	*Start

	record *record.Record
	asides []record.Aside
	flags  map[string]Flag
	// shed is true if previous values were dropped to make room, which must not set them aside.
	shed bool
	// ruled is true if the Resolution has settled something, and unruled is why it cannot be carried out.
	ruled   bool
	unruled *unready.Problem
}

// Record returns the record. It must not be changed.
func (d Draft) Record() *record.Record { return d.record }

// Entry returns a value, or the zero Entry.
func (d Draft) Entry(name string) record.Entry { return d.record.Values[name] }

// Knows reports whether a value has ever existed, though its bytes may be lost.
func (d Draft) Knows(name string) bool {
	_, known := d.record.Values[name]
	return known
}

// Is reports whether a key has a flag.
func (d Draft) Is(key string, flag Flag) bool { return d.flags[key]&flag != 0 }

// All returns the keys that have a flag, sorted.
func (d Draft) All(flag Flag) []string {
	return dict.Where(d.flags, func(_ string, flags Flag) bool { return flags&flag != 0 })
}

// Holes returns the declared values that lack their bytes, or the previous ones that a template shows.
func (d Draft) Holes() []string {
	return d.Spec.Where(func(name string) bool {
		entry := d.Entry(name)
		return entry.Version > 0 && (entry.Lost() || entry.PreviousInUse && len(entry.Previous) == 0)
	})
}

// WithRecordOf returns the draft with another's record, such as an earlier one's. What it has set aside, flagged and ruled stays.
func (d Draft) WithRecordOf(other Draft) Draft {
	d.record = other.record
	return d
}

// Reshape returns the draft for another spec.secret.
func (d Draft) Reshape(secret v1alpha1.SecretSpec) Draft {
	start, reshaped := *d.Start, *d.Spec
	reshaped.Secret, start.Spec, d.Start = secret, &reshaped, &start
	return d
}

// Editor changes a copy of a Draft.
type Editor struct{ Draft }

// Edit returns an Editor that starts from the draft.
func (d Draft) Edit() *Editor {
	d.record, d.asides, d.flags = d.record.Clone(), slices.Clone(d.asides), maps.Clone(d.flags)
	return &Editor{d}
}

// Flag gives a key a flag.
func (e *Editor) Flag(key string, flag Flag) {
	if e.flags == nil {
		e.flags = map[string]Flag{}
	}
	e.flags[key] |= flag
}

// Update changes the record's bookkeeping. Its values are out of reach meanwhile.
func (e *Editor) Update(edit func(r *record.Record)) {
	values := e.record.Values
	e.record.Values = nil
	edit(e.record)
	e.record.Values = values
}

// Transition moves a credential on in the ledger.
func (e *Editor) Transition(id string, event ledger.Event) {
	e.record.Ledger = ledger.On(e.record.Ledger, id, event)
}
