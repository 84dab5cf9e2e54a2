package controllers

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

const (
	repairBurst = 20
	repairEvery = time.Minute
)

// repairLimiter stops a write loop with a program that edits or deletes the Secret without
// declaring itself its owner. The zero value is ready to use.
type repairLimiter struct {
	mu       sync.Mutex
	limiters map[types.NamespacedName]*rate.Limiter
}

// limit turns the undoing of one edit too many into a conflict.
func (l *repairLimiter) limit(key types.NamespacedName, facts plan.Facts, d plan.Decision) plan.Decision {
	if d.Secret == nil || d.Secret.Undoes == "" || l.allow(key, facts.Now) {
		return d
	}
	return plan.Decision{Problem: &plan.Problem{
		Reason:  v1alpha1.SecretConflictReason,
		Message: fmt.Sprintf("Secret %q keeps being edited or deleted by %s, so Holdfast now repairs it only once a minute; stop the other writer", facts.Target.Name, d.Secret.Undoes),
	}}
}

func (l *repairLimiter) allow(key types.NamespacedName, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limiters == nil {
		l.limiters = map[types.NamespacedName]*rate.Limiter{}
	}
	if l.limiters[key] == nil {
		maps.DeleteFunc(l.limiters, func(_ types.NamespacedName, idle *rate.Limiter) bool { return idle.TokensAt(now) >= repairBurst })
		l.limiters[key] = rate.NewLimiter(rate.Every(repairEvery), repairBurst)
	}
	return l.limiters[key].AllowN(now, 1)
}
