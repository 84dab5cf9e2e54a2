package connect

import (
	"context"

	"github.com/holdfast-dev/holdfast/backend"
)

// Errors that stores share.
var (
	ErrNotFound = backend.Errorf(backend.NotFound, "does not exist")
	ErrConflict = backend.Errorf(backend.Conflict, "another writer is changing the entry")
	ErrBadReply = backend.Errorf(backend.Unavailable, unknownCause)
)

// Probe checks a store by reading a key that need not exist, nor be permitted.
func Probe(ctx context.Context, store backend.Store) error {
	switch _, err := store.Read(ctx, backend.Query{Key: "holdfast-check"}); backend.KindOf(err) {
	case backend.NotFound, backend.Deleted, backend.Denied:
		return nil
	default:
		return err
	}
}

// ProbeAfter is Probe for a store that logs in first. A failed login is
// reported as it is, where Probe might take it for a key that is not permitted.
func ProbeAfter[T any](ctx context.Context, login *Login[T], store backend.Store) error {
	if _, err := login.Get(ctx); err != nil {
		return err
	}
	return Probe(ctx, store)
}

// Expect returns the current entry, and fails with Conflict unless that is the
// expected version. It is the first step of a write that takes no such condition.
func Expect(ctx context.Context, store backend.Store, key, expected string) (backend.Entry, error) {
	current, err := store.Read(ctx, backend.Query{Key: key})
	if err != nil && backend.KindOf(err) != backend.NotFound {
		return current, err
	}
	if current.Version != expected {
		return current, ErrConflict
	}
	return current, nil
}
