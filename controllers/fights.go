package controllers

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

const (
	fightBurst  = 20
	repairEvery = time.Minute
	reviseEvery = 10 * time.Second
)

// fights slows down the write loops that no single pass can see. The zero value is ready to use.
type fights struct {
	repairs, revisions limiters
}

// limitRepair turns the undoing of one edit too many into a conflict. That is for a
// program that edits or deletes the Secret without declaring itself its owner.
func (f *fights) limitRepair(facts plan.Facts, d plan.Decision) plan.Decision {
	if d.Secret == nil || d.Secret.Undoes == "" || f.repairs.allow(client.ObjectKeyFromObject(facts.Object), repairEvery) {
		return d
	}
	return plan.Decision{Problem: &plan.Problem{
		Reason:  v1alpha1.SecretConflictReason,
		Message: fmt.Sprintf("Secret %q keeps being edited or deleted by %s, so Holdfast now repairs it only once a minute; stop the other writer, or declare its keys as existing to follow it", facts.Target.Name, d.Secret.Undoes),
	}}
}

// letsFailureStand reports whether a failure in the status has been taken back too often. That is
// for a second controller that has heard something else from a backend. Ready=True is never left standing.
func (f *fights) letsFailureStand(facts plan.Facts, d plan.Decision) bool {
	obj := facts.Object
	revises := !d.Writes() && d.Wait == 0 && !conditions.IsReady(obj) && (d.Problem == nil || !reported(obj, d.Problem)) &&
		!unanswered(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt)
	return revises && !f.revisions.allow(client.ObjectKeyFromObject(obj), reviseEvery)
}

// limiters has a token bucket for each object that has lately taken a token. The zero value is ready to use.
type limiters struct {
	mu      sync.Mutex
	buckets map[client.ObjectKey]*rate.Limiter
	sweptAt time.Time
}

func (l *limiters) allow(key client.ObjectKey, every time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.buckets == nil {
		l.buckets = map[client.ObjectKey]*rate.Limiter{}
	}
	if now.Sub(l.sweptAt) > every {
		l.sweptAt = now
		maps.DeleteFunc(l.buckets, func(_ client.ObjectKey, idle *rate.Limiter) bool { return idle.TokensAt(now) >= fightBurst })
	}
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Every(every), fightBurst)
	}
	return l.buckets[key].AllowN(now, 1)
}
