package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// notePublication notes in the record which spec, and which object, the Secret is about to be written for.
func (p *planner) notePublication() {
	if p.upkeep != nil && !p.upkeep.guessed && !p.upkeep.outdated {
		return
	}
	kept := v1alpha1.GeneratedSecretSpec{Values: maps.Clone(p.spec.Values), Secret: p.spec.Secret, Rollout: p.spec.Rollout, ShareWith: p.spec.ShareWith}
	for name, value := range kept.Values {
		value.Rotation.Revision, value.Rotation.Every = 0, ""
		kept.Values[name] = value
	}
	kept.Secret.Name, kept.Secret.RecordLabels = "", nil
	spec, _ := json.Marshal(kept) // It was decoded from JSON.
	// Only Delete needs to know at once. Otherwise an object that is created again would cause a write for nothing.
	if p.upkeep == nil && (p.spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete || p.stored == nil || p.carried != nil || p.record.Digest != p.stored.Digest) {
		p.record.PublishedFor = p.Object.UID
	}
	p.record.Spec = spec
}

// supersedesLastGood reports whether the record is about to take on a spec, or labels, that a policy may yet refuse.
func (p *planner) supersedesLastGood(writesSecret bool) bool {
	if p.upkeep != nil || p.stored == nil {
		return p.upkeep == nil && p.carried != nil
	}
	return writesSecret && (p.carried != nil || len(p.stored.Spec) > 0 && !bytes.Equal(p.stored.Spec, p.record.Spec)) || !maps.Equal(p.stored.Labels, p.record.Labels)
}

// lastGood returns the planner for the Secret that the object last published, or nil if there is none or nothing is to be done.
func (p *planner) lastGood(renews bool) *planner {
	place, stored := p.lastPlace()
	m, _ := read(place)
	u := &upkeep{renews: renews, former: place.Name != p.Target.Name}
	switch {
	case place.Name == "":
		return nil
	case !renews && !p.spec.Suspend && m.stamp != nil && digestOf(place.Secret.Data, slices.Concat(m.stamp.Keys, m.stamp.Templates)) == stored.Digest:
		return nil
	}

	obj := &v1alpha1.GeneratedSecret{ObjectMeta: p.Object.ObjectMeta, Status: p.Object.Status}
	obj.Generation, obj.Annotations = p.status.Published.Generation, maps.Clone(obj.Annotations)
	delete(obj.Annotations, v1alpha1.OrderAnnotation)
	last := p.status.Published
	u.outdated = last.Lineage == stored.Lineage && stored.Sequence < last.Sequence
	if u.guessed = len(stored.Spec) == 0 || u.outdated && last.Generation == p.Object.Generation || json.Unmarshal(stored.Spec, &obj.Spec) != nil || obj.Spec.Undecodable != ""; u.guessed {
		obj.Spec = p.guessSpec(stored, place.Secret, m.stamp)
	}
	if obj.Spec.Secret.Name, obj.Spec.Secret.RecordLabels = place.Name, p.spec.Secret.RecordLabels; p.starting == nil || p.Refusal != nil {
		obj.Spec.Secret.RecordLabels = stored.Labels // The present ones may be what is wrong.
	}
	for name, value := range obj.Spec.Values {
		obj.Spec.Values[name] = p.asItStands(name, value)
	}

	f := p.Facts
	f.Object, f.Target, f.Former, f.Stores = obj, place, nil, nil
	if u.former {
		f.SecretAppliers = f.FormerAppliers
	}
	next := newPlanner(f)
	next.upkeep = u
	return next
}

// lastPlace returns where the object last published, and the record there, which may have been rebuilt from the Secret.
func (p *planner) lastPlace() (last Place, stored *record.Record) {
	var best, latest record.Header
	for _, place := range append([]Place{p.Target}, p.Former...) {
		m, problem := recall(place, p.Object)
		if problem != nil || m.record == nil || m.record.Lineage != cmp.Or(p.status.Published.Lineage, latest.Lineage, m.record.Lineage) {
			continue
		}
		if m.record.Sequence > latest.Sequence {
			latest = m.record.Header
		}
		isTarget := place.Name == p.Target.Name
		ours := place.Rival == "" && (p.holds(m.record) || isTarget && p.starting != nil && p.carried == nil)
		reported := place.Name == p.status.Published.SecretName
		published := rendered(m) || (reported || len(p.Former) == 0) && (m.stamp != nil || m.record.Digest != "")
		if ours && published && (isTarget || reported) && m.record.Sequence > best.Sequence {
			last, stored, best = place, m.record, m.record.Header
		}
	}
	if latest.Sequence > best.Sequence && last.Name != p.status.Published.SecretName {
		return Place{}, nil // It is a place that was left behind.
	}
	return last, stored
}

// guessSpec returns the present spec without what has never been published. It is used only if it gives the same Secret.
func (p *planner) guessSpec(stored *record.Record, secret *corev1.Secret, stamp *record.Stamp) v1alpha1.GeneratedSecretSpec {
	spec := v1alpha1.GeneratedSecretSpec{Values: maps.Clone(p.spec.Values), Secret: p.spec.Secret, Rollout: p.spec.Rollout, ShareWith: p.spec.ShareWith}
	if p.status.Published.Generation != p.Object.Generation {
		spec.Secret, spec.ShareWith = shapeOf(secret, stamp), nil
		spec.Secret.Template = p.spec.Secret.Template
	}
	maps.DeleteFunc(spec.Values, func(name string, _ v1alpha1.Value) bool {
		return stored.Values[name].Version == 0 && stored.Values[name+".key"].Version == 0
	})
	if spec.Secret.Template = maps.Clone(spec.Secret.Template); stamp != nil || len(p.status.Values) > 0 {
		maps.DeleteFunc(spec.Secret.Template, func(key, _ string) bool { return !stamp.Wrote(key) && !slices.Contains(p.status.Published.Keys, key) })
	}
	return spec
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
func (p *planner) asItStands(name string, value v1alpha1.Value) v1alpha1.Value {
	now, declared := p.spec.Values[name]
	rotation := v1alpha1.Rotation{Locked: value.Rotation.Locked || now.Rotation.Locked, GracePeriod: value.Rotation.GracePeriod}
	if declared && gracePeriod(now, p.DefaultGrace) > gracePeriod(value, p.DefaultGrace) {
		rotation.GracePeriod = now.Rotation.GracePeriod
	}
	if isIssued(value) && isIssued(now) {
		now.Hidden = value.Hidden
		value = now
	}
	value.Rotation = rotation
	return value
}

func isIssued(value v1alpha1.Value) bool {
	request, err := provider.Requests.RequestOf(value)
	return err == nil && request != nil && request.Issued
}

// givesLastGood reports whether a guessed or outdated spec is the one that was published, or renders what that did.
func (p *planner) givesLastGood(present *planner) bool {
	if len(p.status.Values) > 0 && p.status.Published.Generation == present.Object.Generation {
		return true
	}
	if _, problem := p.render(func(name string) bool { return p.record.Values[name].PreviousInUse }); problem != nil {
		return false
	}
	if p.upkeep.outdated && !slices.Equal(sortedKeys(p.content.all()), p.status.Published.Keys) {
		return false
	}
	if p.record.Digest == "" && p.stamp != nil {
		return p.content.digest() == digestOf(p.live.Data, slices.Concat(p.stamp.Keys, p.stamp.Templates))
	}
	return p.content.digest() == p.record.Digest
}
