// Package ratelimit slows down the writes to an object that another writer keeps undoing.
package ratelimit

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// burst is how many writes an object gets before it is slowed down.
const burst = 20

// PerObject has a token bucket for each object that has lately taken a token. The zero value is ready to use.
type PerObject struct {
	mu      sync.Mutex
	buckets map[client.ObjectKey]*rate.Limiter
	sweptAt time.Time
}

// Allow takes a token from an object's bucket, and reports whether there was one. The bucket gains a token at the given interval.
func (l *PerObject) Allow(key client.ObjectKey, every time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.buckets == nil {
		l.buckets = map[client.ObjectKey]*rate.Limiter{}
	}
	if now.Sub(l.sweptAt) > every {
		l.sweptAt = now
		maps.DeleteFunc(l.buckets, func(_ client.ObjectKey, idle *rate.Limiter) bool { return idle.TokensAt(now) >= burst })
	}
	if l.buckets[key] == nil {
		l.buckets[key] = rate.NewLimiter(rate.Every(every), burst)
	}
	return l.buckets[key].AllowN(now, 1)
}
