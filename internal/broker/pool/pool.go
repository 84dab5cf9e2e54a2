// Package pool makes all calls to backends, away from the reconcilers' workers.
//
// A reconciler asks what is known of an entry and gets an answer at once. If
// that is not recent enough, the pool reads the entry and wakes the asker. So a
// slow store holds up only its own objects, and those that read one entry share the reads.
package pool

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Backend is a way to reach a service. Backends with one ID share a client and a queue.
type Backend struct {
	// ID changes whenever the backend's spec or credential does.
	ID string
	// Service is its kind, for metrics.
	Service string
	// Limits are its provider's.
	Limits connect.Limits
	Open   func(context.Context) (backend.Client, error)
}

// Asker is who wants an entry, and how recent.
type Asker struct {
	// ID is comparable and tells askers apart.
	ID any
	// Wake is called when an awaited answer arrives or the entry changes. It must not block.
	Wake func()
	// Since, if set, rules out reads that began earlier, and puts the asker ahead of routine polls.
	Since time.Time
	// Urgent does only the latter.
	Urgent bool
	// MaxAge is the age at which an answer is read again. Until the new one arrives, the old one is given.
	MaxAge time.Duration
}

// Answer is what is known of an entry.
type Answer struct {
	// Pending is true if nothing is known yet. The asker will be woken.
	Pending bool
	Entry   backend.Entry
	// Err is why the last read or write failed.
	Err *backend.Error
	// Memo is the Write's, if this asker's write is what the entry holds.
	Memo []string
	// AskIn is when to ask again in order to keep the answer recent.
	AskIn time.Duration
}

// Write is a change to an entry.
type Write struct {
	Entry    backend.Entry
	Expected string
	// Recover undoes the entry's deletion instead.
	Recover bool
	// Memo comes back in Answer.
	Memo []string
}

// Pool is safe for concurrent use.
type Pool struct {
	ctx context.Context

	mu    sync.Mutex // Guards all lanes and slots. It is never held during a call.
	lanes map[string]*lane
}

// New returns a pool whose calls end with ctx.
func New(ctx context.Context) *Pool {
	p := &Pool{ctx: ctx, lanes: map[string]*lane{}}
	go wait.UntilWithContext(ctx, p.sweep, time.Minute)
	return p
}

// Ask returns what is known of an entry.
func (p *Pool) Ask(b Backend, q Question, asker Asker) Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	l, s := p.slot(b, q, asker, now)

	if i := s.askers[asker.ID]; i.writeErr != nil && !i.failedAt.Before(asker.Since) {
		if left := i.failedAt.Add(min(asker.MaxAge, slowRetry.Delay(s.subject(), i.writeFailures))).Sub(now); left > 0 {
			return Answer{Err: i.writeErr, AskIn: left}
		}
	}
	known := s.known && s.write == nil && !s.began.Before(asker.Since)
	askIn := s.ended.Add(min(asker.MaxAge, s.retryIn())).Sub(now)
	if !known || askIn <= 0 {
		s.askers[asker.ID].waiting, askIn = true, asker.MaxAge
		l.enqueue(s, !known && (asker.Urgent || !asker.Since.IsZero()))
	}
	if left := l.pausedUntil.Sub(now); !known && left > briefPause {
		return Answer{Err: l.throttled, AskIn: left}
	}
	if !known {
		return Answer{Pending: true, AskIn: askIn}
	}
	return Answer{Entry: s.entry, Err: s.err, Memo: s.memoFor(asker.ID), AskIn: askIn}
}

// Write starts a write, unless one to that entry is under way. Either way the
// asker is woken afterwards, and learns the outcome by asking.
func (p *Pool) Write(b Backend, query backend.Query, w Write, asker Asker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l, s := p.slot(b, Read(query), asker, time.Now())
	s.askers[asker.ID].waiting = true
	if s.write == nil {
		s.write = &authored{w, asker.ID}
		l.enqueue(s, true)
	}
}

func (p *Pool) lane(b Backend) *lane {
	if p.lanes[b.ID] == nil {
		p.lanes[b.ID] = newLane(p, b)
	}
	return p.lanes[b.ID]
}

func (p *Pool) slot(b Backend, q Question, asker Asker, now time.Time) (*lane, *slot) {
	l := p.lane(b)
	s := l.slots[q.key]
	if s == nil {
		s = &slot{question: q, askers: map[any]*interest{}}
		l.slots[q.key] = s
	}
	if s.askers[asker.ID] == nil {
		s.askers[asker.ID] = &interest{}
	}
	s.askers[asker.ID].wake, s.askers[asker.ID].until = asker.Wake, now.Add(asker.MaxAge).Add(linger)
	return l, s
}

// linger is how long an entry, and with the last one its client, outlives the interest in it.
const linger = 5 * time.Minute

func (p *Pool) sweep(context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(p.lanes, func(_ string, l *lane) bool {
		maps.DeleteFunc(l.slots, func(_ key, s *slot) bool {
			maps.DeleteFunc(s.askers, func(_ any, i *interest) bool { return now.After(i.until) })
			return len(s.askers) == 0 && s.state == idle
		})
		return len(l.slots) == 0
	})
}
