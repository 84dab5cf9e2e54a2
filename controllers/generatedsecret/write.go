package generatedsecret

import (
	"cmp"
	"context"
	"errors"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// act makes a decision's writes in the cluster, and reports the outcome.
func (r *Reconciler) act(ctx context.Context, facts plan.Facts, d *plan.Decision) error {
	*d = r.fights.limitRepair(facts, *d)
	err := r.write(ctx, facts, d)
	if err == nil {
		return r.report(ctx, facts, *d)
	}
	if !errors.Is(err, writer.ErrStale) {
		failure := plan.Decision{Problem: d.Failing(plan.Problem{Reason: meta.ReconciliationFailedReason, Message: err.Error()})}
		_ = r.report(ctx, facts, failure) // The retry reports again.
	}
	return err
}

func (r *Reconciler) writer() writer.Writer {
	return writer.Writer{Records: r.Client, Others: r.Live, Cache: r.Caches.Secrets}
}

// try makes a decision's writes in a dry run, if it asks for that.
func (r *Reconciler) try(ctx context.Context, facts plan.Facts, d plan.Decision) error {
	if !d.Trial {
		return nil
	}
	return r.writer().Try(ctx, facts.Object.Namespace, facts.Target, d)
}

func (r *Reconciler) write(ctx context.Context, facts plan.Facts, d *plan.Decision) (err error) {
	w, place := r.writer(), cmp.Or(d.Former, &facts.Target)
	if d.Record != nil {
		err = w.Store(ctx, facts.Object.Namespace, place.Record, d.Record)
	}
	if err == nil && d.Secret != nil {
		d.Published.SecretUID, err = w.Publish(ctx, place.Secret, d.Secret)
	}
	if err == nil && d.Restart != nil {
		err = r.restart(ctx, facts.Object, d.Restart)
	}
	return err
}
