package backups

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// A namespace is deleted and made again while the watch on the copies is behind. Nothing in the new namespace names the
// old one's copies, so only a list shows them. A watch keeps the order of writes, so that ends with the first copy that it brings from the new one.

// sightings is which namespaces the cache is known to have the earlier copies of.
type sightings struct {
	// complete maps a namespace's name to a witness, which counts for as long as the cache has it.
	complete sync.Map
	listing  singleflight.Group
}

// witness is a backup copy from a namespace.
type witness struct {
	namespace types.UID
	name      string
}

// sighted returns the names of the cache's copies from a namespace, or nil if it is known to have those of the earlier ones.
func (k *Keeper) sighted(ctx context.Context, here *metav1.PartialObjectMetadata) (sets.Set[string], error) {
	if here.UID == "" {
		return nil, nil
	}
	if w, known := k.sightings.complete.Load(here.Name); known && w.(witness).namespace == here.UID {
		if s, err := secret(ctx, k.Client, k.Namespace, w.(witness).name); s != nil || err != nil {
			return nil, err
		}
	}
	cached, err := k.Named(ctx, client.ObjectKey{Namespace: here.Name})
	names := sets.New[string]()
	for _, c := range cached {
		if c.NamespaceUID == here.UID {
			k.sightings.complete.Store(here.Name, witness{here.UID, c.Object.Name})
			return nil, err
		}
		names.Insert(c.Object.Name)
	}
	return names, err
}

// Confirm comes before an object's writes. It fails with writer.ErrStale if its shelf may lack a copy, because the cache did.
func (k *Keeper) Confirm(ctx context.Context, obj *v1alpha1.GeneratedSecret, shelf backup.Shelf) error {
	if shelf.Sighted == nil || shelf.Trouble != nil {
		return nil
	}
	listed, err, _ := k.sightings.listing.Do(obj.Namespace, func() (any, error) {
		var list corev1.SecretList
		err := k.Live.List(ctx, &list, client.InNamespace(k.Namespace), client.MatchingLabels{backupcopy.NamespaceLabel: obj.Namespace})
		return backupcopy.Among(list.Items), writer.SecretError("list", k.Namespace+"/*", err)
	})
	for _, c := range listed.([]backupcopy.Copy) {
		// Those that other objects have only just written do not matter.
		matters := c.NamespaceUID != shelf.UID || obj.Status.BackupNamespace == "" && (c.Secret == obj.SecretName() || c.Holder == obj.Name)
		if matters && !shelf.Sighted.Has(c.Object.Name) {
			return fmt.Errorf("%w: the cache lacks a backup copy", writer.ErrStale)
		}
	}
	return err
}
