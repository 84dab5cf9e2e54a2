package connect

import (
	"context"
	"errors"
	"math"
	"time"
)

// failureMemory is how long a failed login is not tried again, so that a
// thousand objects do not lock an account.
const failureMemory = 2 * time.Second

// Login remembers a session and shares it between concurrent callers.
type Login[T any] struct {
	login func(context.Context) (session T, lifetime time.Duration, err error)

	turn    chan struct{} // A mutex that a context can give up on.
	session T
	err     error
	until   time.Time
}

// NewLogin returns a Login that calls login again after four fifths of the
// lifetime that it returned, or never if that was zero.
func NewLogin[T any](login func(context.Context) (T, time.Duration, error)) *Login[T] {
	return &Login[T]{login: login, turn: make(chan struct{}, 1)}
}

// Get returns the session, logging in if need be.
func (l *Login[T]) Get(ctx context.Context) (T, error) {
	return l.Renew(ctx, func(T) bool { return false })
}

// Renew is Get, but also logs in if the session is one that spent recognises.
func (l *Login[T]) Renew(ctx context.Context, spent func(T) bool) (none T, _ error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if time.Now().Before(l.until) && (l.err != nil || !spent(l.session)) {
		return l.session, l.err
	}

	session, lifetime, err := l.login(ctx)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return none, ctx.Err()
	case err != nil:
		lifetime = failureMemory
	case lifetime == 0:
		lifetime = math.MaxInt64
	default:
		lifetime -= lifetime / 5
	}
	l.session, l.err, l.until = session, err, time.Now().Add(lifetime)
	return session, err
}
