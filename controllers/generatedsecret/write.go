package generatedsecret

import (
	"cmp"
	"context"
	"errors"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// act makes a decision's writes, and reports the outcome.
func (r *Reconciler) act(ctx context.Context, facts plan.Facts, d plan.Decision) error {
	var backupErr error
	err := r.store(ctx, facts.Object, d.Save())
	if err == nil {
		backupErr = r.Backups.Write(ctx, d.Backup.Writes)
	}
	if errors.Is(backupErr, writer.ErrStale) {
		return backupErr
	} else if backupErr != nil {
		d = d.WithoutBackup(unready.Because(v1alpha1.BackupFailedReason, "the backup copy cannot be written: %s; Holdfast keeps trying", backupErr))
	}
	if action, publishes := d.Action.(plan.Publish); publishes && err == nil {
		err = r.publish(ctx, facts.Object, action)
	}
	if err == nil {
		return cmp.Or(r.report(ctx, facts, d), backupErr)
	}
	if !errors.Is(err, writer.ErrStale) {
		_ = r.report(ctx, facts, d.Failing(&unready.Problem{Reason: meta.ReconciliationFailedReason, Message: err.Error()})) // The retry reports again.
	}
	return err
}

func (r *Reconciler) writer() writer.Writer {
	return writer.Writer{Records: r.Client, Others: r.Live, Cache: r.Caches.Secrets}
}

// try makes a decision's writes in a dry run, if it asks for that.
func (r *Reconciler) try(ctx context.Context, facts plan.Facts, d plan.Decision) error {
	if action, publishes := d.Action.(plan.Publish); publishes && action.DryRun {
		return r.writer().Try(ctx, facts.Object.Namespace, action)
	}
	return nil
}

func (r *Reconciler) store(ctx context.Context, obj *v1alpha1.GeneratedSecret, save plan.Save) error {
	if save.Record == nil {
		return nil
	}
	return r.writer().Store(ctx, obj.Namespace, save.Place.Record, save.Record)
}

// publish writes the Secret, and then restarts workloads. It adds the Secret's UID to the action's status.
func (r *Reconciler) publish(ctx context.Context, obj *v1alpha1.GeneratedSecret, action plan.Publish) error {
	if action.Secret != nil {
		uid, err := r.writer().Publish(ctx, action.Save.Place.Secret, action.Secret)
		if err != nil {
			return err
		}
		if action.Status != nil {
			action.Status.Published.SecretUID = uid
		}
	}
	if action.Rollout != nil && action.Rollout.Restart != nil {
		return r.restart(ctx, obj, action.Rollout.Restart)
	}
	return nil
}
