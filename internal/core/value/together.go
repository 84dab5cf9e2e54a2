package value

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// rewrite is the keys that one program has rewritten, with the bytes that it wrote.
type rewrite []draft.Dispute

func (w rewrite) names() (names []string) {
	for _, key := range w {
		names = append(names, key.Key)
	}
	return names
}

// followTogether follows a rewrite. A certificate is no use beside another key, so while a
// lock holds one of the keys back, or the program has removed one, all of them are deferred.
func followTogether(e *draft.Editor, w rewrite) *unready.Problem {
	names := w.names()
	var free, refused rewrite
	var removed []string
	overruled := false // Someone has ruled for the record's bytes, for one of the keys and so for all.
	for _, key := range w {
		if !e.Spec.IsLocked(key.Key) && !feedsLocked(e.Draft, key.Key) || e.Unseen(key.Key) {
			free = append(free, key)
			continue
		}
		switch referLocked(e, key) {
		case record.RecordSide:
			overruled = true
		case draft.Undecided:
			refused = append(refused, key)
		}
	}
	for _, name := range removedWith(e.Draft, names) {
		if e.Overrule(e.InSecret(name)) {
			overruled = true
		} else {
			e.Flag(name, draft.Disputed)
		}
		if e.Is(name, draft.Disputed) {
			removed = append(removed, name)
		}
	}

	for _, key := range refused {
		if len(w) > 1 && e.Spec.IsExisting(key.Key) { // A generated value is no half of a pair.
			e.Defer(key)
		}
	}
	for _, key := range free {
		switch {
		case len(refused)+len(removed) > 0:
			e.Defer(key)
			e.Flag(key.Key, draft.Disputed)
		case e.Entry(key.Key).Lost():
			adopt(e, key.Key, key.Data)
		case overruled:
			e.Flag(key.Key, draft.Overruled)
		default:
			followUnlessRuledOut(e, key)
		}
	}
	switch {
	case len(removed) > 0:
		return unready.Conflict("%s has rewritten %s of Secret %q and removed %s, which may not belong with the new bytes; stop declaring what it removed, or run %s to write all of the old ones back",
			prose.Quote(e.Live.Writers(names[0])...), prose.Quote(names...), e.Target.Name, prose.Quote(removed...), e.Commands.Resolve(record.RecordSide, removed...))
	case len(refused) > 0:
		return lockConflict(e.Draft, w, refused)
	}
	return nil
}

// referLocked carries out the ruling, if any, on a program's write of a key that a lock holds.
func referLocked(e *draft.Editor, key draft.Dispute) record.Side {
	if e.Refer(key, record.SecretSide) != draft.Undecided {
		e.Choose(key.Key, key.Data, v1alpha1.OriginAdopted)
		return record.SecretSide
	}
	if !e.Entry(key.Key).Lost() {
		if e.Overrule(key) {
			e.Flag(key.Key, draft.Overruled)
			return record.RecordSide
		}
	}
	e.Flag(key.Key, draft.Disputed)
	return draft.Undecided
}

// followUnlessRuledOut adopts a program's bytes, unless an earlier ruling has Holdfast write over them.
func followUnlessRuledOut(e *draft.Editor, key draft.Dispute) {
	if aside, _ := e.Aside(key.Key, key.Data); aside.Ruling == record.RecordSide {
		if e.Overrule(key) {
			e.Flag(key.Key, draft.Overruled)
			return
		}
	}
	adopt(e, key.Key, key.Data)
}

func lockConflict(d draft.Draft, w, locked rewrite) *unready.Problem {
	refused := locked.names()
	first, intact := refused[0], locked[0].Key
	if !bytes.Equal(d.Live.Data[first], locked[0].Data) {
		intact = w[0].Key // Someone has changed the locked key since, so its field manager is no longer the program.
	}
	writer := cmp.Or(d.Enforcer(intact), prose.Quote(d.Live.Writers(intact)...))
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
		return published && !present && !slices.Contains(rewritten, name) && d.Spec.IsExisting(name) && !d.Spec.Parts[name].Hidden && !d.Entry(name).Lost()
	})
}

// isDeferred reports whether the Secret's bytes for a key wait to be followed.
func isDeferred(d draft.Draft, name string) bool {
	aside, _ := d.Aside(name, d.Live.Data[name])
	return aside.Deferred
}

// tampered is for a pair that is deferred, of which someone then edits, removes or puts back one half. Following what is left
// would split the pair. So while any of it is in the Secret, the rest counts as the program wrote it. tampered returns that rest.
func tampered(d draft.Draft) (rest rewrite) {
	for _, name := range d.Spec.Where(d.Spec.IsExisting) {
		if data := deferredBytes(d, name); data != nil && !isDeferred(d, name) && len(d.Live.Programs(name)) == 0 {
			rest = append(rest, draft.Dispute{Key: name, From: record.SecretSide, Data: data})
		}
	}
	return rest
}
