package issuedcredential

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func (r *Reconciler) gather(ctx context.Context, v view.View, req ctrl.Request) (facts credential.Facts, err error) {
	facts = credential.Facts{Catalogue: provider.Requests, ID: req.Name, Holders: map[string]*v1alpha1.GeneratedSecret{}, Now: time.Now(), DefaultGrace: r.Issuers.DefaultGrace, GiveUpAfter: r.Issuers.GiveUpAfter}
	if facts.Home, err = r.Issuers.Home(ctx, req.Namespace); err != nil {
		return facts, err
	}

	names, obj := sets.New[string](), &v1alpha1.IssuedCredential{}
	if err := v.Get(ctx, req.NamespacedName, obj); client.IgnoreNotFound(err) != nil {
		return facts, err
	} else if err == nil {
		facts.Object = obj
		names.Insert(obj.Spec.SecretName)
	}
	facts.Revoked, facts.Failure = r.revocations.outcome(req, obj.UID)
	if !obj.DeletionTimestamp.IsZero() {
		var namespace corev1.Namespace
		if err := r.APIReader.Get(ctx, client.ObjectKey{Name: req.Namespace}, &namespace); err != nil {
			return facts, err
		}
		facts.NamespaceGoing = !namespace.DeletionTimestamp.IsZero()
	}

	mentioning, err := r.Caches.PlacesBy(ctx, req.Namespace, caches.ByCredentialID, req.Name)
	if err != nil {
		return facts, err
	}
	names.Insert(mentioning...)
	// Before the records, so that a copy is never seen to be ahead of its record unless it really is.
	if facts.Copied, err = r.copied(ctx, req.Namespace, sets.List(names.Delete(""))); err != nil {
		return facts, err
	}
	if err := addPlaces(ctx, v, req.Namespace, &facts, sets.List(names)); err != nil {
		return facts, err
	}
	for _, lineage := range facts.StrayLineages() {
		heirs, err := r.Caches.PlacesBy(ctx, req.Namespace, caches.ByLineage, lineage)
		if err == nil {
			err = addPlaces(ctx, v, req.Namespace, &facts, slices.DeleteFunc(heirs, names.Has))
		}
		if err != nil {
			return facts, err
		}
	}
	// Only a live pass acts, and only the cache can tell which objects matter without listing all.
	mayHaveMoved := !v.Cached && slices.ContainsFunc(facts.Places, isLeft)
	if !mayHaveMoved && !facts.AwaitsReturn() {
		return facts, nil
	}
	if facts.Declarers, err = declarers(ctx, v, req.Namespace, facts.Places); err != nil || !mayHaveMoved {
		return facts, err
	}
	err = addPlaces(ctx, v, req.Namespace, &facts, successors(facts))
	return facts, err
}

// addPlaces reads places, and the objects that last wrote them, into the facts.
func addPlaces(ctx context.Context, v view.View, namespace string, facts *credential.Facts, names []string) error {
	nobody := &v1alpha1.GeneratedSecret{}
	nobody.Namespace = namespace
	for _, name := range names {
		place, err := v.Gatherer().Place(ctx, nobody, name)
		if err != nil {
			return err
		}
		facts.Places = append(facts.Places, place)
		if name := place.Holder(); name != "" {
			holder := &v1alpha1.GeneratedSecret{}
			if err := v.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, holder); err == nil && holder.DeletionTimestamp.IsZero() {
				facts.Holders[name] = holder
			} else if place.Rival != "" || client.IgnoreNotFound(err) != nil {
				return cmp.Or(writer.ObjectError(err), writer.ErrStale)
			}
		}
	}
	return nil
}

// isLeft reports whether a place has been written by an object, and none uses it now.
func isLeft(place history.Place) bool { return place.Rival == "" && place.Holder() != "" }

// successors returns the further places that the values may have moved on to, which the cache's index may not show yet.
func successors(facts credential.Facts) []string {
	names := sets.New[string]()
	for _, obj := range facts.Declarers {
		if slices.ContainsFunc(facts.Places, func(place history.Place) bool {
			return isLeft(place) && history.Succeeds(&obj, place.Holder(), place.Name)
		}) {
			names.Insert(obj.SecretName())
		}
	}
	for _, place := range facts.Places {
		names.Delete(place.Name)
	}
	return sets.List(names)
}

// copied returns, from the cache, the records in the backup copies of some Secrets.
// They can only hold a revocation back, so they count even while the backup namespace is not trusted.
func (r *Reconciler) copied(ctx context.Context, namespace string, secrets []string) (records []*record.Record, _ error) {
	for _, name := range secrets {
		copies, err := r.Backups.Named(ctx, client.ObjectKey{Namespace: namespace, Name: name})
		if err != nil {
			return nil, err
		}
		for _, c := range copies {
			if copied, err := c.Record(); err == nil {
				records = append(records, copied)
			}
		}
	}
	return records, nil
}

// declarers returns at least the objects that declare one of the places.
func declarers(ctx context.Context, v view.View, namespace string, places []history.Place) (objects []v1alpha1.GeneratedSecret, err error) {
	var list v1alpha1.GeneratedSecretList
	if !v.Cached {
		err = v.List(ctx, &list, client.InNamespace(namespace))
		return list.Items, err
	}
	for _, place := range places {
		if err := v.List(ctx, &list, client.InNamespace(namespace), caches.InPlace(place.Name)); err != nil {
			return nil, err
		}
		objects = append(objects, list.Items...)
	}
	return objects, nil
}
