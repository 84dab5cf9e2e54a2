package backups

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// A namespace is deleted and made again while the watch on the copies is behind. Nothing in the new namespace names the
// old one's copies, so only a list shows them. A watch keeps the order of writes, so that ends with the first copy that it brings from the new one.

// sightings is which namespaces the cache is known to have the earlier copies of.
type sightings struct {
	// complete maps a namespace's name to its UID.
	complete sync.Map
	listing  singleflight.Group
}

// awaitEarlier fails with writer.ErrStale while the cache lacks a copy that may be an object's.
func (k *Keeper) awaitEarlier(ctx context.Context, here *metav1.PartialObjectMetadata, obj *v1alpha1.GeneratedSecret) error {
	if uid, _ := k.sightings.complete.Load(here.Name); uid == here.UID {
		return nil
	}
	cached, err := k.Named(ctx, client.ObjectKey{Namespace: here.Name})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(cached, func(c backupcopy.Copy) bool { return c.NamespaceUID == here.UID }) {
		k.sightings.complete.Store(here.Name, here.UID)
		return nil
	}
	listed, err, _ := k.sightings.listing.Do(here.Name, func() (any, error) {
		var list corev1.SecretList
		err := k.Live.List(ctx, &list, client.InNamespace(k.Namespace), client.MatchingLabels{backupcopy.NamespaceLabel: here.Name})
		return backupcopy.Among(list.Items), writer.SecretError("list", k.Namespace+"/*", err)
	})
	for _, c := range listed.([]backupcopy.Copy) {
		// Those that other objects have only just written do not matter.
		matters := c.NamespaceUID != here.UID || obj.Status.BackupNamespace == "" && (c.Secret == obj.SecretName() || c.Holder == obj.Name)
		if matters && !slices.ContainsFunc(cached, func(seen backupcopy.Copy) bool { return seen.Object.Name == c.Object.Name }) {
			return fmt.Errorf("%w: the cache lacks a backup copy", writer.ErrStale)
		}
	}
	return err
}
