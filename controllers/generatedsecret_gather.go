package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// view is where one pass reads from.
type view struct {
	client.Reader
	cached bool
	// others is where a cached view has the Secrets that are not records.
	others *secrets.Cache
}

func (r *GeneratedSecretReconciler) gather(ctx context.Context, v view, obj *v1alpha1.GeneratedSecret) (plan.Facts, error) {
	facts := plan.Facts{
		Object:       obj,
		Source:       r.Inventory.Source(v1alpha1.GeneratedSecretKind, obj),
		Now:          time.Now(),
		DefaultGrace: r.DefaultGrace,
		RecordLabels: r.RecordLabels,
		NewLineage:   string(uuid.NewUUID()),
	}
	facts.SecretAppliers, facts.SecretApplyBegan = r.secretAppliers(obj.Namespace, obj.SecretName())
	if last := obj.Status.Published.SecretName; last != "" && last != obj.SecretName() {
		facts.FormerAppliers, _ = r.secretAppliers(obj.Namespace, last)
	}
	var err error
	if facts.Target, err = v.place(ctx, obj, obj.SecretName()); err != nil {
		return facts, err
	}
	// Once acted on, renamedFrom is not looked at again, so it costs nothing to leave in.
	renamedFrom := obj.Spec.RenamedFrom
	if plan.RenameDone(obj, facts.Target) {
		renamedFrom = ""
	}
	if facts.Former, err = r.formerPlaces(ctx, v, obj, renamedFrom); err != nil {
		return facts, err
	}
	if facts.Neighbours, err = r.gatherNeighbours(ctx, v, obj); err != nil {
		return facts, err
	}
	err = r.gatherIssuing(ctx, &facts)
	return facts, err
}

func (r *GeneratedSecretReconciler) secretAppliers(namespace, name string) (names []string, applyBegan time.Time) {
	for _, applier := range r.Inventory.Appliers(inventory.SecretKind, namespace, name) {
		names = append(names, applier.Ref.String())
		if applier.ApplyBegan.After(applyBegan) {
			applyBegan = applier.ApplyBegan
		}
	}
	return names, applyBegan
}

// formerPlaces reads the places other than the target that may hold the object's values.
func (r *GeneratedSecretReconciler) formerPlaces(ctx context.Context, v view, obj *v1alpha1.GeneratedSecret, renamedFrom string) ([]plan.Place, error) {
	names := sets.New(obj.Status.Published.SecretName, renamedFrom)
	for holder := range sets.New(obj.Name, renamedFrom).Delete("") {
		held, err := r.Backends.placesBy(ctx, obj.Namespace, byHolder, holder)
		if err != nil {
			return nil, err
		}
		names.Insert(held...)
	}
	if obj.Name != obj.SecretName() {
		if held, err := r.Backends.holdsNamesake(ctx, client.ObjectKeyFromObject(obj)); err != nil {
			return nil, err
		} else if held {
			names.Insert(obj.Name)
		}
	}

	var places []plan.Place
	for _, name := range sets.List(names.Delete("", obj.SecretName())) {
		place, err := v.place(ctx, obj, name)
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}

// place reads a Secret and then its record. Writes go the other way round, so
// a record is never seen to be behind its Secret unless it really is.
func (v view) place(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string) (place plan.Place, err error) {
	place.Name = name
	if place.Secret, err = v.secret(ctx, obj.Namespace, name); err != nil {
		return place, err
	}
	if place.Record, err = v.secret(ctx, obj.Namespace, record.Name(name)); err != nil {
		return place, err
	}
	if place = place.Decoded(); !v.cached && place.MayBeTorn() {
		if err := v.confirm(ctx, place.Secret); err != nil {
			return place, err
		}
	}
	place.Rival, err = v.rival(ctx, obj, place)
	return place, err
}

// confirm fails with writer.ErrStale if an object has changed since it was read.
func (v view) confirm(ctx context.Context, read client.Object) error {
	now := read.DeepCopyObject().(client.Object)
	err := v.Get(ctx, client.ObjectKeyFromObject(read), now)
	if apierrors.IsNotFound(err) || err == nil && now.GetResourceVersion() != read.GetResourceVersion() {
		return fmt.Errorf("%w: %q changed during the pass", writer.ErrStale, read.GetName())
	} else if err != nil {
		return fmt.Errorf("cannot read %q again: %s", read.GetName(), writer.SafeCause(err))
	}
	return nil
}

// secret returns a Secret or a record, or nil.
func (v view) secret(ctx context.Context, namespace, name string) (secret *corev1.Secret, err error) {
	if key := (client.ObjectKey{Namespace: namespace, Name: name}); v.cached && !record.IsName(name) {
		secret, err = v.others.Get(ctx, key)
	} else {
		secret = &corev1.Secret{}
		err = v.Get(ctx, key, secret)
	}
	if errors.Is(err, secrets.ErrBehind) {
		return nil, fmt.Errorf("%w: %w", writer.ErrStale, err)
	} else if err != nil {
		return nil, writer.SecretError("read", name, client.IgnoreNotFound(err))
	}
	return secret, nil
}

// rival returns the name of another live object that holds the place and still
// declares it, or has yet to carry its values away.
func (v view) rival(ctx context.Context, obj *v1alpha1.GeneratedSecret, place plan.Place) (string, error) {
	name := plan.Holder(place)
	if name == "" || name == obj.Name {
		return "", nil
	}
	var holder v1alpha1.GeneratedSecret
	if err := v.Get(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: name}, &holder); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	if holder.DeletionTimestamp.IsZero() && (holder.SecretName() == place.Name || holder.Status.Published.SecretName == place.Name) {
		return name, nil
	}
	return "", nil
}
