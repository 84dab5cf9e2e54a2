package pool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// scripted is a store whose every call takes a second of synctest's clock.
type scripted struct {
	opens, reads, writes atomic.Int32
	read, write          func(ctx context.Context) error
}

func (s *scripted) Check(context.Context) error { return nil }

func (s *scripted) Read(ctx context.Context, _ backend.Query) (backend.Entry, error) {
	s.reads.Add(1)
	time.Sleep(time.Second)
	if s.read != nil {
		return backend.Entry{}, s.read(ctx)
	}
	return backend.Entry{Version: "1"}, nil
}

func (s *scripted) Write(ctx context.Context, _ string, _ backend.Entry, _ string) (backend.Entry, error) {
	s.writes.Add(1)
	time.Sleep(time.Second)
	return backend.Entry{}, s.write(ctx)
}

func (s *scripted) backend() Backend {
	return Backend{ID: fmt.Sprintf("%p", s), Open: func(context.Context) (backend.Client, error) { s.opens.Add(1); return s, nil }}
}

func asker(id any) Asker { return Asker{ID: id, Wake: func() {}, MaxAge: time.Hour} }

func query(key any) backend.Query { return backend.Query{Key: fmt.Sprint(key)} }

func inPool(t *testing.T, test func(*testing.T, *Pool)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		test(t, New(ctx))
		cancel()
		time.Sleep(time.Hour)
	})
}

func pass(d time.Duration) { time.Sleep(d); synctest.Wait() }

func TestReadersOfOneEntryShareAReadAndAClient(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{}
		var woken atomic.Int32
		for round := range int32(2) {
			for i := range 1000 {
				answer := p.Ask(store.backend(), Read(query("k")), Asker{ID: i, Wake: func() { woken.Add(1) }, MaxAge: time.Minute})
				require.Equal(t, round == 0, answer.Pending, "a poll does not withhold the last answer")
			}
			pass(time.Minute + time.Second)
			require.Equal(t, []int32{1, round + 1, 1000 * (round + 1)}, []int32{store.opens.Load(), store.reads.Load(), woken.Load()})
		}
	})
}

func TestAnEditIsNotAnsweredFromAnEarlierRead(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{}
		p.Ask(store.backend(), Read(query("k")), asker(1))
		pass(time.Second / 2)
		edited := asker(2)
		edited.Since = time.Now()
		for _, pending := range []bool{true, true, false} {
			require.Equal(t, pending, p.Ask(store.backend(), Read(query("k")), edited).Pending)
			pass(time.Second)
		}
	})
}

func TestADeadStoreIsReportedToAllSoonAndHoldsUpNoOther(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		dead, alive := &scripted{read: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }}, &scripted{}
		for i := range 1000 {
			p.Ask(dead.backend(), Read(query(i)), asker(i))
		}
		p.Ask(alive.backend(), Read(query("k")), asker("k"))
		pass(time.Second)
		require.Equal(t, "1", p.Ask(alive.backend(), Read(query("k")), asker("k")).Entry.Version)
		require.EqualValues(t, 8, dead.reads.Load())

		pass(20 * time.Second)
		require.EqualError(t, p.Ask(dead.backend(), Read(query(999)), asker(999)).Err, "no reply in time")
	})
}

func TestABackendHasItsProvidersLimits(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{read: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }}
		slow := store.backend()
		slow.Limits = connect.Limits{Concurrency: 2, CallTimeout: time.Minute}
		for i := range 10 {
			p.Ask(slow, Read(query(i)), asker(i))
		}
		pass(time.Minute - time.Second)
		require.EqualValues(t, 2, store.reads.Load())
		require.True(t, p.Ask(slow, Read(query(9)), asker(9)).Pending)

		pass(time.Second)
		require.EqualError(t, p.Ask(slow, Read(query(9)), asker(9)).Err, "no reply in time")
	})
}

func TestThrottlingPausesTheWholeBackend(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{read: func(context.Context) error { return &backend.Error{Kind: backend.Throttled, RetryAfter: time.Minute} }}
		p.Ask(store.backend(), Read(query(1)), asker(1))
		pass(2 * time.Second)
		require.Equal(t, backend.Throttled, p.Ask(store.backend(), Read(query(2)), asker(2)).Err.Kind)
		pass(58 * time.Second)
		require.EqualValues(t, 1, store.reads.Load())
		pass(time.Second)
		require.EqualValues(t, 2, store.reads.Load())
	})
}

func TestAFailedWriteIsLookedIntoNotRepeated(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{write: func(context.Context) error { return errors.New("the server said hunter2") }}
		p.Write(store.backend(), query("k"), Write{Expected: "1"}, asker(1))
		pass(time.Minute)
		require.Equal(t, []int32{1, 1}, []int32{store.writes.Load(), store.reads.Load()})
		require.Nil(t, p.Ask(store.backend(), Read(query("k")), asker(1)).Err)

		p.Write(store.backend(), query("k"), Write{Expected: "1"}, asker(1))
		pass(time.Second)
		require.EqualError(t, p.Ask(store.backend(), Read(query("k")), asker(1)).Err, "cannot write: no valid reply")
		require.Nil(t, p.Ask(store.backend(), Read(query("k")), asker(2)).Err, "another asker may need no write")
	})
}

func TestAPanickingClientIsAnError(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		store := &scripted{read: func(context.Context) error { panic("hunter2") }}
		p.Ask(store.backend(), Read(query("k")), asker(1))
		pass(time.Minute)
		require.EqualError(t, p.Ask(store.backend(), Read(query("k")), asker(1)).Err, "no valid reply")
	})
}

func TestWhatNobodyAsksForIsForgotten(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		p.Ask((&scripted{}).backend(), Read(query("k")), asker(1))
		pass(time.Hour + linger + 2*time.Minute)
		p.mu.Lock()
		defer p.mu.Unlock()
		require.Empty(t, p.lanes)
	})
}

func TestACallWithADeadlineHasUntilThen(t *testing.T) {
	inPool(t, func(t *testing.T, p *Pool) {
		line, began := p.Queue((&scripted{}).backend()), time.Now()
		var lasted [3]atomic.Int64
		hang := func(i int) func(context.Context, backend.Client) error {
			return func(ctx context.Context, _ backend.Client) error {
				<-ctx.Done()
				lasted[i].Store(int64(time.Since(began) / time.Second))
				return ctx.Err()
			}
		}
		outcomes := make(chan *backend.Error, 4)
		done := func(err *backend.Error) { outcomes <- err }
		line.Once("revoke", hang(0), done)
		line.OnceBy("issue", began.Add(3*time.Minute), hang(1), done)
		line.OnceBy("issue", began.Add(2*time.Second), hang(2), done)
		line.OnceBy("issue", began, func(context.Context, backend.Client) error { return nil }, done)
		pass(4 * time.Minute)
		require.Equal(t, []int64{20, 180, 2}, []int64{lasted[0].Load(), lasted[1].Load(), lasted[2].Load()})
		for range 4 {
			require.Equal(t, "no reply in time", (<-outcomes).Message)
		}
	})
}
