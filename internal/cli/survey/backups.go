package survey

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/inventory"
)

// Backups is the backup namespace as the caller may see it. The zero value is that of a cluster that keeps no copies.
type Backups struct {
	Namespace string
	// Forbidden is true if the caller may not look, as is usual for a tenant.
	Forbidden bool
	// Copies have only their metadata. Whole reads the rest.
	Copies []backupcopy.Copy
}

// Backups finds the backup namespace by the anchor in the controller's, and lists the copies from the namespace that is being read, or from all.
func (c *Cluster) Backups(ctx context.Context, home string) (b Backups, err error) {
	stored, err := secretReader{c.Client}.Secret(ctx, client.ObjectKey{Namespace: home, Name: backupcopy.AnchorName})
	anchor, namespace := backupcopy.ReadAnchor(stored), &corev1.Namespace{}
	if err == nil && anchor.Namespace != "" {
		err = client.IgnoreNotFound(c.Client.Get(ctx, client.ObjectKey{Name: anchor.Namespace}, namespace))
	}
	if err != nil || namespace.UID == "" || namespace.UID != anchor.UID {
		return forbiddenIf(err)
	}
	there := &Cluster{Client: c.Client, Namespace: anchor.Namespace}
	held, err := there.Secrets(ctx, true)
	if b.Namespace, b.Forbidden = anchor.Namespace, len(there.Unseen) > 0; err != nil {
		return b, err
	}
	for _, metadata := range held {
		if found, ok := backupcopy.Read(&corev1.Secret{ObjectMeta: metadata.ObjectMeta, Type: v1alpha1.RecordType}); ok && cmp.Or(c.Namespace, found.Namespace) == found.Namespace {
			b.Copies = append(b.Copies, found)
		}
	}
	return b, nil
}

func forbiddenIf(err error) (Backups, error) {
	if apierrors.IsForbidden(err) {
		return Backups{Forbidden: true}, nil
	}
	return Backups{}, err
}

// Of returns the copies of one Secret.
func (b Backups) Of(secret client.ObjectKey) []backupcopy.Copy {
	return slices.DeleteFunc(slices.Clone(b.Copies), func(c backupcopy.Copy) bool { return c.Namespace != secret.Namespace || c.Secret != secret.Name })
}

// Named returns a namespace's copies that have a name, or an alias, as that of their Secret or of its object, with those that a rename has made of them. With no name, it returns all.
func (b Backups) Named(name client.ObjectKey, aliases ...string) []backupcopy.Copy {
	here, lineages := slices.DeleteFunc(slices.Clone(b.Copies), func(c backupcopy.Copy) bool { return c.Namespace != name.Namespace }), map[string]bool{}
	for _, c := range here {
		lineages[c.Lineage] = lineages[c.Lineage] || name.Name == "" || slices.ContainsFunc(append(aliases, name.Name), func(n string) bool { return c.Secret == n || c.Holder == n })
	}
	return slices.DeleteFunc(here, func(c backupcopy.Copy) bool { return !lineages[c.Lineage] })
}

// Whole returns copies with their records.
func (c *Cluster) Whole(ctx context.Context, copies []backupcopy.Copy) ([]backupcopy.Copy, error) {
	secrets := make([]corev1.Secret, len(copies))
	for i, listed := range copies {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(listed.Object), &secrets[i]); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return backupcopy.Among(secrets), nil
}

// NamespaceUID returns that of a namespace, or "" if it is absent or cannot be seen.
func (c *Cluster) NamespaceUID(ctx context.Context, name string) (types.UID, error) {
	namespace, err := c.Metadata(ctx, object.ObjMetadata{GroupKind: inventory.NamespaceKind, Name: name})
	if namespace == nil {
		return "", err
	}
	return namespace.UID, err
}
