package value

import (
	"cmp"
	"slices"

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
}

// Unkept returns the keys of the pruned Secret whose bytes a record, which may be nil, does not have.
func (p Pruned) Unkept(r *record.Record) []string {
	r = cmp.Or(r, &record.Record{})
	if p.Secret == nil {
		return slices.DeleteFunc(slices.Clone(p.Unreadable), func(key string) bool { return r.Values[key].Version > 0 })
	}
	return dict.Where(p.Secret.Data, func(key string, data []byte) bool { return !r.Has(key, data) })
}

// AdoptPruned adopts the values that Holdfast has never had from a pruned Secret. Its other keys are set aside,
// where they are adopted if they are declared later, and keep a template or a source from changing them unasked.
func AdoptPruned(d draft.Draft, pruned Pruned) draft.Draft {
	isAdoptable := func(name string) bool {
		return d.Spec.HasValue(name) && !d.Knows(name) && !d.Spec.IsRead(name) && !d.Spec.IsIssued(name)
	}
	if pruned.Secret == nil && len(d.Asides()) == 0 {
		return d
	}
	e := d.Edit()
	for _, a := range d.Asides() {
		if a.From == record.PrunedSide && isAdoptable(a.Key) && !a.HasLost() {
			adopt(e, a.Key, a.Data)
		}
	}
	if pruned.Secret == nil {
		return e.Draft
	}
	for _, key := range dict.Keys(pruned.Secret.Data) {
		data, usable := ownership.Value(pruned.Secret, key)
		if _, stays := d.Live.Value(key); !usable || stays {
			continue
		}
		if d.Spec.IsDerived(key) || !isAdoptable(key) {
			_ = e.Preserve(key, record.PrunedSide, data) // Without room, Git's history has them.
		}
		if isAdoptable(key) && !e.Knows(key) {
			adopt(e, key, data)
		}
	}
	e.Update(func(r *record.Record) { r.Type = cmp.Or(r.Type, pruned.Secret.Type) })
	return e.Draft
}

// CheckPruned generates nothing in the place of pruned bytes that can no longer be read, unless someone has ruled so.
func CheckPruned(d draft.Draft, pruned Pruned) (draft.Draft, *unready.Problem) {
	if len(pruned.Unreadable) == 0 {
		return d, nil
	}
	e := d.Edit()
	gone := d.Spec.Where(func(name string) bool {
		if d.Knows(name) || d.Spec.IsIssued(name) || !slices.Contains(pruned.Unreadable, name) {
			return false
		}
		return !d.Spec.CanMake(name) || e.Refer(draft.Dispute{Key: name, From: record.RecordSide}, record.RecordSide) == draft.Undecided
	})
	if len(gone) == 0 {
		return e.Draft, nil
	}
	problem := unready.Because(v1alpha1.SecretPrunedReason,
		"Secret %q was deleted before Holdfast had adopted %s, and can no longer be read; put its manifest back from Git's history, as `git checkout COMMIT~1 -- FILE` does, "+
			"and remove it again once this object is Ready, or enter the bytes with `holdfast set %s`", d.Target.Name, prose.Quote(gone...), d.Commands.Arguments(gone[0]))
	if slices.ContainsFunc(gone, d.Spec.CanMake) {
		problem.Message += "; " + d.Commands.Resolve(record.RecordSide) + " generates new ones"
	}
	return e.Draft, problem
}
