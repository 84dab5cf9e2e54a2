package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// SecretWrite is a change to the user's Secret.
type SecretWrite struct {
	// Desired is Holdfast's part of the Secret, to be applied.
	Desired *corev1.Secret
	// Remove is what to take out first. It is no longer declared, and an apply
	// would leave it because another writer manages it too.
	Remove Parts
	// Leave names keys of Desired that are not to be applied. They are right already, and a program
	// applies them: if Holdfast managed them too, the API server would refuse that program's next change.
	Leave []string
	// Recreate is true if the Secret has to be deleted first.
	Recreate bool
	// Undoes names the field managers whose edit this write merely reverses, if that is all it does.
	Undoes string
	// SetAside names the keys whose present bytes the record keeps from now on.
	SetAside []string
}

// Parts names keys, labels and annotations of a Secret.
type Parts struct {
	Keys, Labels, Annotations []string
}

// Empty reports whether nothing is named.
func (p Parts) Empty() bool { return len(p.Keys)+len(p.Labels)+len(p.Annotations) == 0 }

// difference is how the live Secret departs from the desired one.
type difference struct {
	changed  []string // Keys that are absent or have other bytes.
	dropped  Parts    // What Holdfast wrote and is to go.
	metadata bool
	recreate bool
}

// publish decides the write that brings the Secret in line with the record.
func (p *planner) publish(d *Decision) *Problem {
	desired := p.desired()
	diff := p.compare(desired)
	w := &SecretWrite{Desired: desired, Recreate: diff.recreate}
	if problem := cmp.Or(p.checkClaims(desired, diff), p.checkResult(w, diff.dropped.Keys), p.checkRecreate(desired, diff)); problem != nil {
		return problem
	}
	overwritten := slices.Concat(diff.changed, diff.dropped.Keys)
	if diff.recreate {
		overwritten = slices.Concat(diff.changed, slices.DeleteFunc(sortedKeys(p.live.Data), func(key string) bool { return desired.Data[key] != nil }))
	}
	var problem *Problem
	if w.SetAside, problem = p.preserveKeys(overwritten); problem != nil {
		return problem
	}

	last := p.status.Published
	d.Published = v1alpha1.Published{
		SecretName: p.Target.Name, SecretUID: p.live.UID, Keys: sortedKeys(overlay(desired.Data, p.content.all())),
		Generation: p.Object.Generation, Lineage: p.record.Lineage, Sequence: p.record.Sequence,
	}
	unchanged := last.Generation == p.Object.Generation && last.Lineage == p.record.Lineage && last.Sequence == p.record.Sequence
	again := unchanged && p.live.exists && last.SecretUID == p.live.UID
	d.Published.Reasserted = again && last.Reasserted
	if len(diff.changed) == 0 && diff.dropped.Empty() && !diff.metadata && !diff.recreate {
		return nil
	}

	// An owner that removes Holdfast's part twice will do so for ever.
	if again && p.live.owner != "" && !p.reconcileRequested() && !slices.ContainsFunc(diff.changed, p.live.editedByHand) {
		switch {
		case last.Reasserted && len(diff.changed) > 0:
			return conflictf("%s, which owns Secret %q, keeps removing %s; set spec.secret.name to a Secret of their own, which carries the values over, or request a reconcile to try again", p.live.owner, p.Target.Name, quoted(diff.changed))
		case last.Reasserted:
			return nil
		}
		d.Published.Reasserted = true
	}
	if unchanged {
		w.Undoes = p.editors(diff)
	}
	shared := func(names []string, at func(string) field) []string {
		return slices.DeleteFunc(names, func(name string) bool { return p.live.ours(at(name)) && len(p.live.others(at(name))) == 0 })
	}
	if !diff.recreate {
		w.Leave = slices.DeleteFunc(sortedKeys(desired.Data), func(key string) bool {
			return p.parts[key].Existing == nil || slices.Contains(diff.changed, key) || !p.live.appliedByProgram(key)
		})
		// A key that Holdfast gave back to an adopted Secret is its alone too, but was never applied.
		unapplied := slices.DeleteFunc(slices.Clone(diff.dropped.Keys), p.stamp.Wrote)
		w.Remove = Parts{slices.Compact(slices.Sorted(slices.Values(append(shared(diff.dropped.Keys, dataKey), unapplied...)))), shared(diff.dropped.Labels, label), shared(diff.dropped.Annotations, annotation)}
	}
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
		last.SecretName == p.Target.Name && slices.Contains(last.Keys, key) || p.stamp == nil && p.lastRendered(key))
}

// lastRendered reports whether the spec that the record kept has a template for a key.
func (p *planner) lastRendered(key string) bool {
	var last v1alpha1.GeneratedSecretSpec
	if p.stored == nil || json.Unmarshal(p.stored.Spec, &last) != nil {
		return false
	}
	_, rendered := last.Secret.Template[key]
	return rendered
}

func (p *planner) compare(desired *corev1.Secret) difference {
	var diff difference
	for _, key := range sortedKeys(desired.Data) {
		if data, ok := p.live.Data[key]; !ok || !bytes.Equal(data, desired.Data[key]) {
			diff.changed = append(diff.changed, key)
		}
	}
	written := p.written()
	for _, key := range sortedKeys(p.live.Data) {
		_, wanted := desired.Data[key]
		// Not by status: it lags, and someone may have put the key back since.
		ours := slices.Contains(written.Keys, key) || slices.Contains(written.Templates, key) || p.live.ours(dataKey(key))
		adoptedAsHidden := p.parts[key].Hidden && !p.live.fluxManages(key)
		if !wanted && (ours || adoptedAsHidden) && p.claimant(key) == "" && !p.record.Values[key].InGit && !p.disputed[key] && !p.leftToWriter(key) {
			diff.dropped.Keys = append(diff.dropped.Keys, key)
		}
	}
	diff.dropped.Labels = p.unwanted(p.live.Labels, desired.Labels, written.Labels, label)
	diff.dropped.Annotations = p.unwanted(p.live.Annotations, desired.Annotations, written.Annotations, annotation)

	frozen, freeze := ptr.Deref(p.live.Immutable, false), p.spec.Secret.Immutable
	thaw := !freeze && (written.Immutable && !p.record.Adopted || p.live.ours(immutableFlag) && len(p.live.others(immutableFlag)) == 0)
	// ManagedLabel only saves a request, so it is not worth a write, nor a fight with an owner that resets labels.
	diff.metadata = freeze && !frozen || !includes(p.live.Labels, p.spec.Secret.Labels) || !includes(p.live.Annotations, desired.Annotations)
	diff.recreate = p.live.exists && p.live.Type != desired.Type ||
		frozen && (thaw || len(diff.changed)+len(diff.dropped.Keys) > 0)
	return diff
}

// leftToWriter reports whether an existing value's key stays because a program writes it. Undeclaring
// tls.crt must not take it out of cert-manager's Secret, and a hidden key that comes back is not fought over.
func (p *planner) leftToWriter(key string) bool {
	entry := p.record.Values[key]
	cameBack := p.stamp != nil && p.stamp.Values[key].Version > 0 && !p.stamp.Wrote(key)
	return entry.Verbatim && entry.Recipe == "" && (!p.declares(key) || cameBack) &&
		slices.ContainsFunc(p.live.programs(key), func(manager string) bool { return !isFlux(manager) && !p.live.wroteStamp(manager) })
}

// written returns what the stamp says that Holdfast wrote.
func (p *planner) written() record.Written {
	if p.stamp == nil || p.foreign {
		return record.Written{}
	}
	return p.stamp.Written
}

// unwanted returns the labels or annotations that Holdfast set and that are no longer declared.
func (p *planner) unwanted(live, desired map[string]string, written []string, at func(string) field) []string {
	return slices.DeleteFunc(sortedKeys(live), func(key string) bool {
		_, wanted := desired[key]
		return wanted || !p.live.ours(at(key)) && !slices.Contains(written, key) || p.live.claimant(at(key)) != ""
	})
}

func includes(live, desired map[string]string) bool {
	return maps.Equal(live, overlay(live, desired))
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
