package publish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Options are for the last good Secret. The zero value publishes the present spec.
type Options struct {
	Frozen Frozen
	// KeepSpec is true if the record already has the spec that is being rendered.
	KeepSpec bool
}

// Prepare renders the content, and notes in the record what is about to be published. If the needs stop changes, there is no content.
func Prepare(d draft.Draft, options Options) (draft.Draft, Content, stage.Needs) {
	var needs stage.Needs
	content, problem := Render(d, options.Frozen)
	needs.Stop(stage.Changes, problem)
	if problem != nil {
		return d, content, needs
	}
	e := d.Edit()
	if len(options.Frozen) == 0 && d.Mode != draft.Repair {
		needs = notePrevious(e, content)
		if needs.Stops(stage.Changes) {
			return d, content, needs
		}
	} else if d.Mode != draft.Repair {
		noteShown(e, content)
	}
	e.Update(func(r *record.Record) { r.Type = secretType(d) })
	noteData(e, content)
	if !options.KeepSpec {
		noteSpec(e)
	}
	return e.Draft, content, needs
}

// notePrevious notes which previous values are in use, and until when.
func notePrevious(e *draft.Editor, content Content) (needs stage.Needs) {
	for _, name := range e.Spec.Names {
		entry, shown := e.Entry(name), content.showPrevious[name] && e.InGrace(name)
		if shown && entry.PreviousInUse && len(entry.Previous) == 0 {
			needs.Wake(e.GraceEnd(name, entry.CreatedAt), e.Now)
			needs.Stop(stage.Changes, unready.Because(v1alpha1.ValueLostReason,
				"a template uses the previous value of %q, which is not in record %q; restore that from a backup, or, if nothing needs it any more, set rotation.gracePeriod to 0s", name, record.Name(e.Target.Name)))
			break
		}
		entry.PreviousInUse = shown && len(entry.Previous) > 0
		if entry.PreviousInUse {
			needs.Wake(e.GraceEnd(name, entry.GraceFrom), e.Now)
		}
		e.Amend(name, entry)
	}
	return needs
}

// noteShown is notePrevious beside templates that are frozen. Those may show any previous value, so none stops being in use.
func noteShown(e *draft.Editor, content Content) {
	for name := range content.showPrevious {
		if entry := e.Entry(name); e.InGrace(name) && len(entry.Previous) > 0 {
			entry.PreviousInUse = true
			e.Amend(name, entry)
		}
	}
}

// StartGrace starts the grace periods of previous values, once the Secret's data is in use.
func StartGrace(e *draft.Editor) {
	for name, entry := range e.Record().Values {
		if !entry.Lost() && entry.Replaces > 0 && len(entry.Previous) > 0 && entry.GraceFrom.IsZero() {
			entry.GraceFrom = e.Now.UTC()
			e.Amend(name, entry)
		}
	}
}

// secretType returns the declared type, else the one that the Secret has or
// last had. A type that depended on another manager's keys cannot come back without them.
func secretType(d draft.Draft) corev1.SecretType {
	if d.Spec.Secret.Type != "" || d.Live.Exists {
		return cmp.Or(d.Spec.Secret.Type, d.Live.Type, corev1.SecretTypeOpaque)
	}
	visible := func(key string) bool { return d.Spec.HasKey(key) && !d.Spec.Parts[key].Hidden }
	for _, group := range requiredKeys[d.Record().Type] {
		if !slices.ContainsFunc(group, visible) {
			return corev1.SecretTypeOpaque
		}
	}
	return cmp.Or(d.Record().Type, corev1.SecretTypeOpaque)
}

// noteSpec notes which spec, and which object, the Secret is about to be written for.
func noteSpec(e *draft.Editor) {
	kept := e.Spec.Rendering()
	for name, value := range kept.Values {
		value.Rotation.Revision, value.Rotation.Every = 0, ""
		kept.Values[name] = value
	}
	kept.Secret.Name, kept.Secret.RecordLabels = "", nil
	e.Update(func(r *record.Record) {
		r.Spec, _ = json.Marshal(kept) // It was decoded from JSON.
		// Only Delete needs to know at once. Otherwise an object that is created again would cause a write for nothing.
		if e.Mode == draft.Full && (e.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete || e.Stored == nil || e.Carried != nil || r.Digest != e.Stored.Digest) {
			r.PublishedFor = e.Object.UID
		}
	})
}

// SupersedesLastGood reports whether the record is about to take on a spec, or labels, that a policy may yet refuse.
func SupersedesLastGood(d draft.Draft, writesSecret bool) bool {
	if d.Mode != draft.Full || d.Stored == nil {
		return d.Mode == draft.Full && d.Carried != nil
	}
	newSpec := d.Carried != nil || len(d.Stored.Spec) > 0 && !bytes.Equal(d.Stored.Spec, d.Record().Spec)
	return writesSecret && newSpec || !maps.Equal(d.Stored.Labels, d.Record().Labels)
}
