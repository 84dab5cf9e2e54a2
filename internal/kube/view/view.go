// Package view is what a reconciler reads from: first the caches, and the API server when those will not do.
package view

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// View is where one attempt at a reconcile reads from. It implements gather.Reader.
type View struct {
	client.Reader
	// Cached is true if it reads from the caches, and false if it reads from the API server.
	Cached bool

	caches *caches.Set
}

// Live returns a view that reads from the API server. It uses the caches only to find out what to read.
func Live(reader client.Reader, set *caches.Set) View { return View{Reader: reader, caches: set} }

// CachedThenLive reconciles from the caches, which costs no request when all is well. If that
// fails with writer.ErrStale, because they cannot be trusted with the outcome, it reconciles again from live data.
func CachedThenLive(ctx context.Context, set *caches.Set, cached, live client.Reader, reconcile func(View) (ctrl.Result, error)) (ctrl.Result, error) {
	result, err := reconcile(View{Reader: cached, Cached: true, caches: set})
	if errors.Is(err, writer.ErrStale) {
		ctrl.LoggerFrom(ctx).V(1).Info("reading live state", "because", err.Error())
		unwatched := errors.Is(err, secrets.ErrBehind)
		if result, err = reconcile(Live(live, set)); unwatched && err == nil {
			result.RequeueAfter = requeue.Soonest(result.RequeueAfter, requeue.AfterProblem)
		}
	}
	if errors.Is(err, writer.ErrStale) {
		return ctrl.Result{RequeueAfter: requeue.AfterRace}, nil
	}
	return result, err
}

// Gatherer returns a gatherer that reads from this view.
func (v View) Gatherer() gather.Gatherer { return gather.Gatherer{Reader: v, Index: v.caches} }

// Secret implements gather.Reader.
func (v View) Secret(ctx context.Context, key client.ObjectKey) (secret *corev1.Secret, err error) {
	if v.Cached && !record.IsName(key.Name) {
		secret, err = v.caches.Secrets.Get(ctx, key)
	} else {
		secret = &corev1.Secret{}
		err = v.Get(ctx, key, secret)
	}
	if errors.Is(err, secrets.ErrBehind) {
		return nil, fmt.Errorf("%w: %w", writer.ErrStale, err)
	} else if err != nil {
		return nil, writer.SecretError("read", key.Name, client.IgnoreNotFound(err))
	}
	return secret, nil
}

// Record implements gather.Reader.
func (v View) Record(ctx context.Context, secret client.ObjectKey) (*corev1.Secret, error) {
	return v.Secret(ctx, client.ObjectKey{Namespace: secret.Namespace, Name: record.Name(secret.Name)})
}

// Object implements gather.Reader.
func (v View) Object(ctx context.Context, name client.ObjectKey) (*v1alpha1.GeneratedSecret, error) {
	obj := &v1alpha1.GeneratedSecret{}
	if err := v.Get(ctx, name, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// NamespaceLabels implements gather.Reader.
func (v View) NamespaceLabels(ctx context.Context, name string) (map[string]string, error) {
	return caches.ReadNamespaceLabels(ctx, v.Reader, name)
}

// Confirm fails with writer.ErrStale if an object has changed since it was read. A cached view cannot tell, and returns nil.
func (v View) Confirm(ctx context.Context, read client.Object) error {
	if v.Cached {
		return nil
	}
	now := read.DeepCopyObject().(client.Object)
	err := v.Get(ctx, client.ObjectKeyFromObject(read), now)
	if apierrors.IsNotFound(err) || err == nil && now.GetResourceVersion() != read.GetResourceVersion() {
		return fmt.Errorf("%w: %q changed during the pass", writer.ErrStale, read.GetName())
	} else if err != nil {
		return fmt.Errorf("cannot read %q again: %s", read.GetName(), writer.SafeCause(err))
	}
	return nil
}
