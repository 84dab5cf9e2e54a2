package publish

import (
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// referRecreate is for a Secret that is immutable or has another type, and so must be
// deleted and created again. It allows that only if nothing of anyone else's goes with it.
func referRecreate(e *draft.Editor, diff difference) *unready.Problem {
	if !diff.recreate {
		return nil
	}
	obstacle := sharedPart(e.Draft, diff)
	if obstacle == "" {
		return nil
	}
	why := "is immutable"
	if e.Live.Type != diff.desired.Type {
		why = "has type " + string(e.Live.Type)
	}
	problem := unready.Conflict("Secret %q %s, so this change needs it deleted and created, but %s; undo the change, or set another spec.secret.name, which carries the values over and leaves this Secret as it is",
		e.Target.Name, why, obstacle)
	if e.Live.Flux != "" || len(e.Live.OwnerReferences)+len(e.Live.Finalizers) > 0 {
		return problem
	}
	problem.Message += "; " + e.Commands.Resolve(record.RecordSide) + " creates it again with only the declared keys, and keeps the others' bytes"
	return e.Require(draft.Dispute{From: record.SecretSide}, record.RecordSide, problem)
}

// sharedPart describes the first sign that the Secret is not wholly Holdfast's.
func sharedPart(d draft.Draft, diff difference) string {
	live := d.Live
	theirs := func(present, desired map[string]string, dropped []string) []string {
		return dict.Where(present, func(key, _ string) bool {
			_, wanted := desired[key]
			return !wanted && !slices.Contains(dropped, key)
		})
	}
	keys := dict.Where(live.Data, func(key string, _ []byte) bool { return !d.Wrote(key) })
	labels, annotations := theirs(live.Labels, diff.desired.Labels, diff.dropped.Labels), theirs(live.Annotations, diff.desired.Annotations, diff.dropped.Annotations)
	switch {
	case live.Flux != "":
		return live.Flux + " applies it"
	case len(live.OwnerReferences)+len(live.Finalizers) > 0:
		return "it has an owner or a finalizer"
	case d.Record().Adopted && !slices.Equal(live.Managers(), []string{v1alpha1.ControllerName}):
		return "Holdfast did not create it"
	case len(keys) > 0:
		return "key " + prose.Quote(keys[0]) + " is someone else's"
	case len(labels) > 0:
		return "label " + labels[0] + " is someone else's"
	case len(annotations) > 0:
		return "annotation " + annotations[0] + " is someone else's"
	}
	return ""
}
