package controllers

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

const (
	// raceRetry is the pause after giving way to another writer.
	raceRetry = 250 * time.Millisecond

	reconcileTimeout = 2 * time.Minute
)

// cachedThenLive tries a pass on the cache, which costs no request when all is
// well, and another on live data if the cache cannot be trusted with the outcome.
func cachedThenLive(ctx context.Context, cache client.Reader, others *secrets.Cache, live client.Reader, pass func(view) (ctrl.Result, error)) (ctrl.Result, error) {
	result, err := pass(view{Reader: cache, others: others, cached: true})
	if errors.Is(err, writer.ErrStale) {
		ctrl.LoggerFrom(ctx).V(1).Info("reading live state", "because", err.Error())
		unwatched := errors.Is(err, secrets.ErrBehind)
		if result, err = pass(view{Reader: live}); unwatched && err == nil {
			result.RequeueAfter = soonest(result.RequeueAfter, problemRetry)
		}
	}
	if errors.Is(err, writer.ErrStale) {
		return ctrl.Result{RequeueAfter: raceRetry}, nil
	}
	return result, err
}

// soonest returns the shortest delay. Zero stands for never.
func soonest(delays ...time.Duration) (shortest time.Duration) {
	for _, delay := range delays {
		if delay > 0 && (shortest == 0 || delay < shortest) {
			shortest = delay
		}
	}
	return shortest
}

// until returns the delay to a time that was ahead when it was decided, or zero for the zero time.
func until(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return max(time.Until(t), time.Millisecond)
}
