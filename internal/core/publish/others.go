package publish

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// referOthers refuses to overwrite what is not Holdfast's, or what someone would set right back.
func referOthers(e *draft.Editor, content Content, diff difference) *unready.Problem {
	var clashes []string
	for _, key := range diff.changed {
		if enforcer := e.Enforcer(key); enforcer != "" && !e.Is(key, draft.Overruled) {
			if !e.Overrule(e.InSecret(key)) {
				return unready.Conflict("%s sets key %q of Secret %q to something else, or to a placeholder; have it stop, or declare that key as existing; %s writes Holdfast's once and keeps the other",
					enforcer, key, e.Target.Name, e.Commands.Resolve(record.RecordSide, key))
			}
		}
		if _, rendered := content.rendered[key]; rendered && len(e.Live.Data[key]) > 0 && !e.Wrote(key) && !renderedFromOurs(e.Draft, key) {
			if e.Refer(e.InSecret(key), record.RecordSide) == draft.Undecided {
				clashes = append(clashes, key)
			}
		}
	}
	if len(clashes) > 0 {
		return unready.Conflict("spec.secret.template.%s would change a key that Secret %q already has; make the template give the same text, declare the key as existing, or run %s to write it and keep the old text",
			clashes[0], e.Target.Name, e.Commands.Resolve(record.RecordSide, clashes...))
	}
	return cmp.Or(referPruned(e, diff), checkMetadata(e.Draft, diff.desired.Annotations))
}

// referPruned refuses to bring a key of a pruned Secret back with other bytes.
func referPruned(e *draft.Editor, diff difference) *unready.Problem {
	next := map[string][]byte{}
	for _, key := range diff.changed {
		next[key] = diff.desired.Data[key]
	}
	for _, name := range e.Spec.Where(func(name string) bool { return e.Spec.Parts[name].Hidden && !e.IsPublished(name) }) {
		next[name] = e.Entry(name).Data
	}
	clashes := slices.DeleteFunc(dict.Keys(next), func(key string) bool {
		was := record.NewestAside(e.Asides(), key, record.PrunedSide)
		differs := len(was.Data) > 0 && !bytes.Equal(was.Data, next[key]) && !was.Rejected && !e.WroteSincePruning(key)
		return !differs || e.Refer(draft.Dispute{Key: key, From: record.PrunedSide, Data: was.Data}, record.RecordSide) != draft.Undecided
	})
	if len(clashes) == 0 {
		return nil
	}
	keep := "make the spec give the same, declare the key as existing"
	if s := e.Spec; slices.ContainsFunc(clashes, func(key string) bool {
		return s.HasValue(key) && !s.IsRead(key) && !s.IsIssued(key) && !s.IsDerived(key)
	}) {
		keep = "run " + e.Commands.Resolve(record.SecretSide, clashes...) + " to use those"
	}
	return unready.Conflict("Secret %q had other bytes for %s when it was pruned, which are set aside; %s, or run %s to write the new ones",
		e.Target.Name, prose.Quote(clashes...), keep, e.Commands.Resolve(record.RecordSide, clashes...))
}

func checkMetadata(d draft.Draft, annotations map[string]string) *unready.Problem {
	live, stamp := d.Live, v1alpha1.StampAnnotation
	if live.Flux != "" && live.Enforcer(ownership.Annotation(stamp)) == live.Flux && live.Annotations[stamp] != annotations[stamp] {
		return unready.Conflict("%s applies a copy of the annotation %s to Secret %q; remove it from the manifest", live.Flux, stamp, d.Target.Name)
	}
	for _, part := range []struct {
		what             string
		present, desired map[string]string
		at               func(string) ownership.Field
	}{
		{"label", live.Labels, d.Spec.Secret.Labels, ownership.Label},
		{"annotation", live.Annotations, annotations, ownership.Annotation},
	} {
		for _, key := range dict.Where(part.desired, func(key, want string) bool { return key != stamp && part.present[key] != want }) {
			if enforcer := live.Enforcer(part.at(key)); enforcer != "" {
				return unready.Conflict("%s sets %s %s of Secret %q to something other than %q; make them agree", enforcer, part.what, key, d.Target.Name, part.desired[key])
			}
		}
	}
	if keeper := cmp.Or(live.Flux, live.Owner); keeper != "" && d.Spec.Secret.Immutable && !live.IsImmutable() {
		return unready.Conflict("spec.secret.immutable would lock %s out of Secret %q; set it once that has let go", keeper, d.Target.Name)
	}
	return nil
}

// renderedFromOurs reports whether Holdfast wrote a key under another lineage, but from the
// record's own values, as after a rebuild from a store. The key then holds nothing that could be lost.
func renderedFromOurs(d draft.Draft, key string) bool {
	return d.Stamp.Wrote(key) && !dict.Any(d.Stamp.Values, func(name string, stamped record.Info) bool {
		data, usable := d.Live.Value(name)
		return !usable || stamped.PreviousInUse || !bytes.Equal(data, d.Recalled[name].Data)
	})
}

// GiveWay is for the last good Secret. It leaves to others the keys and the metadata that they would
// set back, and edits that there is no room to keep, so that a conflict over one key stops no other.
func GiveWay(d draft.Draft, content Content) draft.Draft {
	e, live, all := d.Edit(), d.Live, content.All()
	for _, key := range dict.Keys(all) {
		if bytes.Equal(all[key], live.Data[key]) || e.Is(key, draft.Disputed) {
			continue
		}
		if e.Enforcer(key) != "" && !e.Is(key, draft.Overruled) {
			e.Flag(key, draft.Disputed)
		} else if _, noRoom := preserve(e, key); noRoom != nil {
			e.Flag(key, draft.Disputed)
		}
	}
	unenforced := func(declared, present map[string]string, at func(string) ownership.Field) map[string]string {
		declared = maps.Clone(declared)
		maps.DeleteFunc(declared, func(key, value string) bool { return present[key] != value && live.Enforcer(at(key)) != "" })
		return declared
	}
	shape := d.Spec.Secret
	shape.Labels, shape.Annotations = unenforced(shape.Labels, live.Labels, ownership.Label), unenforced(shape.Annotations, live.Annotations, ownership.Annotation)
	shape.Immutable = shape.Immutable && (cmp.Or(live.Flux, live.Owner) == "" || live.IsImmutable())
	return e.Reshape(shape)
}
