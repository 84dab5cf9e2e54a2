package generatedsecret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// report is the one place that writes status and events. It writes only what is new.
func (r *Reconciler) report(ctx context.Context, facts plan.Facts, d plan.Decision) error {
	before, problem := facts.Object, d.Problem()
	published, _ := d.Action.(plan.Publish)
	defer r.announce(ctx, facts, d) // The writes are done whatever becomes of the status.
	if d.Waits() {
		return nil
	}
	obj := withStatus(before, published, problem, r.Caches.Inventory.Appliers(inventory.GeneratedSecretKind, before.Namespace, before.Name))
	if problem == nil {
		obj.Status.PrunedKeys = nil
	} else if facts.Pruned.Secret != nil || facts.Pruned.Unreadable != nil { // The controller's memory of the deletion does not last.
		obj.Status.PrunedKeys = facts.Pruned.Unkept(cmp.Or(d.Save().Record, facts.Target.Stored()))
	}
	markBackup(obj, d.Backup, r.Backups.Namespace != "")
	if err := errors.Join(r.markSharedEntry(ctx, obj), r.markPossibleMove(ctx, obj)); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(obj.Status, before.Status) {
		return nil
	}
	// Locked, because status is the last witness of a lost value and a stale reconcile must not erase it.
	if err := r.Client.Status().Patch(ctx, obj, writer.LockedMerge(before), writer.FieldOwner); err != nil {
		return writer.ObjectError(err)
	}

	if problem != nil && !status.Reported(before, problem) && problem.Reason != meta.SuspendedReason {
		r.event(ctx, facts, corev1.EventTypeWarning, problem.Reason, status.Clip(problem.Message))
	}
	if published.Rollout != nil && published.Rollout.Reason == v1alpha1.RolloutStuckReason && published.Rollout.Message != conditions.GetMessage(before, v1alpha1.RollingOutCondition) {
		r.event(ctx, facts, corev1.EventTypeWarning, published.Rollout.Reason, published.Rollout.Message)
	}
	for _, warning := range []string{v1alpha1.OverlapCondition, v1alpha1.SharedEntryCondition, v1alpha1.PossibleMoveCondition, v1alpha1.BackupFailedCondition} {
		if now := conditions.Get(obj, warning); now != nil && now.Message != conditions.GetMessage(before, warning) && now.Message != conditions.GetMessage(obj, meta.ReadyCondition) {
			r.event(ctx, facts, corev1.EventTypeWarning, now.Reason, now.Message)
		}
	}
	return nil
}

// announce tells of a decision's writes.
func (r *Reconciler) announce(ctx context.Context, facts plan.Facts, d plan.Decision) {
	switch action := d.Action.(type) {
	case plan.Wait:
		if action.News != "" {
			r.event(ctx, facts, corev1.EventTypeNormal, v1alpha1.RestoredReason, action.News)
		}
	case plan.Publish:
		if action.UndoesEdit {
			r.event(ctx, facts, corev1.EventTypeWarning, v1alpha1.EditUndoneReason, action.News)
		} else if action.News != "" {
			r.event(ctx, facts, corev1.EventTypeNormal, v1alpha1.PublishedReason, action.News)
		}
		if action.Refusals != "" {
			r.event(ctx, facts, corev1.EventTypeWarning, v1alpha1.RotationRefusedReason, action.Refusals)
		}
	}
}

// markBackup says where the record's copy is, or why there is none. A decision that did not get so far leaves that as it is.
func markBackup(obj *v1alpha1.GeneratedSecret, b plan.Backup, copiesAreKept bool) {
	switch {
	case b.Problem != nil:
		obj.Status.BackupNamespace = ""
		conditions.MarkTrue(obj, v1alpha1.BackupFailedCondition, b.Problem.Reason, "%s", status.Clip(b.Problem.Message))
	case b.Namespace != "" || !copiesAreKept:
		obj.Status.BackupNamespace = b.Namespace
		conditions.Delete(obj, v1alpha1.BackupFailedCondition)
	}
}

// markPossibleMove sets or removes the PossibleMove condition. It reads only the cache.
func (r *Reconciler) markPossibleMove(ctx context.Context, obj *v1alpha1.GeneratedSecret) error {
	released, err := r.Backups.Released(ctx, obj.SecretName())
	if warning := backup.PossibleMove(obj, released); warning != "" && obj.Status.BackupNamespace != "" {
		conditions.MarkTrue(obj, v1alpha1.PossibleMoveCondition, v1alpha1.NamesakeReleasedReason, "%s", warning)
	} else {
		conditions.Delete(obj, v1alpha1.PossibleMoveCondition)
	}
	return err
}

// markSharedEntry sets or removes the SharedEntry condition. It reads only the cache.
func (r *Reconciler) markSharedEntry(ctx context.Context, obj *v1alpha1.GeneratedSecret) error {
	others, err := caches.PossibleSharers(ctx, r.Caches.Objects, obj)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		if warning, shared := provider.Requests.SharedEntries(append(others, obj))[client.ObjectKeyFromObject(obj)]; shared {
			conditions.MarkTrue(obj, v1alpha1.SharedEntryCondition, v1alpha1.SharedValueReason, "%s", status.Clip(warning.String()))
			return nil
		}
	}
	conditions.Delete(obj, v1alpha1.SharedEntryCondition)
	return nil
}

// withStatus returns a copy of the object with the status that follows from a publication, which may be the zero value, and a problem, which may be nil.
func withStatus(before *v1alpha1.GeneratedSecret, published plan.Publish, problem *unready.Problem, appliers []inventory.Applier) *v1alpha1.GeneratedSecret {
	obj := before.DeepCopy()
	obj.Status.ObservedGeneration = obj.Generation
	if token, ok := meta.ReconcileAnnotationValue(obj.Annotations); ok {
		obj.Status.LastHandledReconcileAt = token
	}

	if published.Status != nil {
		obj.Status.Published, obj.Status.Values = published.Status.Published, published.Status.Values
		if published.Rollout != nil {
			conditions.MarkTrue(obj, v1alpha1.RollingOutCondition, published.Rollout.Reason, "%s", published.Rollout.Message)
		} else {
			conditions.Delete(obj, v1alpha1.RollingOutCondition)
		}
	}
	status.MarkReady(obj, problem, readyMessage(obj.Status))
	if len(appliers) < 2 {
		conditions.Delete(obj, v1alpha1.OverlapCondition)
		return obj
	}
	names := make([]string, len(appliers))
	for i, applier := range appliers {
		names[i] = applier.String()
	}
	conditions.MarkTrue(obj, v1alpha1.OverlapCondition, v1alpha1.MultipleAppliersReason, "%s",
		status.Clip("applied by "+strings.Join(names, ", ")+"; any of them can prune it, so narrow the paths until one is left"))
	return obj
}

func readyMessage(status v1alpha1.GeneratedSecretStatus) string {
	message := fmt.Sprintf("Secret %q is up to date", status.Published.SecretName)
	for _, value := range status.Values {
		if value.Note != "" {
			return fmt.Sprintf("%s; %q: %s", message, value.Name, value.Note)
		}
	}
	return message
}

func (r *Reconciler) event(ctx context.Context, facts plan.Facts, kind, reason, message string) {
	r.Events.Send(ctx, notify.Event{Object: facts.Object, Type: kind, Reason: reason, Message: message, Source: facts.Source})
}
