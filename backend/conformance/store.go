// Package conformance tests implementations of the backend interfaces.
package conformance

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

// Store describes a backend.Store to test.
type Store struct {
	// Open returns a new client. All clients must reach the same entries.
	Open func(t *testing.T) backend.Store
	// OpenRefused returns a client whose credential the store does not accept. It is nil if there are no credentials.
	OpenRefused func(t *testing.T) backend.Store
	// Delete deletes or disables an entry's current version in the store's own
	// way. It is nil if that leaves no trace.
	Delete func(t *testing.T, key string)
	// Fields is true for a store of named fields.
	Fields bool
	// KeepsVersions is true if earlier versions can be read.
	KeepsVersions bool
}

// Run runs the tests. It uses fresh keys of lower-case letters and digits, and deletes none.
func (s Store) Run(t *testing.T) {
	tests := map[string]func(*testing.T, backend.Store, string){
		"create and read":      s.createAndRead,
		"compare and set":      s.compareAndSet,
		"one winner of a race": s.race,
		"ended context":        s.cancelled,
	}
	if s.OpenRefused != nil {
		tests["refused credential"] = s.refused
	}
	if s.Delete != nil {
		tests["deleted is not absent"] = s.deleted
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, s.Open(t), unique()) })
	}
}

func (s Store) entry(value, label string) backend.Entry {
	if s.Fields {
		return backend.Entry{Value: fmt.Appendf(nil, `{"field":%s}`, backend.EncodeField([]byte(value))), Owner: "conformance"}
	}
	return backend.Entry{Value: []byte(value), Label: label, Owner: "conformance"}
}

// holds requires a client that has seen nothing yet to read what a write returned.
func (s Store) holds(t *testing.T, key string, sent, written backend.Entry) {
	t.Helper()
	got, err := s.Open(t).Read(t.Context(), backend.Query{Key: key, Bookkeeping: true})
	require.NoError(t, err)
	for _, entry := range []backend.Entry{written, got} {
		require.Equal(t, sent.Value, entry.Value)
		require.Equal(t, sent.Label, entry.Label)
	}
	require.NotEmpty(t, got.Version)
	require.Equal(t, written.Version, got.Version)
	require.False(t, got.Time.IsZero())
	require.False(t, got.Time.Before(written.Time), "Write gave a later time than Read")
}

func (s Store) createAndRead(t *testing.T, store backend.Store, key string) {
	require.NoError(t, store.Check(t.Context()))
	for i, value := range []string{"plain", " \"quoted\" <é>\r\n", "\x00\xff\xfe binary"} {
		key := fmt.Sprint(key, i)
		_, err := store.Read(t.Context(), backend.Query{Key: key})
		require.Equal(t, backend.NotFound, backend.KindOf(err), "%v", err)

		sent := s.entry(value, strings.Repeat("a-", backend.MaxLabel/2)[:i*backend.MaxLabel/2])
		written, err := store.Write(t.Context(), key, sent, "")
		require.NoError(t, err)
		s.holds(t, key, sent, written)
	}
}

func (s Store) compareAndSet(t *testing.T, store backend.Store, key string) {
	first, err := store.Write(t.Context(), key, s.entry("one", "label-1"), "")
	require.NoError(t, err)
	second, err := store.Write(t.Context(), key, s.entry("two", "label-2"), first.Version)
	require.NoError(t, err)
	require.NotEqual(t, first.Version, second.Version)
	require.False(t, second.Time.Before(first.Time))

	for _, stale := range []string{"", first.Version} {
		_, err = store.Write(t.Context(), key, s.entry("stale", "label-3"), stale)
		require.Equal(t, backend.Conflict, backend.KindOf(err), "expecting version %q: %v", stale, err)
	}
	_, err = store.Write(t.Context(), key+"x", s.entry("stale", "label-3"), first.Version)
	require.Equal(t, backend.Conflict, backend.KindOf(err), "expecting a version of an absent entry: %v", err)
	s.holds(t, key, s.entry("two", "label-2"), second)

	pinned, err := store.Read(t.Context(), backend.Query{Key: key, Version: first.Version})
	if s.KeepsVersions {
		require.NoError(t, err)
		require.Equal(t, first.Value, pinned.Value)
	} else {
		require.Equal(t, backend.NotFound, backend.KindOf(err), "%v", err)
	}

	again, err := store.Write(t.Context(), key, s.entry("one", "label-1"), second.Version)
	require.NoError(t, err, "a value may return")
	s.holds(t, key, s.entry("one", "label-1"), again)
}

func (s Store) race(t *testing.T, _ backend.Store, key string) {
	expected := ""
	for round := range 2 { // To create, then to replace.
		var wg sync.WaitGroup
		winners := make(chan backend.Entry, 6)
		for i := range cap(winners) {
			store, name := s.Open(t), fmt.Sprintf("writer-%d-%d", round, i)
			wg.Go(func() {
				if written, err := store.Write(t.Context(), key, s.entry(name, name), expected); err == nil {
					winners <- written
				} else {
					assert.Equal(t, backend.Conflict, backend.KindOf(err), "%v", err)
				}
			})
		}
		wg.Wait()
		require.Len(t, winners, 1)
		winner := <-winners
		s.holds(t, key, winner, winner)
		expected = winner.Version
	}
}

func (s Store) deleted(t *testing.T, store backend.Store, key string) {
	_, err := store.Write(t.Context(), key, s.entry("one", "label"), "")
	require.NoError(t, err)
	s.Delete(t, key)
	_, err = store.Read(t.Context(), backend.Query{Key: key})
	require.Equal(t, backend.Deleted, backend.KindOf(err), "%v", err)
	_, err = store.Write(t.Context(), key, s.entry("two", "label"), "")
	require.Error(t, err)
}

func (s Store) refused(t *testing.T, _ backend.Store, key string) {
	store := s.OpenRefused(t)
	_, readErr := store.Read(t.Context(), backend.Query{Key: key})
	_, writeErr := store.Write(t.Context(), key, s.entry("planted", "label"), "")
	for _, err := range []error{store.Check(t.Context()), readErr, writeErr} {
		require.Contains(t, []backend.Kind{backend.Unauthenticated, backend.Denied}, backend.KindOf(err), "%v", err)
		require.NotContains(t, err.Error(), "planted")
	}
}

func (s Store) cancelled(t *testing.T, store backend.Store, key string) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := store.Read(ctx, backend.Query{Key: key})
	require.Equal(t, backend.Unavailable, backend.KindOf(err), "%v", err)
	require.NoError(t, store.Check(t.Context()), "one ended call must not spoil the client")
}
