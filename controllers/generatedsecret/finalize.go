package generatedsecret

import (
	"context"
	"errors"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/uninstall"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// wantsFinalizer is false under Retain, so deleting the object never waits for the controller.
func wantsFinalizer(obj *v1alpha1.GeneratedSecret) bool {
	return obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete
}

func (r *Reconciler) setFinalizer(ctx context.Context, obj *v1alpha1.GeneratedSecret, want bool) error {
	if controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) == want {
		return nil
	}
	before := obj.DeepCopy()
	if want {
		controllerutil.AddFinalizer(obj, v1alpha1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer)
	}
	return writer.ObjectError(r.Client.Patch(ctx, obj, writer.LockedMerge(before), writer.FieldOwner))
}

// finalize carries out the deletion policy, on live data only.
func (r *Reconciler) finalize(ctx context.Context, v view.View, obj *v1alpha1.GeneratedSecret) error {
	if !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
		return nil
	}
	if v.Cached {
		return writer.ErrStale
	}
	// Uninstalling Holdfast is no request to delete anyone's Secrets.
	uninstalling, err := uninstall.InProgress(ctx, r.Live, r.Discovery)
	if err != nil {
		return err
	}
	if wantsFinalizer(obj) && !obj.Spec.Suspend && !uninstalling {
		if err := r.removeAll(ctx, v, obj); errors.Is(err, writer.ErrStale) {
			return err
		} else if err != nil {
			problem := &unready.Problem{Reason: meta.ReconciliationFailedReason, Message: err.Error() + "; set spec.deletionPolicy to Retain to give up"}
			_ = r.report(ctx, plan.Facts{Object: obj}, plan.Decision{Action: plan.Fail{Problem: problem}}) // The retry reports again.
			return err
		}
	}
	return r.setFinalizer(ctx, obj, false)
}

// removeAll cleans up the object's Secret and those that it left behind in renames.
func (r *Reconciler) removeAll(ctx context.Context, v view.View, obj *v1alpha1.GeneratedSecret) error {
	places, err := v.Gatherer().FormerPlaces(ctx, obj, "")
	if err != nil {
		return err
	}
	target, err := v.Gatherer().Place(ctx, obj, obj.SecretName())
	if err != nil {
		return err
	}
	var others v1alpha1.GeneratedSecretList
	if err := v.List(ctx, &others, client.InNamespace(obj.Namespace)); err != nil {
		return err
	}
	for _, place := range append(places, target) {
		appliers, _ := r.Caches.SecretAppliers(client.ObjectKey{Namespace: obj.Namespace, Name: place.Name})
		if err := r.writer().Remove(ctx, obj.Namespace, place, removal.OfDeleted(obj, place, target, others.Items, appliers, time.Now(), r.DefaultGrace)); err != nil {
			return err
		}
	}
	return nil
}
