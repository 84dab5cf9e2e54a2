package draft

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Blank returns a draft that has looked at nothing, for a spec that is invalid.
func Blank(given Given) Draft {
	obj := given.Object
	given.Target = given.Target.Decoded()
	return Draft{record: &record.Record{Values: map[string]record.Entry{}}, Start: &Start{
		Given: given, Status: &obj.Status, Commands: prose.Commands{Namespace: obj.Namespace, Name: obj.Name}, Resolution: order.ResolutionOn(obj, given.Target),
	}}
}

// Open returns the first draft: all that the record, the Secret, the status and former places know.
// With a problem, the draft has what was set aside or ruled on the way.
func Open(given Given) (Draft, *unready.Problem) {
	o := opener{Editor: &Editor{Blank(given)}}
	problem := unready.First(o.checkRival, o.recall, o.settleHistories, o.checkTakeover, o.carryOver)
	if problem == nil {
		o.identify()
		o.complete()
	}
	return o.Draft, problem
}

// opener is the only Editor that fills in the Start. What it does to values is where a lock counts from.
type opener struct {
	*Editor
	here     history.Memory
	tookOver bool // The target is what spec.renamedFrom held.
}

func (o *opener) checkRival() *unready.Problem {
	if o.Target.Rival != "" {
		return unready.Conflict("Secret %q belongs to GeneratedSecret %q; give one of the two objects another spec.secret.name", o.Target.Name, o.Target.Rival)
	}
	return nil
}

// recall merges the target's two copies.
func (o *opener) recall() (problem *unready.Problem) {
	o.Live = ownership.Of(o.Target.Secret, o.Appliers)
	for _, place := range o.Former {
		if stamp := place.Copies().Stamp; stamp != nil && place.WrittenHere() {
			o.formerStamps = append(o.formerStamps, stamp)
		}
	}
	place, problem := o.readable()
	if problem != nil {
		return problem
	}
	o.here, problem = place.Combine(o.Object)
	o.Copies, o.Foreign, o.record = o.here.Copies, o.here.Foreign, cmp.Or(o.here.Merged, o.record)
	if problem == nil && o.Stored != nil {
		o.asides = slices.Clone(o.Stored.SetAside)
	}
	return problem
}

// readable returns the target without a damaged copy, if someone has ruled that the Secret's keys are to be taken as they are.
func (o *opener) readable() (history.Place, *unready.Problem) {
	place := o.Target
	storedErr, stampErr := place.Errors()
	badRecord := errors.Is(storedErr, record.ErrDamaged)
	badStamp := errors.Is(stampErr, record.ErrDamaged) && place.Stored() == nil && (storedErr == nil || badRecord)
	var problem *unready.Problem
	if badRecord {
		problem = o.Require(Dispute{place.Record.Name, record.RecordSide, place.Record.Data[record.Key]}, record.SecretSide, unready.Conflict(
			"record %q %s; restore it from a backup, or run %s to have the values read back from Secret %q and the damaged text kept",
			place.Record.Name, storedErr, o.Commands.Resolve(record.SecretSide), place.Name))
	}
	if badStamp && problem == nil {
		problem = o.Require(Dispute{From: record.SecretSide}, record.SecretSide, unready.Conflict(
			"Secret %q has no record and its annotation %s %s; restore either one, or run %s to adopt the keys as they are",
			place.Name, v1alpha1.StampAnnotation, stampErr, o.Commands.Resolve(record.SecretSide)))
	}
	return place.Readable(badRecord, badStamp), problem
}

// settleHistories reports, or settles as ruled, the values for which the Secret comes from another history than the record.
func (o *opener) settleHistories() *unready.Problem {
	var open []string
	for _, name := range slices.Concat(o.here.Differing, o.Spec.Where(o.isLockedAndOvertaken)) {
		ours, theirs := o.Stored.Values[name], o.Stamp.Values[name]
		next := ours
		switch o.Refer(o.InSecret(name), record.SecretSide, record.RecordSide) {
		case Undecided:
			open = append(open, name)
			o.Flag(name, Disputed)
			o.Change(name, ours, Found)
			continue
		case record.SecretSide:
			next = history.Supersede(ours, theirs)
			next.Data, next.Origin, next.Synced, next.Replaces = o.Live.Data[name], v1alpha1.OriginRestored, nil, ours.Version
			next.Version = max(ours.Version+1, theirs.Version)
			o.concede(name, ours, next)
		case record.RecordSide:
			if !o.Foreign {
				next.Version = theirs.Version + 1
			}
		}
		next.Revision = o.Entry(name).Revision
		o.Change(name, next, Found)
	}
	switch advice := o.Commands.Choice; {
	case len(open) == 0, o.Mode != Full && !o.Foreign:
		return nil
	case !o.Foreign:
		return unready.Conflict("%s is locked, and Secret %q has been replaced by a copy with other bytes; %s", prose.Quote(open...), o.Target.Name, advice(record.SecretSide, open...))
	default:
		return unready.Conflict("Secret %q and record %q have separate histories and differ in %s; %s", o.Target.Name, o.Target.Record.Name, prose.Quote(open...), advice(record.SecretSide, open...))
	}
}

// isLockedAndOvertaken reports whether the Secret shows a later version of a locked value that this object never published. A Secret
// that is ahead usually means that the record is an old backup, but not if the status agrees with the record, or the record has seen those bytes.
func (o *opener) isLockedAndOvertaken(name string) bool {
	if o.Stored == nil || o.Stamp == nil || o.Foreign || !o.Spec.IsLocked(name) {
		return false
	}
	was := o.Stored.Values[name]
	data, present := o.Live.Value(name)
	_, seen := o.Aside(name, data)
	witnessed := seen || o.Status.Published.Lineage == o.Stored.Lineage && history.Reported(o.Object, name).Version == was.Version
	overtaken := history.Compare(was, record.Entry{Info: o.Stamp.Values[name]}) == history.Behind
	return overtaken && witnessed && present && !was.Lost() && !bytes.Equal(was.Data, data) && !o.Live.WroteHere(name)
}

// identify says whose record it is, and for which Secret.
func (o *opener) identify() {
	r := o.record
	if o.here.Merged == nil && o.Carried == nil {
		r.Lineage = cmp.Or(o.Status.Published.Lineage, o.Nonce)
	}
	r.Format, r.Secret, r.Labels = record.Format, o.Target.Name, dict.Overlay(o.RecordLabels, o.Spec.Secret.RecordLabels)
	if o.Mode == Full { // An object that has only looked after the Secret has not taken it over.
		r.Holder = o.Object.Name
	}
	if r.Namespace != "" {
		r.Namespace = o.Object.Namespace
	}
	if o.Live.Exists {
		// With neither a stamp nor a record, nothing says that Holdfast created the Secret.
		r.Type, r.Adopted = o.Live.Type, r.Adopted || o.Stamp == nil && (o.Stored == nil || o.Live.UID != o.Status.Published.SecretUID)
	}
}

// complete adds what the status and former places know.
func (o *opener) complete() {
	o.Recalled, o.record = o.record.Values, history.WithStatus(o.record, o.Stamp, *o.Status)
	for _, place := range o.Former {
		holes := o.Holes()
		if len(holes) == 0 {
			break
		}
		if m, problem := place.Recall(o.Object); problem == nil && m.Merged != nil && m.Merged.Lineage == o.record.Lineage && place.WrittenHere() {
			for _, name := range holes {
				o.Change(name, history.Fill(o.Entry(name), m.Merged.Values[name]), Found)
			}
		}
	}
	o.sequence, o.Starting = o.record.Sequence, maps.Clone(o.record.Values)
	// A record that was rebuilt or is behind does not know of a rollout. The status may.
	if o.record.Digest == "" && !o.RolloutReported() {
		o.record.RolledOut = o.record.Changes
	}
}
