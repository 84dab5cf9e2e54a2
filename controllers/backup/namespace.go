package backup

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// reconcileNamespace looks after the notes on all the namespaces that have had a name.
func (r *Reconciler) reconcileNamespace(ctx context.Context, v view.View, name string) (ctrl.Result, error) {
	k := r.Keeper
	held, err := k.List(ctx, caches.CopiesFrom(name))
	if err != nil || len(held) == 0 && name != k.Namespace {
		r.sizes.Delete(name)
		return ctrl.Result{}, err
	}
	r.sizes.Store(name, len(held))
	if trouble := k.Open(ctx); trouble != nil {
		if name == k.Namespace {
			ctrl.LoggerFrom(ctx).Error(errors.New(trouble.Message), "no backup copies are being kept")
		}
		return ctrl.Result{RequeueAfter: requeue.AfterProblem}, nil
	}
	present, err := r.describe(ctx, v, name)
	if err != nil {
		return ctrl.Result{}, err
	}
	writes, again := backup.Notes{Namespace: k.Namespace, Retention: r.Retention}.Tend(present, held, time.Now())
	if v.Cached && !writes.Empty() {
		return ctrl.Result{}, writer.ErrStale
	}
	for _, note := range writes.Put {
		k.Labelled(note)
	}
	if err := k.Write(ctx, writes); err != nil {
		return ctrl.Result{}, err
	}
	for _, gone := range writes.Delete {
		if c, isCopy := backupcopy.Read(gone); isCopy {
			ctrl.LoggerFrom(ctx).Info("deleted a backup copy, whose namespace has been gone for the retention", "secret", c.Secret)
		}
	}
	return ctrl.Result{RequeueAfter: requeue.Until(again)}, nil
}

// describe returns the namespace that has the name now, which has no UID if there is none. One that is being deleted has no appliers.
func (r *Reconciler) describe(ctx context.Context, v view.View, name string) (backup.Namespace, error) {
	namespace, err := backups.NamespaceIn(ctx, v, name)
	if err != nil || namespace.UID == "" || namespace.DeletionTimestamp != nil {
		return backup.Namespace{Name: name, UID: namespace.UID}, err
	}
	var list v1alpha1.GeneratedSecretList
	if err := r.Keeper.Caches.Objects.List(ctx, &list, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
		return backup.Namespace{}, err
	}
	var objects []metav1.Object
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return r.Keeper.Describe(ctx, namespace, objects)
}
