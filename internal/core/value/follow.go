package value

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Follow takes into the record each key of the Secret that should win over it. With a
// problem, the keys in conflict are flagged as disputed, and the others have been followed.
func Follow(d draft.Draft) (_ draft.Draft, problem *unready.Problem) {
	differing := d.Spec.Where(func(name string) bool {
		data, usable := d.Live.Value(name)
		return usable && !bytes.Equal(data, d.Entry(name).Data) && !d.Spec.IsRead(name) && !d.Spec.IsIssued(name)
	})
	e, rewriters := d.Edit(), rewritersOf(d, differing)
	byWriter := map[string][]string{}
	var accompanied, editsOfDeferred, editsOfLocked []string
	for _, name := range differing {
		switch findingOf(d, name, rewriters) {
		case drift:
		case thereFirst:
			adopt(e, name)
		case wonTheRace:
			adoptUnsynced(e, name, v1alpha1.OriginAdopted)
		case rewritten:
			writer := prose.Quote(d.Live.Writers(name)...)
			byWriter[writer] = append(byWriter[writer], name)
		case oldRewrite:
			e.Flag(name, draft.Overruled)
			if changedInCompany(d, name) {
				accompanied = append(accompanied, name)
			}
		case putBack:
			adoptUnsynced(e, name, v1alpha1.OriginRestored)
		case unsure:
			if e.Refer(d.InSecret(name), record.SecretSide) != draft.Undecided {
				adoptUnsynced(e, name, v1alpha1.OriginRestored)
			}
		case inCompany:
			accompanied = append(accompanied, name)
		case editOfDeferred:
			editsOfDeferred = append(editsOfDeferred, name)
		case editOfLocked:
			editsOfLocked = append(editsOfLocked, name)
		}
	}

	for _, writer := range dict.Keys(byWriter) {
		names := byWriter[writer]
		// A lock has been holding these back, and someone has now typed over the locked key. Undoing only that would split the pair.
		if slices.ContainsFunc(names, func(name string) bool { a, _ := e.Aside(name, d.Live.Data[name]); return a.Deferred }) {
			names, editsOfLocked = append(names, editsOfLocked...), nil
		}
		problem = cmp.Or(problem, followTogether(e, names))
	}
	// Once the rest of a deferred write has been followed, so is this part of it, and the edit is undone like any other.
	released := slices.ContainsFunc(differing, func(name string) bool {
		held := deferredBytes(d, name)
		return held != nil && bytes.Equal(held, e.Entry(name).Data)
	})
	for _, name := range editsOfDeferred {
		if released {
			e.Change(name, e.Successor(name, e.Entry(name), deferredBytes(d, name), v1alpha1.OriginAdopted), draft.Found)
		} else {
			accompanied = append(accompanied, name)
		}
	}
	if len(accompanied) > 0 {
		accompanied = append(accompanied, slices.DeleteFunc(editsOfLocked, func(name string) bool { return !d.Spec.IsExisting(name) })...)
		problem = cmp.Or(problem, referAccompanied(e, accompanied))
	}
	if !slices.ContainsFunc(differing, func(name string) bool { return !bytes.Equal(d.Live.Data[name], e.Entry(name).Data) }) {
		e.Update(func(r *record.Record) { r.Beside = besideDigest(d) })
	}
	trackFlux(e)
	return e.Draft, problem
}

func adopt(e *draft.Editor, name string) {
	e.Change(name, e.Successor(name, e.Entry(name), e.Live.Data[name], v1alpha1.OriginAdopted), draft.Found)
}

// adoptUnsynced adopts bytes that have no right to overwrite a store's.
func adoptUnsynced(e *draft.Editor, name string, origin v1alpha1.Origin) {
	old := e.Entry(name)
	next := e.Successor(name, old, e.Live.Data[name], origin)
	next.Synced = nil
	if old.Lost() {
		next = draft.StandingIn(old, next)
		next.Revision = old.Revision
	}
	e.Change(name, next, draft.Found)
}

// referAccompanied asks before undoing half of a change, such as the certificate of a pair that was renewed by hand.
func referAccompanied(e *draft.Editor, names []string) *unready.Problem {
	var open []string
	for _, name := range names {
		switch e.Refer(e.InSecret(name), record.SecretSide, record.RecordSide) {
		case record.SecretSide:
			e.Choose(name, e.Live.Data[name], v1alpha1.OriginAdopted)
		case draft.Undecided:
			open = append(open, name)
			e.Flag(name, draft.Disputed)
		}
	}
	if len(open) == 0 {
		return nil
	}
	return unready.Conflict("%s of Secret %q was edited or restored together with keys that Holdfast does not keep or has not followed, so putting it back could leave a pair that does not match; %s",
		prose.Quote(open...), e.Target.Name, e.Commands.Choice(record.SecretSide, open...))
}

// trackFlux notes in the record which keys Flux applies. Field ownership shows that only until someone edits
// the key: once Holdfast has undone the edit, Flux finds nothing to change and does not take the key back.
func trackFlux(e *draft.Editor) {
	live := e.Live
	for name, entry := range e.Record().Values {
		_, present := live.Data[name]
		switch {
		case live.Flux == "":
			entry.InGit = false
		case live.FluxManages(name):
			entry.InGit, entry.UnseatedAt = true, time.Time{}
		case !entry.UnseatedAt.IsZero():
			entry.InGit = !live.FluxAppliedAt.After(entry.UnseatedAt)
		case entry.InGit && !live.Manages(name) && (present || !live.Exists || e.Stamp.Wrote(name)):
			entry.UnseatedAt = live.FluxAppliedAt // Both managers lost the key at once.
		default:
			entry.InGit = false
		}
		if !entry.InGit {
			entry.UnseatedAt = time.Time{}
		}
		e.Amend(name, entry)
	}
}
