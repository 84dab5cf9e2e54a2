package scenario

import (
	"maps"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// writeRecord stores a record, and prints what is new in it.
func (w *world) writeRecord(namespace string, next *record.Record) {
	key := client.ObjectKey{Namespace: namespace, Name: next.Secret}
	w.say("write record %s: %s", next.Secret, changes(w.describeRecord(w.place(key).Stored()), w.describeRecord(next), "bookkeeping only"))
	secret := w.current(recordKey(key))
	secret.Type, secret.Data = v1alpha1.RecordType, map[string][]byte{record.Key: next.Encode()}
	w.store(secret)
	w.busy, w.process.dead = true, w.process.doomed
}

// writeOrDeleteRecord deletes a record that has nothing left to remember.
func (w *world) writeOrDeleteRecord(namespace string, next *record.Record) {
	key := recordKey(client.ObjectKey{Namespace: namespace, Name: next.Secret})
	if len(next.Values)+len(next.Ledger)+len(next.SetAside) > 0 {
		w.writeRecord(namespace, next)
	} else if w.secrets[key] != nil {
		w.say("delete record %s", next.Secret)
		delete(w.secrets, key)
		w.busy = true
	}
}

// publish writes the Secret, restarts the workloads, and sends the events.
func (w *world) publish(obj *v1alpha1.GeneratedSecret, action plan.Publish) {
	if action.Secret != nil {
		if w.writeSecret(action.Secret); action.Status != nil {
			action.Status.Published.SecretUID = w.secrets[client.ObjectKeyFromObject(action.Secret.Desired)].UID
		}
	}
	if action.Rollout != nil && action.Rollout.Restart != nil {
		for _, workload := range action.Rollout.Restart.Workloads {
			w.say("restart %s", workload)
			w.workloads[workload.Name] = ask.WorkloadState{Token: action.Rollout.Restart.Token, Obstacle: w.workloads[workload.Name].Obstacle}
			w.busy = true
		}
	}
	if action.UndoesEdit {
		w.say("warning for %s: %s", obj.Name, action.News)
	} else if action.News != "" {
		w.say("event for %s: %s", obj.Name, action.News)
	}
	if action.Refusals != "" {
		w.say("warning for %s: %s", obj.Name, action.Refusals)
	}
}

func (w *world) writeSecret(write *publish.SecretWrite) {
	key, verb := client.ObjectKeyFromObject(write.Desired), "write"
	switch {
	case write.Recreate:
		delete(w.secrets, key)
		verb = "recreate"
	case w.secrets[key] == nil:
		verb = "create"
	}
	before := w.current(key)
	if w.secrets[key] != nil && !write.Remove.Empty() {
		trimmed := w.current(key)
		without(trimmed.Data, write.Remove.Keys)
		without(trimmed.Labels, write.Remove.Labels)
		without(trimmed.Annotations, write.Remove.Annotations)
		w.update(trimmed, v1alpha1.ControllerName)
	}
	part := write.Desired.DeepCopy()
	without(part.Data, write.Leave)
	w.serverSideApply(part, v1alpha1.ControllerName)
	w.wroteSecret(verb, before)
}

// wroteSecret prints a write, and fails if the API server would have refused it.
func (w *world) wroteSecret(verb string, before *corev1.Secret) {
	after := w.secrets[client.ObjectKeyFromObject(before)]
	if ptr.Deref(before.Immutable, false) {
		require.Equal(w.t, before.Data, after.Data, "%s: the data of an immutable Secret has changed", w.position)
	}
	if before.Type != "" {
		require.Equal(w.t, before.Type, after.Type, "%s: the type of a Secret has changed", w.position)
	}
	w.say("%s secret %s: %s", verb, after.Name, changes(w.describeSecret(before), w.describeSecret(after), "stamp only"))
	w.busy = true
}

func (w *world) remove(key client.ObjectKey, r removal.Removal) {
	switch r.Secret {
	case removal.Delete:
		w.say("delete secret %s", key.Name)
		delete(w.secrets, key)
	case removal.Unstamp:
		before, secret := w.current(key), w.current(key)
		delete(secret.Annotations, v1alpha1.StampAnnotation)
		delete(secret.Labels, v1alpha1.ManagedLabel)
		if without(secret.Data, r.Keys); secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		maps.Copy(secret.Data, r.Return)
		w.update(secret, v1alpha1.ControllerName)
		w.wroteSecret("let go of", before)
	}
	if r.Remains != nil {
		w.writeOrDeleteRecord(key.Namespace, r.Remains)
	}
}

func markRollout(obj *v1alpha1.GeneratedSecret, rollout *publish.Rollout) {
	if rollout == nil {
		conditions.Delete(obj, v1alpha1.RollingOutCondition)
	} else {
		conditions.MarkTrue(obj, v1alpha1.RollingOutCondition, rollout.Reason, "%s", rollout.Message)
	}
}

func without[V any](m map[string]V, keys []string) {
	for _, key := range keys {
		delete(m, key)
	}
}
