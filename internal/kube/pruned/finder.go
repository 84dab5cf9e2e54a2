package pruned

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// compacted is longer than etcd usually keeps an earlier version.
const compacted = 15 * time.Minute

// Finder looks for pruned Secrets.
type Finder struct {
	Deletions *Deletions
	// Metadata is the cache that the watch fills.
	Metadata, APIReader client.Reader

	// found keeps each answer, because the next reconcile may be too late to read it again.
	found *utilcache.LRUExpireCache // question to value.Pruned
	// surveys are shared by the objects that one commit brings to a namespace.
	surveys   *utilcache.LRUExpireCache // string to survey
	surveying singleflight.Group
}

// question is one object's, about one state of its Secret or one deletion.
type question struct {
	object  types.UID
	secret  string
	version int64
}

// NewFinder returns a Finder.
func NewFinder(deletions *Deletions, metadata, apiReader client.Reader) *Finder {
	return &Finder{Deletions: deletions, Metadata: metadata, APIReader: apiReader, found: utilcache.NewLRUExpireCache(most), surveys: utilcache.NewLRUExpireCache(most)}
}

// Find returns an object's Secret as it was, if it may have lost keys that Holdfast never saw. It makes
// no request unless there is a sign of that, or Flux applied the object while the controller was not watching.
func (f *Finder) Find(ctx context.Context, obj *v1alpha1.GeneratedSecret, target history.Place) (pruned value.Pruned, err error) {
	if target.Secret != nil {
		pruned, err = f.findKeys(ctx, obj, target)
	} else {
		pruned, err = f.findSecret(ctx, obj, target)
	}
	if pruned.Secret == nil && pruned.Unreadable == nil {
		pruned.Unreadable = obj.Status.PrunedKeys // An earlier reconcile saw it.
	}
	if pruned.Secret != nil {
		pruned.WrittenAt = when.Later(pruned.Secret.CreationTimestamp.Time, ownership.Of(pruned.Secret, nil).FluxAppliedAt)
	}
	return pruned, err
}

func (f *Finder) findSecret(ctx context.Context, obj *v1alpha1.GeneratedSecret, target history.Place) (value.Pruned, error) {
	key := client.ObjectKey{Namespace: obj.Namespace, Name: target.Name}
	if obj.Status.Published.SecretName == target.Name {
		pruned, _, err := f.seenToGo(ctx, obj, key) // A repair waits for no watch.
		return pruned, err
	}
	if err := f.Metadata.Get(ctx, key, secrets.Metadata()); !apierrors.IsNotFound(err) {
		return value.Pruned{}, cmp.Or(err, fmt.Errorf("%w: the watch has yet to show the deletion of Secret %q", writer.ErrStale, key.Name))
	}
	if pruned, seen, err := f.seenToGo(ctx, obj, key); seen {
		return pruned, err
	}
	if inventory.HasFluxLabels(obj) && !obj.CreationTimestamp.After(*f.Deletions.since.Load()) {
		return f.once(question{obj.UID, key.Name, 0}, func() (value.Pruned, error) { return f.search(ctx, obj, key) })
	}
	return value.Pruned{}, nil
}

// seenToGo returns a Secret whose deletion the watch has seen, and whether it has.
func (f *Finder) seenToGo(ctx context.Context, obj *v1alpha1.GeneratedSecret, key client.ObjectKey) (_ value.Pruned, seen bool, _ error) {
	entry, seen := f.Deletions.seen.Get(key)
	if !seen {
		return value.Pruned{}, false, nil
	}
	d := entry.(deletion)
	pruned, err := f.once(question{obj.UID, key.Name, d.version}, func() (value.Pruned, error) { return f.before(ctx, key, d) })
	return pruned, true, err
}

func (f *Finder) once(q question, find func() (value.Pruned, error)) (value.Pruned, error) {
	if answer, known := f.found.Get(q); known {
		return answer.(value.Pruned), nil
	}
	answer, err := find()
	if err == nil {
		f.found.Add(q, answer, remembered)
	}
	return answer, err
}

// findKeys is for a Secret that stays, out of which Flux's last apply may have taken a key.
func (f *Finder) findKeys(ctx context.Context, obj *v1alpha1.GeneratedSecret, target history.Place) (value.Pruned, error) {
	c := target.Copies()
	known := func(key string) bool {
		_, usable := ownership.Value(target.Secret, key)
		recorded := c.Stored != nil && c.Stored.Values[key].Version > 0 || c.Stamp != nil && c.Stamp.Values[key].Version > 0
		return usable || recorded && len(obj.Status.Values) > 0 // What an earlier object recorded may be older than Git's.
	}
	lacksOne := dict.Any(obj.Spec.Values, func(name string, _ v1alpha1.Value) bool { return !known(name) && !known(name+".key") })
	if !lacksOne || time.Since(ownership.Of(target.Secret, nil).FluxAppliedAt) > compacted {
		return value.Pruned{}, nil
	}
	if pruned, seen, err := f.seenToGo(ctx, obj, client.ObjectKeyFromObject(target.Secret)); seen { // As under force, it was created anew.
		return pruned, err
	}
	return f.once(question{obj.UID, target.Name, versionOf(target.Secret)}, func() (value.Pruned, error) { return f.beforeLastApply(ctx, target.Secret) })
}

// beforeLastApply returns the keys that Flux applied before it last changed which it does. Others may have written the Secret since.
func (f *Finder) beforeLastApply(ctx context.Context, secret *corev1.Secret) (value.Pruned, error) {
	const mostVersions = 10
	applied := func(s *corev1.Secret) []string {
		live := ownership.Of(s, nil)
		return dict.Where(s.Data, func(key string, _ []byte) bool { return live.FluxManages(key) })
	}
	for earlier, i := secret, 0; i < mostVersions; i++ {
		var err error
		if earlier, err = f.at(ctx, client.ObjectKeyFromObject(secret), versionOf(earlier)-1); earlier == nil || earlier.UID != secret.UID {
			return value.Pruned{}, ignoreCompacted(err)
		}
		if keys := applied(earlier); !slices.Equal(keys, applied(secret)) {
			maps.DeleteFunc(earlier.Data, func(key string, _ []byte) bool { return !slices.Contains(keys, key) || secret.Data[key] != nil })
			return value.Pruned{Secret: earlier}, nil
		}
	}
	return value.Pruned{}, nil
}

// before reads a Secret whose deletion the watch has seen.
func (f *Finder) before(ctx context.Context, key client.ObjectKey, d deletion) (value.Pruned, error) {
	if ours, err := f.isOfThisNamespace(ctx, key.Namespace, d.createdAt); !ours {
		return value.Pruned{}, err
	}
	secret, err := f.at(ctx, key, d.version-1)
	if errors.Is(err, errCompacted) {
		return value.Pruned{Unreadable: d.keys, WrittenAt: d.createdAt.Time}, nil
	} else if secret == nil || !Matters(secret) {
		return value.Pruned{}, err
	}
	return value.Pruned{Secret: secret}, nil
}

// isOfThisNamespace reports whether what was created at a time was in the present namespace, and not in a deleted one of its name.
func (f *Finder) isOfThisNamespace(ctx context.Context, name string, createdAt metav1.Time) (bool, error) {
	var namespace corev1.Namespace
	if err := f.APIReader.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return false, err
	}
	return !createdAt.Before(&namespace.CreationTimestamp), nil
}
