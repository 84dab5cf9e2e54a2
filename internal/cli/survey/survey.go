// Package survey reads a cluster for the CLI. It writes nothing, and notes what it was not allowed to see.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
)

// Cluster is a reader that goes on where it is refused.
type Cluster struct {
	Client client.Client
	// Namespace is the one to read, or "" for all. If all are refused, those in Fallback are tried.
	Namespace string
	Fallback  []string
	// Unseen says what was refused.
	Unseen []string

	metadata map[object.ObjMetadata]*metav1.PartialObjectMetadata
}

func (c *Cluster) refused(what string, err error) error {
	if apierrors.IsForbidden(err) {
		if !slices.Contains(c.Unseen, what) {
			c.Unseen = append(c.Unseen, what)
		}
		return nil
	}
	if apimeta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// List returns the items of a kind of list, which is empty if the cluster does not have that kind.
func List[T any](ctx context.Context, c *Cluster, what string, empty client.ObjectList, options ...client.ListOption) (items []*T, err error) {
	in := func(namespace string) error {
		for next := ""; ; {
			page := empty.DeepCopyObject().(client.ObjectList)
			if err := c.Client.List(ctx, page, append(options, client.InNamespace(namespace), client.Limit(500), client.Continue(next))...); err != nil {
				return err
			}
			_ = apimeta.EachListItem(page, func(item runtime.Object) error { // Fails only for what is no list.
				items = append(items, any(item).(*T))
				return nil
			})
			if next = page.GetContinue(); next == "" {
				return nil
			}
		}
	}
	if err = in(c.Namespace); c.Namespace != "" || !apierrors.IsForbidden(err) {
		return items, c.refused(what+" in namespace "+c.Namespace, err)
	}
	var seen []string
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(c.Fallback))) {
		if err := in(namespace); err == nil {
			seen = append(seen, namespace)
		} else if !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	if len(seen) > 0 {
		what += fmt.Sprintf(" outside the namespaces %v", seen)
	}
	return items, c.refused(what, err)
}

// Objects returns the GeneratedSecrets.
func (c *Cluster) Objects(ctx context.Context) ([]*v1alpha1.GeneratedSecret, error) {
	return List[v1alpha1.GeneratedSecret](ctx, c, "GeneratedSecrets", &v1alpha1.GeneratedSecretList{})
}

// Secrets returns the metadata of those of the records' type, or of all other Secrets but Helm's releases.
func (c *Cluster) Secrets(ctx context.Context, records bool) ([]*metav1.PartialObjectMetadata, error) {
	selector := fields.OneTermEqualSelector("type", string(v1alpha1.RecordType))
	if !records {
		selector = fields.AndSelectors(fields.OneTermNotEqualSelector("type", string(v1alpha1.RecordType)), fields.OneTermNotEqualSelector("type", string(ownership.HelmReleaseType)))
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	return List[metav1.PartialObjectMetadata](ctx, c, "Secrets", list, client.MatchingFieldsSelector{Selector: selector})
}

// Inventories is the Flux objects that apply to the cluster.
type Inventories struct {
	Listings []inventory.Listing
	// Appliers has, for each entry, those that list it.
	Appliers map[object.ObjMetadata][]inventory.Applier
}

// Inventories returns those of all namespaces that can be seen, since any of them may apply to this one.
func (c *Cluster) Inventories(ctx context.Context) (Inventories, error) {
	all := &Cluster{Client: c.Client, Fallback: append([]string{"flux-system", cmp.Or(c.Namespace, "flux-system")}, c.Fallback...), Unseen: c.Unseen}
	defer func() { c.Unseen = all.Unseen }()
	found := Inventories{Appliers: map[object.ObjMetadata][]inventory.Applier{}}
	for _, kind := range []schema.GroupVersionKind{helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind), kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind)} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		objects, err := List[unstructured.Unstructured](ctx, all, kind.Kind+"s", list)
		if err != nil {
			return found, err
		}
		for _, u := range objects {
			listing := inventory.Read(u)
			found.Listings = append(found.Listings, listing)
			for _, id := range listing.Entries {
				found.Appliers[id] = append(found.Appliers[id], listing.Applier)
			}
		}
	}
	return found, nil
}

// Metadata returns that of any object, or nil if it is absent or cannot be seen.
func (c *Cluster) Metadata(ctx context.Context, id object.ObjMetadata) (*metav1.PartialObjectMetadata, error) {
	if known, asked := c.metadata[id]; asked {
		return known, nil
	}
	found := &metav1.PartialObjectMetadata{}
	mapping, err := c.Client.RESTMapper().RESTMapping(id.GroupKind)
	if err == nil {
		found.SetGroupVersionKind(mapping.GroupVersionKind)
		err = c.Client.Get(ctx, client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, found)
	}
	if err != nil {
		found = nil
	}
	if c.metadata == nil {
		c.metadata = map[object.ObjMetadata]*metav1.PartialObjectMetadata{}
	}
	c.metadata[id] = found
	return found, c.refused("objects of kind "+id.GroupKind.String(), err)
}

// Place reads a Secret and its record. Without them nothing can be said, so a refusal is an error.
func (c *Cluster) Place(ctx context.Context, namespace, name string) (history.Place, error) {
	return gather.Copies(ctx, secretReader{c.Client}, client.ObjectKey{Namespace: namespace, Name: name})
}

// secretReader is a gather.SecretReader that returns the API server's errors as they are.
type secretReader struct{ client.Reader }

func (r secretReader) Secret(ctx context.Context, name client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := r.Get(ctx, name, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

func (r secretReader) Record(ctx context.Context, secret client.ObjectKey) (*corev1.Secret, error) {
	return r.Secret(ctx, client.ObjectKey{Namespace: secret.Namespace, Name: record.Name(secret.Name)})
}

// Holders is Places for all Secrets.
func (c *Cluster) Holders(ctx context.Context) (map[client.ObjectKey]string, error) {
	secrets, err := c.Secrets(ctx, false)
	if err != nil {
		return nil, err
	}
	return c.Places(ctx, secrets)
}

// Places returns the names of the Secrets that have a record or, among the given ones, a stamp, each with the object that last wrote it.
func (c *Cluster) Places(ctx context.Context, secrets []*metav1.PartialObjectMetadata) (map[client.ObjectKey]string, error) {
	records, err := c.Secrets(ctx, true)
	holders, stamped := map[client.ObjectKey]string{}, map[client.ObjectKey]bool{}
	for _, secret := range secrets {
		if stamp, _ := record.ReadStamp(&corev1.Secret{ObjectMeta: secret.ObjectMeta}); stamp != nil {
			holders[client.ObjectKeyFromObject(secret)] = stamp.Holder
			stamped[client.ObjectKey{Namespace: secret.Namespace, Name: record.Name(secret.Name)}] = true
		}
	}
	for _, metadata := range records {
		key, stored := client.ObjectKeyFromObject(metadata), &corev1.Secret{}
		if stamped[key] || !record.IsName(key.Name) {
			continue
		}
		err = errors.Join(err, c.refused("Secrets", c.Client.Get(ctx, key, stored)))
		key.Name = strings.TrimSuffix(key.Name, record.Suffix)
		holder := ""
		if r, _ := record.Decode(stored); r != nil {
			key.Name, holder = r.Secret, r.Holder
		}
		holders[key] = holder
	}
	return holders, err
}
