package connect

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backoff"
)

const (
	// failureMemory is how long a failed login is not tried again, however many objects ask.
	failureMemory = 2 * time.Second

	// longestRefusal outlasts the 15 minutes after which Vault forgets failed logins.
	longestRefusal = 16 * time.Minute
)

// Login remembers a session and shares it between concurrent callers.
type Login[T any] struct {
	login func(context.Context) (session T, lifetime time.Duration, err error)

	turn     *semaphore.Weighted // A lock that a caller can give up waiting for.
	session  T
	err      error
	until    time.Time
	refusals int
}

// NewLogin returns a Login that calls login again after four fifths of the
// lifetime that it returned, or never if that was zero.
func NewLogin[T any](login func(context.Context) (T, time.Duration, error)) *Login[T] {
	return &Login[T]{login: login, turn: semaphore.NewWeighted(1)}
}

// Get returns the session, logging in if need be.
func (l *Login[T]) Get(ctx context.Context) (T, error) {
	return l.Renew(ctx, func(T) bool { return false })
}

// Renew is Get, but also logs in if the session is one that spent recognises.
func (l *Login[T]) Renew(ctx context.Context, spent func(T) bool) (none T, _ error) {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer l.turn.Release(1)
	if time.Now().Before(l.until) && (l.err != nil || !spent(l.session)) {
		return l.session, l.err
	}

	session, lifetime, err := l.login(ctx)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return none, ctx.Err()
	case err != nil:
		lifetime = failureMemory
		if refusal := Safe(err); refusal.Kind == backend.Unauthenticated && refusal.RetryAfter > 0 {
			l.refusals++
			lifetime = backoff.Policy{First: refusal.RetryAfter, Longest: longestRefusal, Factor: 4}.Delay(refusal.Message, l.refusals)
		}
	case lifetime == 0:
		lifetime = math.MaxInt64
	default:
		lifetime -= lifetime / 5
	}
	if err == nil {
		l.refusals = 0
	}
	l.session, l.err, l.until = session, err, time.Now().Add(lifetime)
	return session, err
}
