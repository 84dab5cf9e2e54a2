package value

import (
	"cmp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// followTogether follows the keys that one program has rewritten. A certificate is no use beside
// another key, so while a lock holds one of them back, or the program has removed one, none is followed.
func followTogether(e *draft.Editor, names []string) *unready.Problem {
	var free, refused, removed []string
	overruled := false // Someone has ruled for the record's bytes, for one of the keys and so for all.
	for _, name := range names {
		if !e.Spec.IsLocked(name) && !feedsLocked(e.Draft, name) || e.Unseen(name) {
			free = append(free, name)
			continue
		}
		switch referLocked(e, name) {
		case record.RecordSide:
			overruled = true
		case draft.Undecided:
			refused = append(refused, name)
		}
	}
	for _, name := range removedWith(e.Draft, names) {
		if e.Overrule(name) {
			overruled = true
		} else {
			e.Flag(name, draft.Disputed)
		}
		if e.Is(name, draft.Disputed) {
			removed = append(removed, name)
		}
	}

	for _, name := range free {
		switch {
		case len(refused)+len(removed) > 0:
			e.Defer(name)
			e.Flag(name, draft.Disputed)
		case e.Entry(name).Lost():
			adopt(e, name)
		case overruled:
			e.Flag(name, draft.Overruled)
		default:
			followUnlessRuledOut(e, name)
		}
	}
	switch {
	case len(removed) > 0:
		return unready.Conflict("%s has rewritten %s of Secret %q and removed %s, which may not belong with the new bytes; stop declaring what it removed, or run %s to write all of the old ones back",
			prose.Quote(e.Live.Writers(names[0])...), prose.Quote(names...), e.Target.Name, prose.Quote(removed...), e.Commands.Resolve(record.RecordSide, removed...))
	case len(refused) > 0:
		return lockConflict(e.Draft, refused)
	}
	return nil
}

// referLocked carries out the ruling, if any, on a program's write of a key that a lock holds.
func referLocked(e *draft.Editor, name string) record.Side {
	if e.Refer(e.InSecret(name), record.SecretSide) != draft.Undecided {
		e.Choose(name, e.Live.Data[name], v1alpha1.OriginAdopted)
		return record.SecretSide
	}
	if !e.Entry(name).Lost() {
		if e.Overrule(name) {
			e.Flag(name, draft.Overruled)
			return record.RecordSide
		}
	}
	e.Flag(name, draft.Disputed)
	return draft.Undecided
}

// followUnlessRuledOut adopts a program's bytes, unless an earlier ruling has Holdfast write over them.
func followUnlessRuledOut(e *draft.Editor, name string) {
	if aside, _ := e.Aside(name, e.Live.Data[name]); aside.Ruling == record.RecordSide {
		if e.Overrule(name) {
			e.Flag(name, draft.Overruled)
			return
		}
	}
	adopt(e, name)
}

func lockConflict(d draft.Draft, refused []string) *unready.Problem {
	first := refused[0]
	writer := cmp.Or(d.Enforcer(first), prose.Quote(d.Live.Writers(first)...))
	if d.Entry(first).Lost() {
		return unready.Conflict("%q is locked, record %q lacks it, and %s has written it in Secret %q; if those are the right bytes, run %s, or else restore the record from a backup",
			first, record.Name(d.Target.Name), writer, d.Target.Name, d.Commands.Resolve(record.SecretSide, first))
	}
	lock := "is locked"
	if !d.Spec.IsLocked(first) {
		lock = "is the input of a locked value"
	}
	return unready.Conflict("%s %s, and %s has written other bytes to Secret %q; have it write what `holdfast get %s` prints, or %s",
		prose.Quote(refused...), lock, writer, d.Target.Name, d.Commands.Arguments(first), d.Commands.Choice(record.SecretSide, refused...))
}

// feedsLocked reports whether a locked hash or token is made from a value.
func feedsLocked(d draft.Draft, input string) bool {
	return slices.ContainsFunc(d.Spec.Derived, func(name string) bool {
		from := d.Spec.Parts[name].Inputs[0]
		return d.Spec.IsLocked(name) && !d.Spec.IsPublic(name) && !d.Entry(name).Lost() && from.Secret == nil && from.Key == input
	})
}

// removedWith returns the existing values whose keys have left the Secret while others of them were rewritten.
func removedWith(d draft.Draft, rewritten []string) []string {
	if !slices.ContainsFunc(rewritten, func(name string) bool { return d.Spec.IsExisting(name) && !d.Live.FluxManages(name) }) {
		return nil
	}
	return d.Spec.Where(func(name string) bool {
		_, present := d.Live.Data[name]
		published := d.Stamp.Wrote(name) || d.Stamp == nil && slices.Contains(d.Status.Published.Keys, name)
		return published && !present && d.Spec.IsExisting(name) && !d.Spec.Parts[name].Hidden && !d.Entry(name).Lost()
	})
}
