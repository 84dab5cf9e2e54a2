package value

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// CheckLost reports the values that are Lost, which are never replaced unasked.
// It leaves out derived ones: those may yet be found in a store, or follow a new input.
func CheckLost(d draft.Draft, stores replica.Stores) *unready.Problem {
	lost := d.Spec.Where(func(name string) bool {
		if !d.Entry(name).Lost() || d.Spec.IsDerived(name) {
			return false
		}
		state, _ := Classify(d, name)
		return state == Lost
	})
	if len(lost) == 0 {
		return nil
	}
	return lostProblem(d, stores, lost...)
}

// lostProblem gives every way out that the first of the values has.
func lostProblem(d draft.Draft, stores replica.Stores, names ...string) *unready.Problem {
	first := names[0]
	problem := unready.Because(v1alpha1.ValueLostReason, "the current value of %s is in neither Secret %q nor record %q; restore them from a backup",
		prose.Quote(names...), d.Target.Name, record.Name(d.Target.Name))
	switch {
	case d.Spec.IsIssued(first), d.Spec.IsRead(first):
	case d.Stamp.Wrote(first) || d.Live.FluxManages(first) || d.Live.Data[first] != nil:
		problem.Message += ", or put the right bytes in the Secret and run " + d.Commands.Resolve(record.SecretSide, first)
	default:
		problem.Message += ", or put the right bytes in the Secret under the value's name"
	}
	if s := stores.Deciding(first); s != nil && s.Values[first].Data != nil {
		problem.Message += "; to use the other bytes in " + s.Title + ", run " + d.Commands.Resolve(record.StoreSide, first)
	}
	if d.Spec.CanMake(first) {
		problem.Message += fmt.Sprint("; for a new value, raise rotation.revision above ", d.Entry(first).Revision)
		if d.Spec.Parts[first].Rotation.Locked {
			problem.Message += " and unset rotation.locked"
		}
	}
	return problem
}

// CheckSupplanted is for a record of another history that is restored where the present one's values have gone.
// Only the status still shows that others were in use, so the record's are not published until someone says so.
func CheckSupplanted(d draft.Draft, stores replica.Stores) (draft.Draft, *unready.Problem) {
	last := d.Status.Published
	if d.Stored == nil || d.Stamp != nil || d.Carried != nil || last.Lineage == "" || last.Lineage == d.Stored.Lineage {
		return d, nil
	}
	e := d.Edit()
	gone := d.Spec.Where(func(name string) bool {
		entry := d.Entry(name)
		onlyInRecord := !entry.Lost() && !bytes.Equal(entry.Data, d.Live.Data[name]) && (stores.Deciding(name) == nil || stores.Lacks(d, name))
		if !onlyInRecord || history.Reported(d.Object, name).Version == 0 || d.Spec.IsRead(name) || d.Spec.IsDerived(name) || d.HasRulingOn(name) {
			return false
		}
		return e.Refer(draft.Dispute{Key: name, From: record.RecordSide}, record.RecordSide) == draft.Undecided
	})
	if len(gone) == 0 {
		return e.Draft, nil
	}
	return e.Draft, unready.Because(v1alpha1.ValueLostReason,
		"record %q is from another history than the %s that Secret %q last had; restore the record and the Secret from one backup, or run %s to use this record's bytes",
		record.Name(d.Target.Name), prose.Quote(gone...), last.SecretName, d.Commands.Resolve(record.RecordSide))
}

// CheckAbsent reports the values that are Absent and may not be generated.
func CheckAbsent(d draft.Draft) (draft.Draft, *unready.Problem) {
	absent := d.Spec.Where(func(name string) bool { return !d.Knows(name) })
	// Values that an earlier stay in this namespace has left are no stand-in for those that are to move here.
	source, moves := history.MovedFrom(d.Object)
	unmet := moves && len(d.Status.Values) == 0 && d.Record().RenamedFrom != d.Spec.RenamedFrom && !slices.ContainsFunc(d.Former, history.Place.IsAbroad)
	published := d.Stored != nil && d.Stored.Digest != ""
	wentOnWithout := published && d.Stored.Expects == d.Spec.RenamedFrom
	if unmet && !wentOnWithout && (len(absent) > 0 || published) {
		return d, unready.Because(v1alpha1.ValueMissingReason,
			"spec.renamedFrom: %s has not handed its values over, if it exists; its spec.shareWith must list this namespace by name and set no keys, and hidden values follow only once it is pruned; "+
				"otherwise run `holdfast move %s -n %s --to-namespace %s`, or remove the field to go on without them", source, source.Name, source.Namespace, d.Object.Namespace)
	}
	if len(absent) == 0 && !unmet {
		return d, nil
	}
	e := d.Edit()
	if unmet { // A store or the Secret has them all, as in a rebuild. The record must not pass for an earlier stay's.
		e.Update(func(r *record.Record) { r.Expects = d.Spec.RenamedFrom })
	}
	var missing, encrypted []string
	for _, name := range absent {
		inTheWay := ownership.IsCiphertext(d.Live.Data[name])
		if inTheWay && d.Spec.CanMake(name) {
			inTheWay = e.Refer(draft.Dispute{Key: name, From: record.RecordSide, Data: d.Live.Data[name]}, record.RecordSide) == draft.Undecided
		}
		if inTheWay {
			encrypted = append(encrypted, name)
		} else if !d.Spec.CanMake(name) || d.RenameUnmet {
			missing = append(missing, name)
		}
	}
	switch {
	case len(encrypted) > 0:
		return e.Draft, unready.Because(v1alpha1.ValueMissingReason, "Secret %q holds SOPS ciphertext in %s; have Flux decrypt it, or run %s to generate a new value and keep the ciphertext",
			d.Target.Name, prose.Quote(encrypted...), d.Commands.Resolve(record.RecordSide, encrypted...))
	case len(missing) > 0 && d.RenameUnmet:
		return e.Draft, unready.Because(v1alpha1.ValueMissingReason, "spec.renamedFrom: no Secret or record goes by the name %q; correct the name, restore them, or remove the field to generate %s",
			d.Spec.RenamedFrom, prose.Quote(missing...))
	case len(missing) > 0:
		return e.Draft, unready.Because(v1alpha1.ValueMissingReason, "Secret %q has no value for %s, declared as existing; enter it with `holdfast set %s`, put it in the Secret, or choose a source that generates",
			d.Target.Name, prose.Quote(missing...), d.Commands.Arguments(missing[0]))
	}
	return e.Draft, nil
}
