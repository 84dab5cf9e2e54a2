package plan

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// SecretWrite is a change to the user's Secret.
type SecretWrite struct {
	// Desired is Holdfast's part of the Secret, to be applied.
	Desired *corev1.Secret
	// Remove lists keys to take out first. They are no longer declared, and an
	// apply would leave them because an earlier writer still manages them too.
	Remove []string
	// Recreate is true if the Secret has to be deleted first.
	Recreate bool
	// Undoes names the field managers whose edit this write merely reverses, if that is all it does.
	Undoes string
}

// difference is how the live Secret departs from the desired one.
type difference struct {
	changed  []string // Keys that are absent or have other bytes.
	dropped  []string // Keys that Holdfast wrote and that are to go.
	metadata bool
	recreate bool
}

// publish decides the write that brings the Secret in line with the record.
func (p *planner) publish(d *Decision) *Problem {
	desired, problem := p.desired()
	if problem != nil {
		return problem
	}
	diff := p.compare(desired)
	w := &SecretWrite{Desired: desired, Recreate: diff.recreate}
	if problem := cmp.Or(p.checkClaims(desired, diff), p.checkResult(w, diff.dropped), p.checkRecreate(desired, diff)); problem != nil {
		return problem
	}

	last := p.status.Published
	d.Published = v1alpha1.Published{
		SecretName: p.Target.Name, SecretUID: p.live.UID, Keys: sortedKeys(desired.Data),
		Generation: p.Object.Generation, Lineage: p.record.Lineage, Sequence: p.record.Sequence,
	}
	again := p.live.exists && last.SecretUID == p.live.UID && last.Generation == p.Object.Generation &&
		last.Lineage == p.record.Lineage && last.Sequence == p.record.Sequence
	d.Published.Reasserted = again && last.Reasserted
	if len(diff.changed)+len(diff.dropped) == 0 && !diff.metadata && !diff.recreate {
		return nil
	}

	// An owner that removes Holdfast's part twice will do so for ever.
	if again && p.live.owner != "" && !p.reconcileRequested() && !slices.ContainsFunc(diff.changed, p.live.editedByHand) {
		switch {
		case last.Reasserted && len(diff.changed) > 0:
			return conflictf("%s, which owns Secret %q, keeps removing %s; declare such keys for a Secret of their own, or request a reconcile to try again", p.live.owner, p.Target.Name, quoted(diff.changed))
		case last.Reasserted:
			return nil
		}
		d.Published.Reasserted = true
	}
	if again {
		w.Undoes = p.editors(diff)
	}
	w.Remove = slices.DeleteFunc(diff.dropped, func(key string) bool {
		return diff.recreate || p.live.ours(dataKey(key)) && len(p.live.others(dataKey(key))) == 0
	})
	d.Secret = w
	return nil
}

func (p *planner) reconcileRequested() bool {
	token, ok := meta.ReconcileAnnotationValue(p.Object.Annotations)
	return ok && token != p.status.LastHandledReconcileAt
}

// wrote reports whether the key in the live Secret is one that Holdfast put there.
func (p *planner) wrote(key string) bool {
	last := p.status.Published
	return !p.foreign && (p.stamp.Wrote(key) || p.live.ours(dataKey(key)) ||
		last.SecretName == p.Target.Name && slices.Contains(last.Keys, key))
}

func (p *planner) compare(desired *corev1.Secret) difference {
	var diff difference
	for _, key := range sortedKeys(desired.Data) {
		if data, ok := p.live.Data[key]; !ok || !bytes.Equal(data, desired.Data[key]) {
			diff.changed = append(diff.changed, key)
		}
	}
	for _, key := range sortedKeys(p.live.Data) {
		// Not by status: it lags, and someone may have put the key back since.
		if _, wanted := desired.Data[key]; !wanted && (p.stamp.Wrote(key) && !p.foreign || p.live.ours(dataKey(key))) && p.live.claimant(dataKey(key)) == "" {
			diff.dropped = append(diff.dropped, key)
		}
	}
	frozen, freeze := ptr.Deref(p.live.Immutable, false), p.spec.Secret.Immutable
	thaw := !freeze && p.live.ours(immutableFlag) && len(p.live.others(immutableFlag)) == 0
	diff.metadata = freeze && !frozen ||
		p.differs(p.live.Labels, desired.Labels, label) || p.differs(p.live.Annotations, desired.Annotations, annotation)
	diff.recreate = p.live.exists && p.live.Type != desired.Type ||
		frozen && (thaw || len(diff.changed)+len(diff.dropped) > 0)
	return diff
}

// differs reports whether a wanted label or annotation is absent, or one of Holdfast's is no longer wanted.
func (p *planner) differs(live, desired map[string]string, at func(string) field) bool {
	for key, want := range desired {
		if got, ok := live[key]; !ok || got != want {
			return true
		}
	}
	for key := range live {
		if _, wanted := desired[key]; !wanted && p.live.ours(at(key)) {
			return true
		}
	}
	return false
}

// checkClaims refuses to overwrite what is not Holdfast's, or what someone would set right back.
func (p *planner) checkClaims(desired *corev1.Secret, diff difference) *Problem {
	for _, key := range diff.changed {
		if claimant := p.live.claimant(dataKey(key)); claimant != "" {
			return conflictf("%s sets key %q of Secret %q to something else, or to a placeholder; remove the key there or here", claimant, key, p.Target.Name)
		}
		if _, isTemplate := p.spec.Secret.Template[key]; isTemplate && len(p.live.Data[key]) > 0 && !p.wrote(key) {
			return conflictf("spec.secret.template.%s would change a key that Secret %q already has; make the template give the same text, declare the key as existing, or remove it from the Secret", key, p.Target.Name)
		}
	}
	for _, part := range []struct {
		what          string
		live, desired map[string]string
		at            func(string) field
	}{
		{"label", p.live.Labels, desired.Labels, label},
		{"annotation", p.live.Annotations, desired.Annotations, annotation},
	} {
		for _, key := range sortedKeys(part.desired) {
			if key == v1alpha1.StampAnnotation || part.live[key] == part.desired[key] {
				continue
			}
			if claimant := p.live.claimant(part.at(key)); claimant != "" {
				return conflictf("%s sets %s %s of Secret %q to something other than %q; make them agree", claimant, part.what, key, p.Target.Name, part.desired[key])
			}
		}
	}
	if keeper := cmp.Or(p.live.flux, p.live.owner); keeper != "" && p.spec.Secret.Immutable && !ptr.Deref(p.live.Immutable, false) {
		return conflictf("spec.secret.immutable would lock %s out of Secret %q; set it once that has let go", keeper, p.Target.Name)
	}
	return nil
}

// checkRecreate allows deleting the Secret only if nothing of anyone else's goes with it.
func (p *planner) checkRecreate(desired *corev1.Secret, diff difference) *Problem {
	if !diff.recreate {
		return nil
	}
	obstacle := p.sharedPart(desired)
	if obstacle == "" {
		return nil
	}
	why := "is immutable"
	if p.live.Type != desired.Type {
		why = "has type " + string(p.live.Type)
	}
	return conflictf("Secret %q %s, so this change needs it deleted and created, but %s; undo the change, or delete the Secret yourself and Holdfast creates it again with the declared keys", p.Target.Name, why, obstacle)
}

// sharedPart describes the first sign that the Secret is not wholly Holdfast's.
func (p *planner) sharedPart(desired *corev1.Secret) string {
	switch {
	case p.live.flux != "":
		return p.live.flux + " applies it"
	case len(p.live.OwnerReferences)+len(p.live.Finalizers) > 0:
		return "it has an owner or a finalizer"
	case p.record.Adopted && (len(p.live.managers) != 1 || p.live.managers[v1alpha1.ControllerName] == nil):
		return "Holdfast did not create it"
	}
	for _, key := range sortedKeys(p.live.Data) {
		if !p.wrote(key) {
			return "key " + quoted([]string{key}) + " is someone else's"
		}
	}
	for _, key := range sortedKeys(p.live.Labels) {
		if _, wanted := desired.Labels[key]; !wanted && !p.live.ours(label(key)) {
			return "label " + key + " is someone else's"
		}
	}
	for _, key := range sortedKeys(p.live.Annotations) {
		if _, wanted := desired.Annotations[key]; !wanted && !p.live.ours(annotation(key)) {
			return "annotation " + key + " is someone else's"
		}
	}
	return ""
}

// editors names who caused a difference. A removal leaves no trace of its author.
func (p *planner) editors(diff difference) string {
	for _, key := range diff.changed {
		if others := p.live.others(dataKey(key)); len(others) > 0 {
			return quoted(others)
		}
	}
	return "someone"
}
