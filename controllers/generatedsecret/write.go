package generatedsecret

import (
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
	err := r.write(ctx, facts.Object, d)
	if err == nil {
		return r.report(ctx, facts, d)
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

// write stores the record, then the Secret, and then restarts workloads. It adds the Secret's UID to the decision's status.
func (r *Reconciler) write(ctx context.Context, obj *v1alpha1.GeneratedSecret, d plan.Decision) error {
	w, save := r.writer(), d.Save()
	if save.Record != nil {
		if err := w.Store(ctx, obj.Namespace, save.Place.Record, save.Record); err != nil {
			return err
		}
	}
	action, _ := d.Action.(plan.Publish)
	if action.Secret != nil {
		uid, err := w.Publish(ctx, save.Place.Secret, action.Secret)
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
