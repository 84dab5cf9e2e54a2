package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/plan"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=secretbackends;clustersecretbackends,verbs=list;watch

// backendObject is a SecretBackend or a ClusterSecretBackend.
type backendObject interface {
	conditions.Setter
	Backend() (*v1alpha1.SecretBackendSpec, *v1alpha1.BasicStatus)
}

func backendKind(backend client.Object) string {
	if backend.GetNamespace() == "" {
		return v1alpha1.ClusterSecretBackendKind
	}
	return v1alpha1.SecretBackendKind
}

// Backends turns backend objects into connections. The reconcilers share one.
type Backends struct {
	Cache   cache.Cache
	Secrets *secrets.Cache
	Pool    *pool.Pool
	// Define is backends.Define, but for a simulation.
	Define func(*v1alpha1.SecretBackendSpec) (*connect.Definition, error)
	// Env is what stores are opened with, less the namespace.
	Env connect.Env
	// Namespace is the controller's own.
	Namespace string
	// ClusterScoped is false for a controller that is confined to one namespace.
	ClusterScoped bool
}

// connection is a backend that is fit to be called.
type connection struct {
	pool.Backend
	*connect.Definition
	rules *v1alpha1.Tenancy // A ClusterSecretBackend's.
	// ownRoleOnly is true if they allow a role only because it has the namespace's prefix.
	ownRoleOnly bool
}

// watched returns the one namespace that is watched, or "" for all.
func (b *Backends) watched() string {
	if b.ClusterScoped {
		return ""
	}
	return b.Namespace
}

// kinds returns an empty object of each kind that is in use.
func (b *Backends) kinds() []backendObject {
	if b.ClusterScoped {
		return []backendObject{&v1alpha1.SecretBackend{}, &v1alpha1.ClusterSecretBackend{}}
	}
	return []backendObject{&v1alpha1.SecretBackend{}}
}

// credentials returns the objects that a store reads, with only their names set.
func credentials(namespace string, d *connect.Definition) (objects []*metav1.PartialObjectMetadata) {
	add := func(obj *metav1.PartialObjectMetadata, ref v1alpha1.ObjectRef) {
		key := connect.Locate(namespace, ref)
		obj.SetNamespace(key.Namespace)
		obj.SetName(key.Name)
		objects = append(objects, obj)
	}
	for _, ref := range d.Secrets {
		add(secrets.Metadata(), ref)
	}
	for _, ref := range d.ServiceAccounts {
		add(serviceAccountMetadata(), ref)
	}
	return objects
}

func serviceAccountMetadata() *metav1.PartialObjectMetadata {
	return metadataOf("v1", "ServiceAccount")
}

func credentialID(kind string, obj client.Object) string {
	return kind + "/" + client.ObjectKeyFromObject(obj).String()
}

// using returns the backends that log in with a Secret or a ServiceAccount.
func (b *Backends) using(ctx context.Context, kind string, credential client.Object) (found []backendObject) {
	var local v1alpha1.SecretBackendList
	var shared v1alpha1.ClusterSecretBackendList
	match := client.MatchingFields{byLogin: credentialID(kind, credential)}
	// Listing an index of a started cache fails only on shutdown.
	if b.Cache.List(ctx, &local, match) != nil || b.ClusterScoped && b.Cache.List(ctx, &shared, match) != nil {
		return nil
	}
	for i := range local.Items {
		found = append(found, &local.Items[i])
	}
	for i := range shared.Items {
		found = append(found, &shared.Items[i])
	}
	return found
}

// connect returns the connection to a backend, or why there can be none. It makes no request.
func (b *Backends) connect(ctx context.Context, obj backendObject) (connection, *plan.Problem) {
	spec, _ := obj.Backend()
	definition, err := b.Define(spec)
	if err == nil {
		err = definition.CheckRefs(obj.GetNamespace())
	}
	if shared, ok := obj.(*v1alpha1.ClusterSecretBackend); ok && err == nil && definition.SetAside != "" &&
		(definition.SetAside == b.Namespace || slices.Contains(shared.Spec.Namespaces, definition.SetAside)) {
		err = errors.New("spec.kubernetes.namespace is a tenant's or the controller's; set one aside for the store alone")
	}
	if err != nil {
		return connection{}, &plan.Problem{Reason: v1alpha1.InvalidSpecReason, Message: err.Error()}
	}

	// Any change to these gives a new client, with nothing remembered of the old one's failures.
	id := []string{string(obj.GetUID()), fmt.Sprint(obj.GetGeneration())}
	for _, credential := range credentials(obj.GetNamespace(), definition) {
		name, from := credentialID(credential.Kind, credential), b.Cache
		if credential.Kind == "Secret" {
			from = b.Secrets.Metadata
		}
		if err := from.Get(ctx, client.ObjectKeyFromObject(credential), credential); err != nil {
			return connection{}, unreadable(name, err)
		}
		id = append(id, credential.GetResourceVersion())
	}
	env := b.Env
	env.Namespace = obj.GetNamespace()
	open := func(ctx context.Context) (backend.Client, error) { return definition.Open(ctx, env) }
	return connection{Backend: pool.Backend{ID: strings.Join(id, " "), Service: definition.Service, Limits: definition.Limits, Open: open}, Definition: definition}, nil
}

func unreadable(name string, err error) *plan.Problem {
	if apierrors.IsNotFound(err) {
		return &plan.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: name + " does not exist; create it or correct the reference"}
	}
	return &plan.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: fmt.Sprintf("cannot read %s: %s", name, err)}
}
