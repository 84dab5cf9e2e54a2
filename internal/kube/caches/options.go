package caches

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/kube/pruned"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// Options returns the manager's cache, of one namespace or with "" of all. Its only Secrets are
// those of the records' type. It holds the GeneratedSecrets of every shard, because they share Secrets and compete for them.
func Options(namespace string) cache.Options {
	return confined(namespace, cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Field: fields.OneTermEqualSelector("type", string(v1alpha1.RecordType)), Transform: slimRecord},
		ServiceAccountMetadata(): {Transform: summarising(func(o metav1.ObjectMeta) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion}
		})},
	}})
}

// NewSecretCache adds the cache of all other Secrets to a manager.
func NewSecretCache(mgr ctrl.Manager, namespace string, deletions *pruned.Deletions) (*secrets.Cache, error) {
	other, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient = mgr.GetScheme(), mgr.GetHTTPClient()
		o.MapperProvider = func(*rest.Config, *http.Client) (apimeta.RESTMapper, error) { return mgr.GetRESTMapper(), nil }
		o.Cache = confined(namespace, cache.Options{
			DefaultTransform: summarising(SummariseSecret),
			NewInformer: func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
				return toolscache.NewSharedIndexInformer(deletions.Observe(listingInPages(source)), kind, resync, indexers)
			},
			DefaultFieldSelector: fields.AndSelectors(
				fields.OneTermNotEqualSelector("type", string(v1alpha1.RecordType)), fields.OneTermNotEqualSelector("type", string(ownership.HelmReleaseType))),
		})
	})
	if err != nil {
		return nil, err
	}
	return &secrets.Cache{Metadata: other.GetCache(), APIReader: mgr.GetAPIReader()}, mgr.Add(other)
}

// listingInPages summarises Secrets a page at a time. An API server that cannot stream
// a list would send it whole, with the copy of its data that kubectl leaves on each Secret.
func listingInPages(source toolscache.ListerWatcher) *toolscache.ListWatch {
	whole := toolscache.ToListerWatcherWithContext(source)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.Limit, options.ResourceVersion = 250, "" // With a version, the limit may be ignored.
		page, err := whole.ListWithContext(ctx, options)
		if apierrors.IsResourceExpired(err) {
			// Begin again. Told of this error, the pager would ask for the whole list and take one page for it.
			return nil, errors.New("the list of Secrets took too long")
		} else if err != nil {
			return nil, err
		}
		items := page.(*metav1.PartialObjectMetadataList).Items
		for i := range items {
			items[i].ObjectMeta = SummariseSecret(items[i].ObjectMeta)
		}
		return page, nil
	}
	return &toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: whole.WatchWithContext}
}

func confined(namespace string, options cache.Options) cache.Options {
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return options
}

func summarising(summarise func(metav1.ObjectMeta) metav1.ObjectMeta) func(any) (any, error) {
	return func(in any) (any, error) {
		if o, ok := in.(*metav1.PartialObjectMetadata); ok {
			o.ObjectMeta = summarise(o.ObjectMeta)
		}
		return in, nil
	}
}
