// Package backends turns SecretBackends and ClusterSecretBackends into connections, for the namespaces that may use them.
package backends

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=secretbackends;clustersecretbackends,verbs=list;watch

const (
	// CheckInterval is the longest that a backend goes without being checked.
	CheckInterval = 5 * time.Minute
	// UnreadyInterval is the longest that an object that is not Ready goes without asking its backends again.
	UnreadyInterval = 30 * time.Second
)

// Object is a SecretBackend or a ClusterSecretBackend.
type Object interface {
	conditions.Setter
	Backend() (*v1alpha1.SecretBackendSpec, *v1alpha1.BasicStatus)
}

// KindOf returns the kind of an Object.
func KindOf(backend client.Object) string {
	if backend.GetNamespace() == "" {
		return v1alpha1.ClusterSecretBackendKind
	}
	return v1alpha1.SecretBackendKind
}

// Connector turns backend objects into connections. The reconcilers share one.
type Connector struct {
	Caches *caches.Set
	Pool   *pool.Pool
	// Define is provider.Define, except in the simulator.
	Define func(*v1alpha1.SecretBackendSpec) (*connect.Definition, error)
	// Env is what stores are opened with, less the namespace.
	Env connect.Env
	// Namespace is the controller's own.
	Namespace string
}

// Connection is a backend that is fit to be called.
type Connection struct {
	pool.Backend
	*connect.Definition
	rules *v1alpha1.Tenancy // A ClusterSecretBackend's.
	// OwnRoleOnly is true if the rules allow a role only because it has the namespace's prefix.
	OwnRoleOnly bool
}

// Kinds returns an empty object of each kind that is in use.
func (b *Connector) Kinds() []Object {
	if b.Caches.Confined() {
		return []Object{&v1alpha1.SecretBackend{}}
	}
	return []Object{&v1alpha1.SecretBackend{}, &v1alpha1.ClusterSecretBackend{}}
}

// Connect returns a connection to a backend, or why there can be none. It makes no request.
func (b *Connector) Connect(ctx context.Context, obj Object) (Connection, *unready.Problem) {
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
		return Connection{}, &unready.Problem{Reason: v1alpha1.InvalidSpecReason, Message: err.Error()}
	}

	// Any change to these gives a new client, with nothing remembered of the old one's failures.
	id := []string{string(obj.GetUID()), fmt.Sprint(obj.GetGeneration())}
	for _, credential := range credentials(obj.GetNamespace(), definition) {
		name, from := credentialID(credential.Kind, credential), b.Caches.Objects
		if credential.Kind == "Secret" {
			from = b.Caches.Secrets.Metadata
		}
		if err := from.Get(ctx, client.ObjectKeyFromObject(credential), credential); err != nil {
			return Connection{}, unreadable(name, err)
		}
		id = append(id, credential.GetResourceVersion())
	}
	env := b.Env
	env.Namespace = obj.GetNamespace()
	open := func(ctx context.Context) (backend.Client, error) { return definition.Open(ctx, env) }
	return Connection{Backend: pool.Backend{ID: strings.Join(id, " "), Service: definition.Service, Limits: definition.Limits, Open: open}, Definition: definition}, nil
}

func unreadable(name string, err error) *unready.Problem {
	if apierrors.IsNotFound(err) {
		return &unready.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: name + " does not exist; create it or correct the reference"}
	}
	return &unready.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: fmt.Sprintf("cannot read %s: %s", name, err)}
}
