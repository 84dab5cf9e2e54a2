// Package backups reads and writes the backup namespace for the controller.
package backups

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// Keeper is the controller's way to the backup namespace. The reconcilers share one.
type Keeper struct {
	// Namespace is the backup namespace, or "" if no copies are kept. Home is the controller's own.
	Namespace, Home string
	// Labels are set on all that is created.
	Labels map[string]string

	// Client writes to the API server and reads from the cache. Live has nothing to do with the cache.
	Client, Live client.Client
	Caches       *caches.Set
	// Appliers returns the Flux objects whose inventories list an object.
	Appliers func(kind schema.GroupKind, namespace, name string) []inventory.Applier

	opening   opening
	sightings sightings
}

// Named returns, from the cache, a namespace's copies that have a name as that of their Secret or of its object, or with no name all.
func (k *Keeper) Named(ctx context.Context, name client.ObjectKey) ([]backupcopy.Copy, error) {
	if name.Name == "" {
		return k.find(ctx, caches.CopiesFrom(name.Namespace))
	}
	return k.find(ctx, caches.CopiesNamed(name))
}

// Gatherer returns one that reads from a view, and knows of the copies if they can be trusted.
func (k *Keeper) Gatherer(ctx context.Context, v view.View) gather.Gatherer {
	g := v.Gatherer()
	if k.Namespace != "" && k.Open(ctx) == nil {
		g.Backups = k.Named
	}
	return g
}

// Released returns, from the cache, the copies of all released Secrets with a name.
func (k *Keeper) Released(ctx context.Context, secret string) ([]backupcopy.Copy, error) {
	return k.find(ctx, caches.CopiesReleased(secret))
}

// FromEarlier returns, from the cache, the copies from earlier namespaces of a name. The present one may be their heir.
func (k *Keeper) FromEarlier(ctx context.Context, namespace string) []backupcopy.Copy {
	// Reading a started cache fails only on shutdown.
	copies, _ := k.find(ctx, caches.CopiesFrom(namespace))
	if len(copies) == 0 {
		return nil
	}
	present, _ := NamespaceIn(ctx, k.Caches.Objects, namespace)
	return slices.DeleteFunc(copies, func(c backupcopy.Copy) bool { return present.UID == "" || c.NamespaceUID == present.UID })
}

func (k *Keeper) find(ctx context.Context, match client.MatchingFields) ([]backupcopy.Copy, error) {
	found, err := k.List(ctx, match)
	return backupcopy.Among(found), err
}

// List returns, from the cache, the Secrets of the backup namespace that match. They must not be changed.
func (k *Keeper) List(ctx context.Context, match client.MatchingFields) ([]corev1.Secret, error) {
	if k.Namespace == "" {
		return nil, nil
	}
	var list corev1.SecretList
	err := k.Caches.Objects.List(ctx, &list, client.InNamespace(k.Namespace), match, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Write makes changes to the backup namespace, each conditional on what was read.
func (k *Keeper) Write(ctx context.Context, w backup.Writes) error {
	return writer.Writer{Records: k.Client}.Backups(ctx, w)
}

// secret returns nil for one that is absent.
func secret(ctx context.Context, reader client.Reader, namespace, name string) (*corev1.Secret, error) {
	found := &corev1.Secret{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, found); err != nil {
		return nil, writer.SecretError("read", namespace+"/"+name, client.IgnoreNotFound(err))
	}
	return found, nil
}

// NamespaceIn returns a namespace's metadata, which has no UID if it is absent.
func NamespaceIn(ctx context.Context, reader client.Reader, name string) (*metav1.PartialObjectMetadata, error) {
	found := caches.NamespaceMetadata()
	return found, client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Name: name}, found))
}
