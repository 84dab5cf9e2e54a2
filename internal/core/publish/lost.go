package publish

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A hidden value goes with its record. The text of a template that showed it is then the last trace of it.

// Freeze keeps the Secret's text for each template that shows something lost. It reports whether the Secret is whole that way.
func Freeze(d draft.Draft) (_ Frozen, whole bool) {
	if d.Spec.Any(func(name string) bool {
		return d.Entry(name).Lost() && (!d.Spec.Parts[name].Hidden || d.Entry(name).Version == 0)
	}) {
		return nil, false
	}
	frozen, holes := Frozen{}, d.Holes()
	for key := range d.Spec.Secret.Template {
		if len(holes) == 0 || !showsAny(d, key, holes) {
			continue
		}
		if !d.Stamp.Wrote(key) || d.Live.Edited(key) || d.Live.Data[key] == nil {
			return nil, false
		}
		frozen[key] = d.Live.Data[key]
	}
	return frozen, true
}

// CheckRefilled is for a locked value that went with its record, and has just been read again from a store or a source. That
// may have changed meanwhile. If a template shows the value, the Secret can tell. found is the draft from before the reading.
func CheckRefilled(d, found draft.Draft) (draft.Draft, *unready.Problem) {
	refilled := d.Spec.Where(func(name string) bool {
		was := d.Starting[name]
		return was.Version > 0 && was.Lost() && found.Entry(name).Lost() && !d.Entry(name).Lost() && d.Spec.IsLocked(name) && !d.Is(name, draft.Permitted)
	})
	if len(refilled) == 0 || d.Stamp == nil || len(d.Status.Values) > 0 && d.Status.Published.Generation != d.Object.Generation {
		return d, nil
	}
	content, problem := RenderAsLast(d)
	if problem != nil {
		return d, nil // It is reported in its turn.
	}
	e := d.Edit()
	for _, name := range refilled {
		contradicts := slices.ContainsFunc(d.Stamp.Templates, func(key string) bool {
			_, declared := d.Spec.Secret.Template[key]
			return declared && !d.Live.Edited(key) && !bytes.Equal(content.rendered[key], d.Live.Data[key]) && showsAny(d, key, []string{name})
		})
		if contradicts && problem == nil {
			problem = e.Require(draft.Dispute{Key: name, From: record.StoreSide, Data: d.Entry(name).Data}, record.StoreSide, unready.Because(v1alpha1.ValueLostReason,
				"%q is locked, record %q lacks it, and the templates of Secret %q were rendered from other bytes than its store or source has now; restore the record from a backup, or run %s to use those and keep the templates' text",
				name, record.Name(d.Target.Name), d.Target.Name, d.Commands.Resolve(record.StoreSide, name)))
		}
	}
	return e.Draft, problem
}
