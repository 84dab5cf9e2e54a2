// Package pruned reads a Secret as it was just before it was pruned. The API server answers
// for an exact earlier resourceVersion until etcd has compacted that, after five to ten minutes.
package pruned

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/core/ownership"
)

const (
	// remembered is how long a deletion is, and most how many at once.
	remembered = time.Hour
	most       = 20_000
)

// Deletions is what the watch on Secrets has seen of the deletions that matter. It is safe for concurrent use.
type Deletions struct {
	seen *utilcache.LRUExpireCache // client.ObjectKey to deletion
	// since is when the watch last began from a list. It has missed what was deleted before.
	since atomic.Pointer[time.Time]
}

// deletion is the end of a Secret that Flux or an owner kept, and Holdfast did not.
type deletion struct {
	version   int64
	createdAt metav1.Time
	keys      []string
}

// NewDeletions returns Deletions that have seen none.
func NewDeletions() *Deletions {
	d := &Deletions{seen: utilcache.NewLRUExpireCache(most)}
	d.since.Store(new(time.Now()))
	return d
}

// Observe returns a source of Secrets' metadata that passes by here on its way to the cache.
func (d *Deletions) Observe(source *toolscache.ListWatch) *toolscache.ListWatch {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		defer func() { d.since.Store(new(time.Now())) }()
		return source.ListWithContext(ctx, options)
	}
	follow := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		events, err := source.WatchWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		if ptr.Deref(options.SendInitialEvents, false) {
			d.since.Store(new(time.Now()))
		}
		return watch.Filter(events, func(e watch.Event) (watch.Event, bool) {
			if secret, ok := e.Object.(*metav1.PartialObjectMetadata); ok && e.Type == watch.Deleted {
				d.Saw(secret.ObjectMeta)
			}
			return e, true
		}), nil
	}
	return &toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: follow}
}

// Saw takes a Secret's deletion from the watch. It must be called before the cache drops that Secret.
func (d *Deletions) Saw(deleted metav1.ObjectMeta) {
	key := client.ObjectKey{Namespace: deleted.Namespace, Name: deleted.Name}
	version, err := strconv.ParseInt(deleted.ResourceVersion, 10, 64)
	if secret := (&corev1.Secret{ObjectMeta: deleted}); err == nil && Matters(secret) {
		d.seen.Add(key, deletion{version, deleted.CreationTimestamp, ownership.Of(secret, nil).ManagedKeys()}, remembered)
	} else {
		d.seen.Remove(key)
	}
}

// Matters reports whether a Secret is of the kind that goes because of a commit. One that a person made and deleted is meant to be gone.
func Matters(secret *corev1.Secret) bool {
	byFlux := slices.ContainsFunc(secret.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return ownership.IsFlux(entry.Manager) })
	return (byFlux || len(secret.OwnerReferences) > 0) && !ownership.IsStamped(secret.ObjectMeta) && !slices.Contains(ownership.ReservedTypes, secret.Type)
}
