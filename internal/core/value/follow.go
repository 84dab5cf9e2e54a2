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
	e, rewriters, alone := d.Edit(), rewritersOf(d, differing), map[string]finding{}
	for _, name := range differing {
		alone[name] = findingOf(d, name, rewriters)
	}
	byWriter := map[string]rewrite{}
	var accompanied, editsOfLocked []string
	var rest rewrite
	if slices.ContainsFunc(differing, func(name string) bool { return isDeferred(d, name) }) {
		rest = tampered(d)
	}
	for _, name := range differing {
		if slices.Contains(rest.names(), name) {
			problem = cmp.Or(problem, e.Preserve(name, record.SecretSide, d.Live.Data[name]))
			continue
		}
		switch findingAmong(d, name, alone) {
		case drift:
		case thereFirst:
			adopt(e, name, d.Live.Data[name])
		case wonTheRace:
			adoptUnsynced(e, name, v1alpha1.OriginAdopted)
		case rewritten:
			writer := prose.Quote(d.Live.Writers(name)...)
			byWriter[writer] = append(byWriter[writer], d.InSecret(name))
		case oldRewrite:
			e.Flag(name, draft.Overruled)
			if hasOtherCompany(d, name) {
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
		case editOfLocked:
			if d.Entry(name).Verbatim { // What Holdfast generated is no half of a program's pair.
				editsOfLocked = append(editsOfLocked, name)
			}
		}
	}

	for _, writer := range dict.Keys(byWriter) {
		w := byWriter[writer]
		// A lock has been holding these back, and someone has now typed over the locked key. Undoing only that would split the pair.
		if slices.ContainsFunc(w.names(), func(name string) bool { return isDeferred(d, name) }) {
			for _, name := range editsOfLocked {
				w = append(w, d.InSecret(name))
			}
			w, rest, editsOfLocked = append(w, rest...), nil, nil
		}
		problem = cmp.Or(problem, followTogether(e, w))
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

// adopt takes bytes for a value. Those that replace others stand in for no rotation that is waiting.
func adopt(e *draft.Editor, name string, data []byte) {
	old := e.Entry(name)
	next := e.Successor(name, old, data, v1alpha1.OriginAdopted)
	if !old.Lost() {
		next.Revision, next.Refusal = old.Revision, old.Refusal
	}
	e.Change(name, next, draft.Found)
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
