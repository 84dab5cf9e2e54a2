package plan

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// checkClaims refuses to overwrite what is not Holdfast's, or what someone would set right back.
func (p *planner) checkClaims(desired *corev1.Secret, diff difference) *Problem {
	var clashes []string
	for _, key := range diff.changed {
		if claimant := p.claimant(key); claimant != "" && !p.overruled[key] && !p.overrules(key) {
			return conflictf("%s sets key %q of Secret %q to something else, or to a placeholder; have it stop, or declare that key as existing; %s writes Holdfast's once and keeps the other",
				claimant, key, p.Target.Name, p.resolveWith(record.RecordSide, key))
		}
		if _, derived := p.content.derived[key]; derived && len(p.live.Data[key]) > 0 && !p.wrote(key) && !p.renderedFromOurs(key) && p.ruling(p.inSecret(key, record.RecordSide)) == "" {
			clashes = append(clashes, key)
		}
	}
	if len(clashes) > 0 {
		return conflictf("spec.secret.template.%s would change a key that Secret %q already has; make the template give the same text, declare the key as existing, or run %s to write it and keep the old text",
			clashes[0], p.Target.Name, p.resolveWith(record.RecordSide, clashes...))
	}
	if stamp := v1alpha1.StampAnnotation; p.live.flux != "" && p.live.claimant(annotation(stamp)) == p.live.flux && p.live.Annotations[stamp] != desired.Annotations[stamp] {
		return conflictf("%s applies a copy of the annotation %s to Secret %q; remove it from the manifest", p.live.flux, stamp, p.Target.Name)
	}
	for _, part := range []struct {
		what          string
		live, desired map[string]string
		at            func(string) field
	}{
		{"label", p.live.Labels, p.spec.Secret.Labels, label},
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
	obstacle, advice := p.sharedPart(desired, diff), "undo the change, or set another spec.secret.name, which carries the values over and leaves this Secret as it is"
	if obstacle == "" {
		return nil
	}
	if p.live.flux == "" && len(p.live.OwnerReferences)+len(p.live.Finalizers) == 0 {
		if p.ruling(dispute{from: record.SecretSide, sides: []record.Side{record.RecordSide}}) != "" {
			return nil
		}
		advice += "; " + p.resolveWith(record.RecordSide) + " creates it again with only the declared keys, and keeps the others' bytes"
	}
	why := "is immutable"
	if p.live.Type != desired.Type {
		why = "has type " + string(p.live.Type)
	}
	return conflictf("Secret %q %s, so this change needs it deleted and created, but %s; %s", p.Target.Name, why, obstacle, advice)
}

// sharedPart describes the first sign that the Secret is not wholly Holdfast's.
func (p *planner) sharedPart(desired *corev1.Secret, diff difference) string {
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
		if _, wanted := desired.Labels[key]; !wanted && !slices.Contains(diff.dropped.Labels, key) {
			return "label " + key + " is someone else's"
		}
	}
	for _, key := range sortedKeys(p.live.Annotations) {
		if _, wanted := desired.Annotations[key]; !wanted && !slices.Contains(diff.dropped.Annotations, key) {
			return "annotation " + key + " is someone else's"
		}
	}
	return ""
}

// renderedFromOurs reports whether Holdfast wrote a key under another lineage, but from the
// record's own values, as after a rebuild from a store. The key then holds nothing that could be lost.
func (p *planner) renderedFromOurs(key string) bool {
	return p.stamp.Wrote(key) && !slices.ContainsFunc(sortedKeys(p.stamp.Values), func(name string) bool {
		data, intact := keyOf(p.Target.Secret, name)
		return !intact || p.stamp.Values[name].PreviousInUse || !bytes.Equal(data, p.recalled[name].Data)
	})
}
