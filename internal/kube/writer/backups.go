package writer

import (
	"context"

	"github.com/holdfast-dev/holdfast/internal/core/backup"
)

// Backups makes changes to the backup namespace. Each Secret that is put is then as the API server returned it.
func (r Writer) Backups(ctx context.Context, w backup.Writes) error {
	for _, secret := range w.Put {
		verb, write := "update", func() error { return r.Records.Update(ctx, secret, FieldOwner) }
		if secret.ResourceVersion == "" {
			verb, write = "create", func() error { return r.Records.Create(ctx, secret, FieldOwner) }
		}
		if err := policyError(verb, secret.Namespace+"/"+secret.Name, "the controller's --record-labels", write()); err != nil {
			return err
		}
	}
	for _, secret := range w.Delete {
		if err := deleteSecret(ctx, r.Records, secret.DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}
