// Package secrets caches the Secrets that are not records.
//
// It watches only their metadata. Data is fetched for a Secret that someone
// asks for, and kept until the watch shows a change. A label selector would not
// do in place of that: operators reset the labels of Secrets that Holdfast shares with them.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backoff"
)

// watchLag is how long a read waits for the watch to show a version that is known to exist.
const watchLag = 5 * time.Second

var watchPoll = backoff.Policy{First: time.Millisecond, Longest: 292 * time.Millisecond, Factor: 1.5}

// ErrBehind means that the watch has not shown a version that is known to have existed. It may never.
var ErrBehind = errors.New("the watch on Secrets is behind")

// Cache is safe for concurrent use.
type Cache struct {
	// Metadata holds every Secret's, as the type that the function Metadata returns.
	Metadata  cache.Cache
	APIReader client.Reader

	held sync.Map // client.ObjectKey to *held
}

// held is a Secret in its wire form, which takes half the memory.
type held struct {
	version string
	wire    []byte
	since   time.Time
}

// Metadata returns an empty Secret of the type that is watched.
func Metadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// MetadataList returns an empty list of them.
func MetadataList() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
}

// Source returns the watch, for a controller. It calls Saw.
func (c *Cache) Source(h handler.EventHandler, predicates ...predicate.Predicate) source.Source {
	return source.Kind[client.Object](c.Metadata, Metadata(), h, append([]predicate.Predicate{predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool { c.Saw(e.ObjectNew, false); return true },
		DeleteFunc: func(e event.DeleteEvent) bool { c.Saw(e.Object, true); return true },
	}}, predicates...)...)
}

// Saw drops the data that a version of a Secret, or its deletion, makes out of date.
func (c *Cache) Saw(secret client.Object, deleted bool) {
	key := client.ObjectKeyFromObject(secret)
	if h := c.load(key); h != nil && (h.compare(secret) < 0 || deleted && h.compare(secret) == 0) {
		c.held.CompareAndDelete(key, h)
	}
}

// Fill fetches the Secrets that Holdfast has labelled as its own, in one namespace or
// with "" in all. Without it, each would cost a request when it is first asked for.
func (c *Cache) Fill(ctx context.Context, namespace string) error {
	for next := ""; ; {
		var page corev1.SecretList
		if err := c.APIReader.List(ctx, &page, client.InNamespace(namespace), client.HasLabels{v1alpha1.ManagedLabel}, client.Limit(500), client.Continue(next)); err != nil {
			return fmt.Errorf("listing Holdfast's Secrets: %w", err)
		}
		for _, secret := range page.Items {
			if secret.Annotations[v1alpha1.StampAnnotation] != "" {
				c.Hold(&secret)
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

// Hold keeps a Secret as the API server has just returned it.
func (c *Cache) Hold(secret *corev1.Secret) {
	wire, _ := secret.Marshal() // No field of a Secret can fail.
	c.held.Store(client.ObjectKeyFromObject(secret), &held{secret.ResourceVersion, wire, time.Now()})
}

// Get returns a Secret. It is at least as new as the last one given to Hold.
func (c *Cache) Get(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	var h *held
	var err error
	var behind bool
	watched := Metadata()
	if waitErr := watchPoll.Delays(key.Name).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err, h = c.Metadata.Get(ctx, key, watched), c.load(key)
		behind = h != nil && (err != nil || h.compare(watched) > 0)
		return !behind || time.Since(h.since) > watchLag, nil
	}); waitErr != nil {
		return nil, waitErr
	}
	secret := &corev1.Secret{}
	switch {
	case behind:
		return nil, ErrBehind
	case err != nil:
		return nil, err
	case h != nil && h.compare(watched) == 0:
		return secret, secret.Unmarshal(h.wire)
	}
	if err := c.APIReader.Get(ctx, key, secret); err != nil {
		return nil, err
	}
	c.Hold(secret)
	return secret, nil
}

func (c *Cache) load(key client.ObjectKey) *held {
	value, _ := c.held.Load(key)
	h, _ := value.(*held)
	return h
}

// compare orders two versions of a Secret. If they have no order, the held one counts as out of date.
func (h *held) compare(watched metav1.Object) int {
	order, err := resourceversion.CompareResourceVersion(h.version, watched.GetResourceVersion())
	if err != nil {
		return -1
	}
	return order
}
