package value

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// One commit replaces a SOPS Secret, or one of its keys, by a GeneratedSecret. Flux may remove the old bytes
// before Holdfast has seen them. The API server still has them for some minutes, and they are adopted from there.

// Pruned is the Secret as it was just before Flux or its owner removed it, or some of its keys. The zero value is none.
type Pruned struct {
	Secret *corev1.Secret
	// Unreadable has the keys that it is known to have had, if it can no longer be read.
	Unreadable []string
	// WrittenAt is when it was created or last applied, if that is known.
	WrittenAt time.Time
}

// Unkept returns the keys of the pruned Secret for which a record, which may be nil, has neither a value nor the bytes.
func (p Pruned) Unkept(r *record.Record) []string {
	r = cmp.Or(r, &record.Record{})
	if p.Secret == nil {
		return slices.DeleteFunc(slices.Clone(p.Unreadable), func(key string) bool { return r.Values[key].Version > 0 })
	}
	return dict.Where(p.Secret.Data, func(key string, data []byte) bool { return r.Values[key].Version == 0 && !r.Has(key, data) })
}

// wasSeenBy reports whether a record has a value from after the pruned Secret was written, so that it has taken that into account.
func (p Pruned) wasSeenBy(r *record.Record, name string) bool {
	return r != nil && r.Values[name].Version > 0 && !r.Values[name].CreatedAt.Before(p.WrittenAt)
}

// Outdates reports whether a record has a value from before the pruned Secret, which had that key too.
func (p Pruned) Outdates(r *record.Record) bool {
	return dict.Any(r.Values, func(name string, entry record.Entry) bool {
		differs := slices.Contains(p.Unreadable, name) || p.Secret != nil && p.Secret.Data[name] != nil && !bytes.Equal(p.Secret.Data[name], entry.Data)
		return differs && !p.wasSeenBy(r, name)
	})
}

// AdoptPruned adopts the values that Holdfast has never had from a pruned Secret. Its other keys are set aside,
// where they are adopted if they are declared later, and keep a template or a source from changing them unasked.
func AdoptPruned(d draft.Draft, pruned Pruned) draft.Draft {
	if pruned.Secret == nil && len(d.Asides()) == 0 {
		return d
	}
	e := d.Edit()
	for _, a := range d.Asides() {
		if a.From == record.PrunedSide && isAdoptable(d, a.Key) && !d.Knows(a.Key) && !a.HasLost() {
			adopt(e, a.Key, a.Data)
		}
	}
	if pruned.Secret != nil {
		takeKeys(e, pruned)
	}
	preferPruned(e)
	return e.Draft
}

func isAdoptable(d draft.Draft, name string) bool {
	return d.Spec.HasValue(name) && !d.Spec.IsRead(name) && !d.Spec.IsIssued(name)
}

func takeKeys(e *draft.Editor, pruned Pruned) {
	for _, key := range dict.Keys(pruned.Secret.Data) {
		data, usable := ownership.Value(pruned.Secret, key)
		if _, stays := e.Live.Value(key); !usable || stays || pruned.wasSeenBy(e.Stored, key) || bytes.Equal(data, e.Entry(key).Data) {
			continue
		}
		isNew := isAdoptable(e.Draft, key) && !e.Knows(key)
		if e.Spec.IsDerived(key) || !isNew {
			_ = e.SetAside(key, record.PrunedSide, data) // Without room, Git's history has them.
		}
		if isNew {
			adopt(e, key, data)
		}
	}
	if !e.Live.Exists && len(e.Status.Values) == 0 || e.Record().Type == "" {
		e.Update(func(r *record.Record) { r.Type = pruned.Secret.Type })
	}
}

// preferPruned is for a record that has other values than the pruned Secret had, as one does that an earlier object left. Those that were
// in use win if all of them are existing or derived, and none is locked. Otherwise publishing reports a conflict, and someone may choose them.
func preferPruned(e *draft.Editor) {
	was := func(name string) record.Aside { return record.NewestAside(e.Asides(), name, record.PrunedSide) }
	differing := e.Spec.Where(func(name string) bool {
		a := was(name)
		_, stays := e.Live.Value(name)
		return len(a.Data) > 0 && !a.HasLost() && !bytes.Equal(a.Data, e.Entry(name).Data) && !stays && !e.WroteSincePruning(name) && isAdoptable(e.Draft, name)
	})
	follows := slices.ContainsFunc(differing, e.Spec.IsExisting) && !slices.ContainsFunc(differing, func(name string) bool {
		return !e.Spec.IsExisting(name) && !e.Spec.IsDerived(name) || e.Spec.IsLocked(name) || feedsLocked(e.Draft, name) || was(name).At.Before(e.Entry(name).CreatedAt)
	})
	for _, name := range differing {
		if data := was(name).Data; follows || e.Refer(draft.Dispute{Key: name, From: record.PrunedSide, Data: data}, record.SecretSide) != draft.Undecided {
			e.Choose(name, data, v1alpha1.OriginAdopted)
		}
	}
}

// CheckPruned generates nothing, and brings nothing older back, in the place of pruned bytes that can no longer be read, unless someone has ruled so.
func CheckPruned(d draft.Draft, pruned Pruned) (draft.Draft, *unready.Problem) {
	if len(pruned.Unreadable) == 0 {
		return d, nil
	}
	e := d.Edit()
	gone := d.Spec.Where(func(name string) bool {
		_, stays := d.Live.Value(name)
		leftEarlier := len(d.Status.Values) == 0 && d.Stamp == nil && !stays && d.Entry(name).CreatedAt.Before(pruned.WrittenAt)
		if d.Knows(name) && !leftEarlier || d.Spec.IsIssued(name) || !slices.Contains(pruned.Unreadable, name) {
			return false
		}
		return !d.Spec.CanMake(name) && !d.Knows(name) || e.Refer(draft.Dispute{Key: name, From: record.RecordSide}, record.RecordSide) == draft.Undecided
	})
	if len(gone) == 0 {
		return e.Draft, nil
	}
	problem := unready.Because(v1alpha1.SecretPrunedReason,
		"Secret %q was deleted before Holdfast had adopted %s, and can no longer be read; put its manifest back from Git's history, as `git checkout COMMIT~1 -- FILE` does, "+
			"and remove it again once this object is Ready, or enter the bytes with `holdfast set %s`", d.Target.Name, prose.Quote(gone...), d.Commands.Arguments(gone[0]))
	if slices.ContainsFunc(gone, d.Knows) {
		problem.Message += "; " + d.Commands.Resolve(record.RecordSide) + " uses the ones that the record has from before that Secret"
	} else if slices.ContainsFunc(gone, d.Spec.CanMake) {
		problem.Message += "; " + d.Commands.Resolve(record.RecordSide) + " generates new ones"
	}
	return e.Draft, problem
}
