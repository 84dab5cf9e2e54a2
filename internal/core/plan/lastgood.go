package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// lastGood is the draft for the Secret that an object last published.
type lastGood struct {
	draft.Draft
	// guessed is true if the record has no spec, and the present one stands in for it.
	guessed bool
	// outdated is true if the record is from before the last publication.
	outdated bool
}

func (l lastGood) fromRecord() bool { return !l.guessed && !l.outdated }

// openLastGood opens it, unless there is none or nothing is to be done. present is the draft that could not be published.
func openLastGood(f Facts, present draft.Draft, mode draft.Mode) (l lastGood, found bool) {
	opened := present.Starting != nil
	place, stored := history.LastPublication(f.Object, f.Target, f.Former, opened && present.Carried == nil)
	hasPublished := f.Object.Status.Published.Lineage != ""
	if stored == nil || f.Backups.MayOutdate(stored, hasPublished) || !hasPublished && f.Pruned.Outdates(stored) {
		return l, false
	}
	stamp := place.Copies().Stamp
	if mode == draft.Repair && !present.Spec.Suspend && stamp != nil && record.KeysDigest(place.Secret.Data, stamp.AllKeys()) == stored.Digest {
		return l, false
	}

	last := f.Object.Status.Published
	obj := &v1alpha1.GeneratedSecret{ObjectMeta: f.Object.ObjectMeta, Status: f.Object.Status}
	obj.Generation, obj.Annotations = last.Generation, maps.Clone(obj.Annotations)
	delete(obj.Annotations, v1alpha1.OrderAnnotation)
	var kept bool
	obj.Spec, kept = stored.LastSpec()
	l.outdated = last.Lineage == stored.Lineage && stored.Sequence < last.Sequence
	l.guessed = !kept || obj.Spec.Undecodable != "" || l.outdated && last.Generation == f.Object.Generation
	if l.guessed {
		obj.Spec = guessSpec(present, stored, place.Secret, stamp)
	}
	obj.Spec.Secret.Name, obj.Spec.Secret.RecordLabels = place.Name, present.Spec.Secret.RecordLabels
	if !opened || f.Denial != nil {
		obj.Spec.Secret.RecordLabels = stored.Labels // The present ones may be what is wrong.
	}
	for name, value := range obj.Spec.Values {
		obj.Spec.Values[name] = asItStands(present, name, value)
	}

	s, problem := f.Catalogue.Expand(obj.Spec)
	if problem != nil {
		return l, false
	}
	given := f.given(s)
	given.Object, given.Mode, given.Target, given.Former = obj, mode, place, nil
	if place.Name != f.Target.Name {
		given.Appliers = f.FormerAppliers
	}
	l.Draft, problem = draft.Open(given)
	return l, problem == nil
}

// isSure reports whether the spec is the one that was published or, if it is guessed or outdated, renders what that did.
func (l lastGood) isSure(f Facts) bool {
	if l.fromRecord() || len(l.Status.Values) > 0 && l.Status.Published.Generation == f.Object.Generation {
		return true
	}
	content, problem := publish.RenderAsLast(l.Draft)
	switch {
	case problem != nil, l.outdated && !slices.Equal(dict.Keys(content.All()), l.Status.Published.Keys):
		return false
	case l.Record().Digest == "" && l.Stamp != nil:
		return content.Digest() == record.KeysDigest(l.Live.Data, l.Stamp.AllKeys())
	}
	return content.Digest() == l.Record().Digest
}

// guessSpec returns the present spec without what has never been published.
func guessSpec(present draft.Draft, stored *record.Record, secret *corev1.Secret, stamp *record.Stamp) v1alpha1.GeneratedSecretSpec {
	guess, status := present.Spec.Rendering(), present.Status
	if status.Published.Generation != present.Object.Generation {
		guess.Secret, guess.ShareWith = shapeOf(secret, stamp), nil
	}
	maps.DeleteFunc(guess.Values, func(name string, _ v1alpha1.Value) bool {
		return stored.Values[name].Version == 0 && stored.Values[name+".key"].Version == 0
	})
	guess.Secret.Template = maps.Clone(present.Spec.Secret.Template)
	if stamp != nil || len(status.Values) > 0 {
		maps.DeleteFunc(guess.Secret.Template, func(key, _ string) bool { return !stamp.Wrote(key) && !slices.Contains(status.Published.Keys, key) })
	}
	return guess
}

// shapeOf returns the labels, annotations and immutability that Holdfast gave a Secret, as far as its stamp tells.
func shapeOf(secret *corev1.Secret, stamp *record.Stamp) (shape v1alpha1.SecretSpec) {
	if stamp == nil {
		return shape
	}
	shape.Labels, shape.Annotations, shape.Immutable = maps.Clone(secret.Labels), maps.Clone(secret.Annotations), stamp.Immutable
	maps.DeleteFunc(shape.Labels, func(key, _ string) bool { return !slices.Contains(stamp.Labels, key) })
	maps.DeleteFunc(shape.Annotations, func(key, _ string) bool { return !slices.Contains(stamp.Annotations, key) })
	return shape
}

// asItStands returns a value of the last good spec with those present settings that keep something from happening.
// What is asked of an issuer comes from the present spec alone, because whoever may write Secrets can edit a record.
func asItStands(present draft.Draft, name string, value v1alpha1.Value) v1alpha1.Value {
	now, declared := present.Spec.Values[name]
	rotation := v1alpha1.Rotation{Locked: value.Rotation.Locked || now.Rotation.Locked, GracePeriod: value.Rotation.GracePeriod}
	if declared && spec.GracePeriod(now, present.DefaultGrace) > spec.GracePeriod(value, present.DefaultGrace) {
		rotation.GracePeriod = now.Rotation.GracePeriod
	}
	if catalogue := present.Spec.Catalogue; catalogue.Issued(value) && catalogue.Issued(now) {
		now.Hidden = value.Hidden
		value = now
	}
	value.Rotation = rotation
	return value
}
