package publish

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
)

// SecretWrite is a change to the user's Secret.
type SecretWrite struct {
	// Desired is Holdfast's part of the Secret, to be applied.
	Desired *corev1.Secret
	// Remove is what to take out first. It is no longer declared, and an apply
	// would leave it because another writer manages it too.
	Remove Fields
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

// Result is what brings the Secret in line with a record.
type Result struct {
	// Write is nil if the Secret is as it should be.
	Write *SecretWrite
	// Published is the status afterwards, less the UID of a Secret yet to be created.
	Published v1alpha1.Published
}

// Secret decides the write for a sealed draft, and sets aside what that would overwrite.
func Secret(d draft.Draft, content Content) (draft.Draft, Result, *unready.Problem) {
	diff, e := compare(d, desiredSecret(d, content)), d.Edit()
	if problem := cmp.Or(referOthers(e, content, diff), checkResult(d.Live.Secret, diff.desired, diff.dropped.Keys), referRecreate(e, diff)); problem != nil {
		return e.Draft, Result{}, problem
	}
	setAside, problem := preserve(e, overwritten(d, diff)...)
	if problem != nil {
		return e.Draft, Result{}, problem
	}

	last, r := d.Status.Published, d.Record()
	unchanged := last.Generation == d.Object.Generation && last.Lineage == r.Lineage && last.Sequence == r.Sequence
	again := unchanged && d.Live.Exists && last.SecretUID == d.Live.UID
	result := Result{Published: v1alpha1.Published{
		SecretName: d.Target.Name, SecretUID: d.Live.UID, Keys: dict.Keys(dict.Overlay(diff.desired.Data, content.All())),
		Generation: d.Object.Generation, Lineage: r.Lineage, Sequence: r.Sequence, Reasserted: again && last.Reasserted,
	}}
	if diff.isNone() {
		return e.Draft, result, nil
	}
	// An owner that removes Holdfast's part twice will do so for ever.
	if again && d.Live.Owner != "" && !reconcileRequested(d.Object) && !slices.ContainsFunc(diff.changed, d.Live.EditedByHand) {
		switch {
		case last.Reasserted && len(diff.changed) > 0:
			return e.Draft, Result{}, unready.Conflict("%s, which owns Secret %q, keeps removing %s; set spec.secret.name to a Secret of their own, which carries the values over, or request a reconcile to try again",
				d.Live.Owner, d.Target.Name, prose.Quote(diff.changed...))
		case last.Reasserted:
			return e.Draft, result, nil
		}
		result.Published.Reasserted = true
	}
	result.Write = writeFor(d, diff)
	result.Write.SetAside = setAside
	if unchanged {
		result.Write.Undoes = editors(d.Live, diff.changed)
	}
	return e.Draft, result, nil
}

// overwritten returns the keys whose present bytes a write takes out of the Secret.
func overwritten(d draft.Draft, diff difference) []string {
	if diff.recreate {
		return slices.Concat(diff.changed, dict.Where(d.Live.Data, func(key string, _ []byte) bool { return diff.desired.Data[key] == nil }))
	}
	return slices.Concat(diff.changed, diff.dropped.Keys)
}

func writeFor(d draft.Draft, diff difference) *SecretWrite {
	w := &SecretWrite{Desired: diff.desired, Recreate: diff.recreate}
	if diff.recreate {
		return w
	}
	w.Leave = dict.Where(diff.desired.Data, func(key string, _ []byte) bool {
		return d.Spec.IsExisting(key) && !slices.Contains(diff.changed, key) && d.Live.AppliedByProgram(key)
	})
	oursAlone := func(at func(string) ownership.Field) func(string) bool {
		return func(name string) bool { return d.Live.Ours(at(name)) && len(d.Live.Others(at(name))) == 0 }
	}
	// A key that Holdfast gave back to an adopted Secret is its alone too, but was never applied.
	goesWithApply := func(key string) bool { return oursAlone(ownership.Key)(key) && d.Stamp.Wrote(key) }
	w.Remove = Fields{
		Keys:        slices.DeleteFunc(slices.Clone(diff.dropped.Keys), goesWithApply),
		Labels:      slices.DeleteFunc(slices.Clone(diff.dropped.Labels), oursAlone(ownership.Label)),
		Annotations: slices.DeleteFunc(slices.Clone(diff.dropped.Annotations), oursAlone(ownership.Annotation)),
	}
	return w
}

func reconcileRequested(obj *v1alpha1.GeneratedSecret) bool {
	token, ok := meta.ReconcileAnnotationValue(obj.Annotations)
	return ok && token != obj.Status.LastHandledReconcileAt
}

// editors names who caused a difference. A removal leaves no trace of its author.
func editors(live *ownership.Secret, changed []string) string {
	for _, key := range changed {
		if writers := live.Writers(key); len(writers) > 0 {
			return prose.Quote(writers...)
		}
	}
	return "someone"
}

// CanWait reports whether a write would be the first to show bytes that Holdfast generated and no store has,
// while the Secret needs neither a repair nor a renewal.
func CanWait(d draft.Draft) bool {
	isNew := func(name string) bool {
		entry := d.Entry(name)
		return !d.IsPublished(name) && entry.Origin == v1alpha1.OriginGenerated && entry.MadeFor == d.Object.UID && len(entry.Synced) == 0 && !draft.Remakeable(entry)
	}
	renews := func(name string) bool {
		return !d.IsPublished(name) && d.LastPublished(name).Version > 0 && (d.Spec.Expires(name) || d.Spec.IsIssued(name) || d.Spec.IsRead(name))
	}
	return d.Mode == draft.Full && !mayNeedRepair(d) && d.Spec.Any(isNew) && !d.Spec.Any(renews)
}

// mayNeedRepair reports whether the Secret has been published, as far as anything shows, and is no longer as it was.
func mayNeedRepair(d draft.Draft) bool {
	switch {
	case d.Stamp != nil:
		return slices.ContainsFunc(d.Stamp.AllKeys(), func(key string) bool { return !d.Live.Manages(key) })
	case len(d.Status.Values) > 0, slices.Contains(d.Live.Managers(), v1alpha1.ControllerName):
		return true
	}
	return d.Spec.Any(func(name string) bool {
		stored := d.Recalled[name]
		if data, present := d.Live.Value(name); present {
			return !stored.Lost() && !bytes.Equal(data, d.Entry(name).Data)
		}
		return !d.Live.Exists && stored.Version > 0 && stored.MadeFor != d.Object.UID // An earlier object may have published it.
	})
}
