package draft

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// checkTakeover lets the object succeed another one unasked only if the Secret
// keeps all its keys. The other may merely be pruned for a moment.
func (o *opener) checkTakeover() *unready.Problem {
	// The record can name an object that came in between and never published.
	wrote := func(name string) bool { return o.record.Holder == name || o.Stamp != nil && o.Stamp.Holder == name }
	from := o.Spec.RenamedFrom
	named := from != "" && wrote(from)
	// The holder of a Secret that was copied in is another namespace's, so the object of that name here may still have values to bring.
	if named && !o.Target.IsCopy() {
		o.record.RenamedFrom, o.tookOver = from, true
	}
	if o.Stamp == nil || wrote(o.Object.Name) || named {
		return nil
	}
	undeclared := slices.DeleteFunc(o.Stamp.AllKeys(), func(key string) bool {
		name, _, _ := strings.Cut(key, ".")
		return o.Spec.HasKey(key) || o.Spec.IsIssued(name)
	})
	if len(undeclared) == 0 {
		return nil
	}
	return unready.Conflict("Secret %q holds %s for GeneratedSecret %q; to take it over, declare them too or set spec.renamedFrom to %[3]q", o.Target.Name, prose.Quote(undeclared...), o.Stamp.Holder)
}

// carryOver brings the values from the Secret that the object declared before.
func (o *opener) carryOver() *unready.Problem {
	found, problem := history.Search{Object: o.Object, Spec: o.Spec, Target: o.Target, Former: o.Former, Here: o.here, TookOver: o.tookOver, Adopt: o.adopt}.Run()
	from := found.Record
	o.RenameUnmet = found.Unmet
	if from == nil {
		return problem
	}

	next := from.Clone()
	next.Adopted, next.Sequence = o.record.Adopted, max(next.Sequence, o.record.Sequence)
	next.RenamedFrom, next.Spec, next.PublishedFor, next.Beside, next.Left = o.Spec.RenamedFrom, nil, "", "", nil
	if problem := o.absorb(next, found); problem != nil {
		return problem
	}
	if history.PublishedBy(o.Object, from) {
		next.Left = dict.Overlay(from.Left, map[string]types.UID{from.Secret: o.Object.UID})
		delete(next.Left, o.Target.Name)
	}
	for _, a := range from.SetAside {
		if _, kept := o.Aside(a.Key, a.Data); !kept && len(a.Data) > 0 {
			o.asides = append(o.asides, withoutRuling(a))
		}
	}
	o.record, o.Carried = next, from
	return nil
}

// adopt returns a record of the declared keys of a former Secret that has no record or stamp.
func (o *opener) adopt(place history.Place) *record.Record {
	r := &record.Record{Header: record.Header{Lineage: o.Nonce, Secret: place.Name}, Type: place.Secret.Type, Values: map[string]record.Entry{}}
	if o.here.Merged != nil {
		r.Lineage = o.here.Merged.Lineage
	}
	for _, name := range o.Spec.Names {
		if data, usable := ownership.Value(place.Secret, name); usable {
			r.Values[name] = o.Successor(name, record.Entry{}, data, v1alpha1.OriginAdopted)
		}
	}
	return r
}

// absorb adds to next, a copy of the former record, what the target held before.
// Where the two disagree and either value may be the one in use, someone must choose.
func (o *opener) absorb(next *record.Record, former history.Predecessor) *unready.Problem {
	target, from := o.record, former.Record
	ownsTarget := history.HeldBy(o.Object, target)
	// The target is a place that these values have been in, and nothing has happened there since.
	leftBehind := target.Lineage == from.Lineage && !former.InUse && !former.HasDiverged(target, o.Object.Namespace) &&
		(!history.MovedOn(target, from) && (ownsTarget || target.Holder == from.Holder || !o.Live.Exists) || ownsTarget && history.HeldBy(o.Object, from))
	var open []string
	for _, name := range dict.Keys(dict.Overlay(next.Values, target.Values)) {
		var settled bool
		next.Values[name], settled = o.absorbValue(name, from, leftBehind)
		if former.Abroad && target.Lineage == from.Lineage && history.Compare(o.Entry(name), next.Values[name]) == history.Behind {
			next.Values[name] = history.InPlaceOf(o.Entry(name), next.Values[name])
		}
		if !settled {
			open = append(open, name)
		}
	}
	if len(open) == 0 {
		return nil
	}
	title := fmt.Sprintf("the former Secret %q", from.Secret)
	if former.InUse {
		title += fmt.Sprintf(", which is still declared by GeneratedSecret %q,", from.Holder)
	}
	return unready.Conflict("Secret %q differs from %s in %s; undo the rename, or run %s to use the bytes of Secret %[1]q, or `--take record` to use those of the former one; the bytes that lose are set aside",
		o.Target.Name, title, prose.Quote(open...), o.Commands.Resolve(record.SecretSide))
}

func (o *opener) absorbValue(name string, from *record.Record, leftBehind bool) (_ record.Entry, settled bool) {
	moving, known := from.Values[name]
	there, related := o.Entry(name), o.record.Lineage == from.Lineage
	if live, inSecret := o.Live.Value(name); there.Lost() && o.Spec.HasValue(name) && inSecret && !leftBehind {
		there = o.Successor(name, there, live, v1alpha1.OriginAdopted)
		if o.Status.Published.SecretName == o.Target.Name { // Or the status would outrank whichever side is chosen.
			there.Version = max(there.Version, history.Reported(o.Object, name).Version)
		}
	}
	if related {
		moving = history.Fill(moving, there)
	}
	switch {
	case !known, moving.Lost() && !related && o.Knows(name):
		return o.Entry(name), true
	case there.Lost(), bytes.Equal(there.Data, moving.Data), moving.Lost() && !o.Knows(name):
		return moving, true
	case related && there.Version == moving.Version && o.Stamp != nil && o.Stamp.Values[name].Version == there.Version && !o.showed(from, name):
		return there, true // Two leaders made this version, one on each side of the rename, and only the target's was published.
	case leftBehind && (!o.Spec.IsLocked(name) || history.PublishedBy(o.Object, from)):
		return history.Outrank(moving, there), true
	}
	switch o.Refer(Dispute{name, record.SecretSide, there.Data}, record.SecretSide, record.RecordSide) {
	case record.SecretSide:
		there.Revision, there.Synced = max(there.Revision, moving.Revision), nil
		o.concede(name, moving, there)
		return history.Outrank(there, moving), true
	case record.RecordSide:
		return history.Outrank(moving, there), true
	}
	return moving, false
}

// showed reports whether the status, or the Secret that a former record is for, has seen the record's version of a value.
func (o *opener) showed(from *record.Record, name string) bool {
	version := from.Values[name].Version
	// A stalled leader may publish there after the values have moved on. The status then has neither.
	movedOn := o.record.Left[from.Secret] != "" && from.Left[o.Target.Name] == ""
	return o.Status.Published.SecretName == from.Secret && history.Reported(o.Object, name).Version >= version ||
		!movedOn && slices.ContainsFunc(o.Former, func(place history.Place) bool {
			stamp := place.Copies().Stamp
			return place.Name == from.Secret && stamp != nil && stamp.Values[name].Version >= version
		})
}
