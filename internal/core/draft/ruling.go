package draft

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Two sides have different bytes for one key, and either may be the one in use. A person settles that with a
// Resolution. It becomes a ruling, which is stored in the record beside the disputed bytes before anything
// is overwritten. So the reconciles that carry it out need no order, and can be repeated.

// Undecided is the ruling on a dispute that nobody has settled.
const Undecided record.Side = ""

// Dispute is bytes that stand against the record's, or in the way of what Holdfast would write.
type Dispute struct {
	Key  string
	From record.Side
	Data []byte
}

// InSecret returns the dispute over what the Secret has under a key.
func (d Draft) InSecret(key string) Dispute {
	return Dispute{key, record.SecretSide, d.Live.Data[key]}
}

// Refer puts a dispute before people, and returns which of the sides they have chosen, or Undecided. A value's
// bytes in the Secret are set aside either way, because that Secret may be deleted before anyone chooses.
func (e *Editor) Refer(dispute Dispute, sides ...record.Side) record.Side {
	ordered := e.isOrdered(dispute, sides)
	if ordered || e.Spec.HasValue(dispute.Key) && dispute.From == record.SecretSide && len(dispute.Data) > 0 {
		switch noRoom := e.SetAside(dispute.Key, dispute.From, dispute.Data); {
		case !ordered:
		case noRoom != nil:
			e.unruled = noRoom
		default:
			a := &e.asides[e.asideIndex(dispute.Key, dispute.Data)]
			a.Ruling, a.RuledAt, e.ruled = e.Resolution.Take, 0, true
		}
	}
	if a, _ := e.Aside(dispute.Key, dispute.Data); slices.Contains(sides, a.Ruling) {
		return a.Ruling
	}
	return Undecided
}

// Require is Refer where only one side can win. It returns the problem until someone has chosen that side.
func (e *Editor) Require(dispute Dispute, side record.Side, problem *unready.Problem) *unready.Problem {
	if e.Refer(dispute, side) == Undecided {
		return problem
	}
	return nil
}

// isOrdered reports whether the waiting Resolution is for a dispute.
func (d Draft) isOrdered(dispute Dispute, sides []record.Side) bool {
	r := d.Resolution
	if !slices.Contains(sides, r.Take) || r.Value != order.Everything && !r.Names(d.Spec, dispute.Key) {
		return false
	}
	// Two stores can each differ from the record. An order for "the store" takes the first, which is the one that was reported.
	earlier := slices.IndexFunc(d.asides, func(a record.Aside) bool { return a.Key == dispute.Key && a.Ruling == r.Take && a.RuledAt == 0 })
	return r.Take != record.StoreSide || earlier < 0 || d.asides[earlier].Is(dispute.Key, dispute.Data)
}

// Overrule refers a key that another program sets, and reports whether Holdfast is to write over it.
// It does so once for each ruling: if that program sets the key back, the conflict is back.
func (e *Editor) Overrule(dispute Dispute) bool {
	if e.Refer(dispute, record.RecordSide) == Undecided {
		return false
	}
	written := int64(0)
	if e.Status.Published.Lineage == e.record.Lineage {
		written = e.Status.Published.Sequence
	}
	if e.Stamp != nil && !e.Foreign {
		written = max(written, e.Stamp.Sequence)
	}
	a, _ := e.Aside(dispute.Key, dispute.Data)
	return a.RuledAt == 0 || written < a.RuledAt
}

// Prefer makes the bytes that won a ruling the value. Those that lose are set aside.
func (e *Editor) Prefer(name string, loser, winner record.Entry) {
	e.concede(name, loser, winner)
	e.Change(name, winner, Permitted)
}

func (e *Editor) concede(name string, loser, winner record.Entry) {
	for _, data := range [][]byte{loser.Previous, loser.Data} {
		if len(data) == 0 || bytes.Equal(data, winner.Data) {
			continue
		}
		if noRoom := e.SetAside(name, record.RecordSide, data); noRoom != nil {
			e.unruled = noRoom
		}
	}
	e.Flag(name, Permitted)
}

// Choose is Prefer for bytes that come with no history. They stand in for no rotation that is waiting.
func (e *Editor) Choose(name string, data []byte, origin v1alpha1.Origin) {
	old := e.Entry(name)
	next := e.Successor(name, old, data, origin)
	if old.Version > 0 {
		next.Revision, next.Refusal = old.Revision, old.Refusal
	}
	e.Prefer(name, old, next)
}

// ShowBefore gives a value that was just chosen the previous one that went with it, unless that is nil.
// Data that came with a backup may be encrypted with the key before its last, and none with the one that lost.
func (e *Editor) ShowBefore(name string, previous []byte) {
	if entry := e.Entry(name); len(previous) > 0 {
		entry.Version = max(entry.Version, 2)
		entry.Previous, entry.PreviousEncoding, entry.Replaces = previous, "", cmp.Or(entry.Replaces, entry.Version-1)
		e.Amend(name, entry)
	}
}

// HasRulingOn reports whether someone has settled a conflict over a key, and that is still being carried out.
func (d Draft) HasRulingOn(key string) bool {
	return slices.ContainsFunc(d.asides, func(a record.Aside) bool { return a.Key == key && a.Ruling != Undecided })
}

// Ruled reports whether the waiting Resolution has settled something, and why it cannot be carried out, if so.
func (d Draft) Ruled() (bool, *unready.Problem) { return d.ruled, d.unruled }

// TakeAsides carries out a Resolution that met no conflict: it takes an edit that was undone, or imported bytes.
func (d Draft) TakeAsides() Draft {
	e := d.Edit()
	for _, a := range d.Resolution.Takes(d.Spec, &record.Record{Values: d.record.Values, SetAside: d.asides}) {
		if e.Setter(a.Key) == "" { // Or it would be set back at once.
			e.Choose(a.Key, a.Data, v1alpha1.OriginAdopted)
			if previous := record.ShownBeside(d.asides, a); previous != nil {
				e.ShowBefore(a.Key, previous)
				e.asides[e.asideIndex(a.Key, previous)].Shown = false
			}
			e.ruled = true
		}
	}
	return e.Draft
}

// CloseRulings ends the rulings, once every copy agrees with the record. What has become a value is no longer set aside.
func (e *Editor) CloseRulings() {
	e.asides = slices.DeleteFunc(e.asides, func(a record.Aside) bool {
		return len(a.Data) == 0 || bytes.Equal(a.Data, e.Entry(a.Key).Data) || a.From == record.PrunedSide && bytes.Equal(a.Data, e.Live.Data[a.Key])
	})
	for i, a := range e.asides {
		e.asides[i] = withoutRuling(a)
	}
}

func withoutRuling(a record.Aside) record.Aside {
	a.Rejected = a.HasLost() && (a.From == record.BackupSide || a.From == record.PrunedSide) // Only those would be taken up again unasked.
	a.Ruling, a.RuledAt, a.Deferred = Undecided, 0, false
	return a
}
