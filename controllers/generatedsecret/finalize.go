package generatedsecret

import (
	"context"
	"errors"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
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

// removeAll cleans up the object's Secret and those that it left behind in renames. Each one's backup copies go first.
func (r *Reconciler) removeAll(ctx context.Context, v view.View, obj *v1alpha1.GeneratedSecret) error {
	g := r.Backups.Gatherer(ctx, v)
	places, err := g.FormerPlaces(ctx, obj, "")
	if err != nil {
		return err
	}
	target, err := g.Place(ctx, obj, obj.SecretName())
	if err != nil {
		return err
	}
	places = append(places, target)
	shelf, err := r.Backups.Shelf(ctx, v, obj.Namespace, obj, places)
	if err == nil {
		err = r.Backups.Confirm(ctx, obj, shelf)
	}
	if err != nil {
		return err
	}
	others, err := r.possibleSuccessors(ctx, v, obj)
	if err != nil {
		return err
	}
	for _, place := range places {
		appliers, _ := r.Caches.SecretAppliers(client.ObjectKey{Namespace: obj.Namespace, Name: place.Name})
		removalOf := func(place history.Place) removal.Removal {
			return removal.OfDeleted(obj, place, target, others, appliers, time.Now(), r.DefaultGrace)
		}
		if err := r.Backups.Write(ctx, shelf.Going(place, removalOf)); err != nil {
			return err
		}
		if err := r.writer().Remove(ctx, obj.Namespace, place, removalOf(place)); err != nil {
			return err
		}
	}
	return nil
}

// possibleSuccessors returns the objects of an object's namespace, and those elsewhere that name it as their source.
func (r *Reconciler) possibleSuccessors(ctx context.Context, v view.View, obj *v1alpha1.GeneratedSecret) ([]v1alpha1.GeneratedSecret, error) {
	var list v1alpha1.GeneratedSecretList
	err := v.List(ctx, &list, client.InNamespace(obj.Namespace))
	all := list.Items
	for name := range sets.New(obj.Name, obj.SecretName()) {
		var elsewhere v1alpha1.GeneratedSecretList
		err = errors.Join(err, r.Caches.Objects.List(ctx, &elsewhere, client.MatchingFields{caches.BySource: client.ObjectKey{Namespace: obj.Namespace, Name: name}.String()}))
		all = append(all, elsewhere.Items...)
	}
	return all, err
}
