package preview

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// shelf returns the backup copies that an object would find, as far as the caller may read them.
func (c *commit) shelf(ctx context.Context, obj *v1alpha1.GeneratedSecret) (shelf backup.Shelf, err error) {
	copies, err := c.cluster.Whole(ctx, c.backups.Named(key{Namespace: obj.Namespace, Name: obj.Name}, obj.SecretName(), obj.Spec.RenamedFrom))
	if len(copies) == 0 {
		return shelf, err
	}
	if shelf.UID, err = c.cluster.NamespaceUID(ctx, obj.Namespace); err != nil {
		return shelf, err
	}
	applier := backup.Applier{In: backup.Namespace{Name: c.applier.Namespace}, Account: c.account}
	if applier.In.UID, err = c.cluster.NamespaceUID(ctx, c.applier.Namespace); err != nil {
		return shelf, err
	}
	heir := backup.Namespace{Name: obj.Namespace, Appliers: []backup.Applier{applier}}
	shelf = shelf.With(copies, func(earlier types.UID) bool {
		var stored corev1.Secret
		err = cmp.Or(err, client.IgnoreNotFound(c.cluster.Client.Get(ctx, key{Namespace: c.backups.Namespace, Name: backupcopy.NoteName(obj.Namespace, earlier)}, &stored)))
		note, _ := backupcopy.ReadNote(&stored)
		return heir.Inherits(note.Sponsors, c.home)
	})
	return shelf, err
}

func (c *commit) copiesNamed(ctx context.Context, name key) ([]backupcopy.Copy, error) {
	return c.cluster.Whole(ctx, c.backups.Named(name))
}

// isBackedUp reports whether a Secret's record is known to have a backup copy. obj is nil if none declares it.
func (c *commit) isBackedUp(obj *v1alpha1.GeneratedSecret, secret key) bool {
	if c.deleted[namespaceID(c.backups.Namespace)] != "" {
		return false
	}
	return obj != nil && obj.Status.BackupNamespace != "" || obj == nil && len(c.backups.Of(secret)) > 0
}
