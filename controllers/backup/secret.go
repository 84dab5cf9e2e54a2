package backup

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// reconcileSecret does for a released Secret's record what its object would, and deletes a record that has nothing left to remember.
func (r *Reconciler) reconcileSecret(ctx context.Context, v view.View, key client.ObjectKey) (ctrl.Result, error) {
	k := r.Keeper
	stored, err := v.Record(ctx, key)
	if err != nil {
		return ctrl.Result{}, err
	}
	if k.Namespace == "" && stored == nil {
		return ctrl.Result{}, nil
	}
	place := history.Place{Name: key.Name, Record: stored}
	switch carer, err := r.carerOf(ctx, v, key, place); {
	case err != nil, carer != nil && carer.DeletionTimestamp == nil:
		return ctrl.Result{}, err
	case carer != nil: // It may leave this Secret as it is, and its going then wakes nothing here.
		return ctrl.Result{RequeueAfter: requeue.AfterProblem}, nil
	}
	place = place.Decoded()
	shelf, err := k.Shelf(ctx, v, key.Namespace, nil, []history.Place{place})
	if err != nil {
		return ctrl.Result{}, err
	}

	care, problem := shelf.Tend(key.Namespace, place, time.Now())
	switch {
	case problem != nil:
		ctrl.LoggerFrom(ctx).Info("a released Secret has no backup copy", "because", problem.Message)
		return ctrl.Result{RequeueAfter: requeue.AfterProblem}, nil
	case care.IsNone():
		return ctrl.Result{}, nil
	case v.Cached:
		return ctrl.Result{}, writer.ErrStale
	}
	if stored != nil { // Its object may have been deleting it, and have gone by the time that it was looked for.
		if err := v.Confirm(ctx, stored); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := k.Write(ctx, care.Writes); err != nil || care.Record == nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, writer.Writer{Records: k.Client}.StoreOrDelete(ctx, key.Namespace, stored, care.Record)
}

// carerOf returns the object that declares the Secret, or may be carrying out its deletion policy on it, or nil. It must not be changed.
func (r *Reconciler) carerOf(ctx context.Context, v view.View, key client.ObjectKey, place history.Place) (*v1alpha1.GeneratedSecret, error) {
	if place.Record != nil && record.MayBeEmpty(place.Record) && place.Stored() != nil && place.Stored().IsEmpty() {
		return nil, nil
	}
	declaring, err := r.Keeper.Caches.Declaring(ctx, key)
	if len(declaring) > 0 {
		return &declaring[0], nil
	} else if place.Holder() == "" || err != nil {
		return nil, err
	}
	holder, err := v.Object(ctx, client.ObjectKey{Namespace: key.Namespace, Name: place.Holder()})
	if holder == nil || holder.DeletionTimestamp == nil && !r.Keeper.Caches.Declares(holder, key.Name) {
		return nil, err
	}
	return holder, nil
}
