package value

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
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
	// Unreadable is true if it is known to have been there, and can no longer be read. Keys are then those that it had, or nil if that is not known.
	Unreadable bool
	Keys       []string
}

// AdoptPruned adopts the values that Holdfast has never had from a pruned Secret.
func AdoptPruned(d draft.Draft, pruned Pruned) draft.Draft {
	if pruned.Secret == nil {
		return d
	}
	e := d.Edit()
	for _, name := range d.Spec.Names {
		if data, usable := ownership.Value(pruned.Secret, name); usable && !d.Knows(name) && !d.Spec.IsRead(name) && !d.Spec.IsIssued(name) {
			adopt(e, name, data)
		}
	}
	e.Update(func(r *record.Record) { r.Type = cmp.Or(r.Type, pruned.Secret.Type) })
	return e.Draft
}

// CheckPruned generates nothing in the place of pruned bytes that can no longer be read, unless someone has ruled so.
func CheckPruned(d draft.Draft, pruned Pruned) (draft.Draft, *unready.Problem) {
	if !pruned.Unreadable {
		return d, nil
	}
	e := d.Edit()
	gone := d.Spec.Where(func(name string) bool {
		if d.Knows(name) || d.Spec.IsIssued(name) || pruned.Keys != nil && !slices.Contains(pruned.Keys, name) {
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
