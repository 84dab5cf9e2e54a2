package backups

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// Shelf returns the copies of some places in a namespace. obj is the object that asks, or nil.
func (k *Keeper) Shelf(ctx context.Context, v view.View, namespace string, obj *v1alpha1.GeneratedSecret, places []history.Place) (backup.Shelf, error) {
	if k.Namespace == "" {
		return backup.Shelf{}, nil
	}
	shelf := backup.Shelf{Namespace: k.Namespace, Labels: k.labels(), Trouble: k.Open(ctx)}
	here, err := NamespaceIn(ctx, k.Client, namespace)
	if err != nil {
		return shelf, err
	}
	// A cache that is behind could show an earlier namespace of this name, and pass its copies off as this one's.
	isAlive := here.UID != "" && here.DeletionTimestamp == nil
	if v.Cached && !isAlive {
		return shelf, fmt.Errorf("%w: the cache may not have namespace %q as it is", writer.ErrStale, namespace)
	}
	copies, sighted, err := k.read(ctx, v, here, obj, places)
	if err == nil && !v.Cached && (!isAlive || !areCopied(places, copies, here.UID)) {
		cached := here.UID
		if here, err = NamespaceIn(ctx, v, namespace); err == nil && here.UID != cached {
			copies, sighted, err = k.read(ctx, v, here, obj, places)
		}
	}
	if err != nil {
		return shelf, err
	}
	shelf.UID, shelf.CreatedAt, shelf.Sighted = here.UID, here.CreationTimestamp.Time, sighted
	var failure error
	if slices.ContainsFunc(places, history.Place.IsAbroad) {
		shelf.TookName, failure = k.tookName(ctx, here, obj)
	}
	shelf = shelf.With(copies, func(earlier types.UID) bool {
		inherits, err := k.inherits(ctx, here, obj, earlier)
		failure = cmp.Or(failure, err)
		return inherits
	})
	return shelf, failure
}

// read returns the copies of a namespace's places, and what had been sighted before. Those that the cache's index lacks are found by their lineage.
func (k *Keeper) read(ctx context.Context, v view.View, here *metav1.PartialObjectMetadata, obj *v1alpha1.GeneratedSecret, places []history.Place) ([]backupcopy.Copy, sets.Set[string], error) {
	sighted, err := k.sighted(ctx, here)
	if err != nil {
		return nil, nil, err
	}
	names := sets.New[string]()
	for _, place := range places {
		indexed, err := k.indexed(ctx, here, place)
		if err != nil {
			return nil, nil, err
		}
		for _, c := range indexed {
			names.Insert(c.Object.Name)
		}
		for _, lineage := range lineagesOf(place, obj) {
			names.Insert(backupcopy.Origin{Namespace: here.Name, NamespaceUID: here.UID, Secret: place.Name, Lineage: lineage}.Name())
		}
	}
	var found []corev1.Secret
	for _, name := range sets.List(names) {
		s, err := secret(ctx, v, k.Namespace, name)
		if err != nil {
			return nil, nil, err
		} else if s != nil {
			found = append(found, *s)
		}
	}
	return backupcopy.Among(found), sighted, nil
}

// indexed returns, from the cache, a place's copies. For one in another namespace, those are what it gave to earlier namespaces of this name.
func (k *Keeper) indexed(ctx context.Context, here *metav1.PartialObjectMetadata, place history.Place) ([]backupcopy.Copy, error) {
	if place.IsAbroad() {
		copies, err := k.Named(ctx, client.ObjectKey{Namespace: here.Name})
		return slices.DeleteFunc(copies, func(c backupcopy.Copy) bool { return c.NamespaceUID == here.UID || c.Lineage != place.Stored().Lineage }), err
	}
	copies, err := k.Named(ctx, client.ObjectKey{Namespace: here.Name, Name: place.Name})
	return slices.DeleteFunc(copies, func(c backupcopy.Copy) bool { return c.Secret != place.Name }), err
}

func lineagesOf(place history.Place, obj *v1alpha1.GeneratedSecret) (lineages []string) {
	if place.IsAbroad() {
		return nil
	}
	c := place.Copies()
	if c.Stored != nil {
		lineages = append(lineages, c.Stored.Lineage)
	}
	if c.Stamp != nil {
		lineages = append(lineages, c.Stamp.Lineage)
	}
	if obj != nil && obj.Status.Published.SecretName == place.Name {
		lineages = append(lineages, obj.Status.Published.Lineage)
	}
	return lineages
}

// areCopied reports whether the copies are those of the places' records, exactly and with none over or missing.
func areCopied(places []history.Place, copies []backupcopy.Copy, namespace types.UID) bool {
	matched := 0
	for _, place := range places {
		switch {
		case place.Record == nil && place.Copies().Stamp == nil: // Also one in another namespace.
		case place.Record != nil && slices.ContainsFunc(copies, func(c backupcopy.Copy) bool {
			return c.NamespaceUID == namespace && c.Secret == place.Name && bytes.Equal(c.Text(), place.Record.Data[record.Key])
		}):
			matched++
		default:
			return false
		}
	}
	return matched == len(copies)
}
