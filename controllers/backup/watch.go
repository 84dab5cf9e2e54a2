package backup

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
)

// gather wakes a namespace once further changes have had time to come. Its reconcile goes through all its copies and objects, so a larger one waits longer.
func (r *Reconciler) gather(namespace string, q queue) {
	const atLeast, forEachCopy = 200 * time.Millisecond, time.Millisecond / 2
	size, _ := r.sizes.Load(namespace)
	copies, _ := size.(int)
	q.AddAfter(request(namespace, ""), atLeast+time.Duration(copies)*forEachCopy)
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

func request(namespace, secret string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: secret}}
}

// SetupWithManager starts the reconciler's watches.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	k := r.Keeper
	options.ReconciliationTimeout = requeue.ReconcileTimeout
	b := ctrl.NewControllerManagedBy(mgr).Named("backup").WithOptions(options).Watches(&corev1.Secret{}, onChange(r.secretChanged))
	if k.Namespace == "" {
		return b.Complete(r)
	}
	return b.
		Watches(&v1alpha1.GeneratedSecret{}, handler.Funcs{
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				old, now := e.ObjectOld.(*v1alpha1.GeneratedSecret), e.ObjectNew.(*v1alpha1.GeneratedSecret)
				if old.SecretName() != now.SecretName() || old.Status.Published.SecretName != now.Status.Published.SecretName {
					released(old, q)
				}
				if !maps.Equal(old.Labels, now.Labels) {
					r.gather(now.Namespace, q)
				}
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
				released(e.Object.(*v1alpha1.GeneratedSecret), q)
			},
		}).
		Watches(caches.NamespaceMetadata(), onChange(func(namespace client.Object, q queue) { q.Add(request(namespace.GetName(), "")) })).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			q.Add(request(k.Namespace, ""))
			return k.Caches.Inventory.Watch(ctx, func(id object.ObjMetadata) {
				if id.GroupKind != inventory.NamespaceKind {
					return
				}
				q.Add(request(id.Name, ""))
				for _, c := range k.FromEarlier(ctx, id.Name) {
					q.Add(request(c.Namespace, c.Secret))
				}
			})
		})).
		Complete(r)
}

// released wakes the reconciler for the Secrets that an object declared.
func released(obj *v1alpha1.GeneratedSecret, q queue) {
	for name := range sets.New(obj.SecretName(), obj.Status.Published.SecretName).Delete("") {
		q.Add(request(obj.Namespace, name))
	}
}

func (r *Reconciler) secretChanged(o client.Object, q queue) {
	secret := o.(*corev1.Secret)
	c, isCopy := backupcopy.Read(secret)
	note, isNote := backupcopy.ReadNote(secret)
	switch inBackups := secret.Namespace == r.Keeper.Namespace; {
	case record.IsName(secret.Name):
		q.Add(request(secret.Namespace, record.SecretOf(secret)))
	case isCopy && inBackups:
		q.Add(request(c.Namespace, c.Secret))
		r.gather(c.Namespace, q)
	case isNote && inBackups:
		q.Add(request(note.Namespace, ""))
	case secret.Name == backupcopy.AnchorName && r.Keeper.Namespace != "":
		q.Add(request(r.Keeper.Namespace, ""))
		if inBackups { // It has just been set up or approved.
			r.wakeAll(q)
		}
	}
}

func (r *Reconciler) wakeAll(q queue) {
	var all corev1.SecretList
	_ = r.Keeper.Caches.Objects.List(context.Background(), &all, client.UnsafeDisableDeepCopy) // Listing a started cache fails only on shutdown.
	for i := range all.Items {
		if all.Items[i].Name != backupcopy.AnchorName {
			r.secretChanged(&all.Items[i], q)
		}
	}
}

// onChange is a handler for which all kinds of event are alike.
func onChange(changed func(client.Object, queue)) handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { changed(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { changed(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { changed(e.Object, q) },
	}
}
