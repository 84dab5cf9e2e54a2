package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

func (r *IssuedCredentialReconciler) gather(ctx context.Context, v view, req ctrl.Request) (facts plan.CredentialFacts, err error) {
	facts = plan.CredentialFacts{ID: req.Name, Holders: map[string]*v1alpha1.GeneratedSecret{}, Now: time.Now(), DefaultGrace: r.Issuers.DefaultGrace, GiveUpAfter: r.Issuers.GiveUpAfter}
	facts.Revoked, facts.Failure = r.revocations.outcome(req)
	if facts.Home, err = r.Issuers.home(ctx, req.Namespace); err != nil {
		return facts, err
	}

	names, obj := sets.New[string](), &v1alpha1.IssuedCredential{}
	if err := v.Get(ctx, req.NamespacedName, obj); client.IgnoreNotFound(err) != nil {
		return facts, err
	} else if err == nil {
		facts.Object = obj
		names.Insert(obj.Spec.SecretName)
	}
	if !obj.DeletionTimestamp.IsZero() {
		var namespace corev1.Namespace
		if err := r.APIReader.Get(ctx, client.ObjectKey{Name: req.Namespace}, &namespace); err != nil {
			return facts, err
		}
		facts.NamespaceGoing = !namespace.DeletionTimestamp.IsZero()
	}

	mentioning, err := r.Backends.placesBy(ctx, req.Namespace, byCredentialID, req.Name)
	if err != nil {
		return facts, err
	}
	names.Insert(mentioning...)
	if err := v.addPlaces(ctx, req.Namespace, &facts, sets.List(names.Delete(""))); err != nil {
		return facts, err
	}
	for _, lineage := range facts.StrayLineages() {
		heirs, err := r.Backends.placesBy(ctx, req.Namespace, byLineage, lineage)
		if err == nil {
			err = v.addPlaces(ctx, req.Namespace, &facts, slices.DeleteFunc(heirs, names.Has))
		}
		if err != nil {
			return facts, err
		}
	}
	if facts.AwaitsReturn() {
		facts.Declarers, err = v.declarers(ctx, req.Namespace, facts.Places)
	}
	return facts, err
}

// addPlaces reads places, and the objects that last wrote them, into the facts.
func (v view) addPlaces(ctx context.Context, namespace string, facts *plan.CredentialFacts, names []string) error {
	nobody := &v1alpha1.GeneratedSecret{}
	nobody.Namespace = namespace
	for _, name := range names {
		place, err := v.place(ctx, nobody, name)
		if err != nil {
			return err
		}
		facts.Places = append(facts.Places, place)
		if name := plan.Holder(place); name != "" {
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

// declarers returns at least the objects that declare one of the places. Only the cache can tell which those are without listing all.
func (v view) declarers(ctx context.Context, namespace string, places []plan.Place) (objects []v1alpha1.GeneratedSecret, err error) {
	var list v1alpha1.GeneratedSecretList
	if !v.cached {
		err = v.List(ctx, &list, client.InNamespace(namespace))
		return list.Items, err
	}
	for _, place := range places {
		if err := v.List(ctx, &list, client.InNamespace(namespace), inPlace(place.Name)); err != nil {
			return nil, err
		}
		objects = append(objects, list.Items...)
	}
	return objects, nil
}

// SetupWithManager starts the reconciler's watches.
func (r *IssuedCredentialReconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	requests := func(ctx context.Context, namespace, secret string, ids []string) (requests []ctrl.Request) {
		var list v1alpha1.IssuedCredentialList
		// Listing an index of a started cache fails only on shutdown.
		_ = r.Backends.Cache.List(ctx, &list, client.InNamespace(namespace), inPlace(secret), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			ids = append(ids, list.Items[i].Name)
		}
		for _, id := range ids {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: id}})
		}
		return requests
	}
	mentioned := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
		return requests(ctx, o.GetNamespace(), o.GetName(), credentialIDs(asSecret(o)))
	})
	moved := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.GeneratedSecret).Status.Published.SecretName != e.ObjectNew.(*v1alpha1.GeneratedSecret).Status.Published.SecretName
	}}
	options.ReconciliationTimeout = reconcileTimeout
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.IssuedCredential{}).
		Watches(&corev1.Secret{}, mentioned).
		WatchesRawSource(r.Backends.Secrets.Source(mentioned)).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
			obj := o.(*v1alpha1.GeneratedSecret)
			return slices.Concat(requests(ctx, obj.Namespace, obj.SecretName(), nil), requests(ctx, obj.Namespace, obj.Status.Published.SecretName, nil),
				requests(ctx, obj.Namespace, obj.Spec.RenamedFrom, nil))
		}), builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, moved))).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.Wake = queue.Add
			return nil
		})).
		WithOptions(options).
		Complete(r)
}
