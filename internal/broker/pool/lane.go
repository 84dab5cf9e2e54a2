package pool

import (
	"cmp"
	"context"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// lane is one backend's client and queue.
type lane struct {
	pool    *Pool
	service string
	limits  connect.Limits
	client  *connect.Login[backend.Client]
	slots   map[key]*slot

	urgent, routine []*slot
	running         int
	pausedUntil     time.Time
	throttled       *backend.Error // Why.
	outages         int            // Unavailable errors since the last other outcome.
}

func newLane(p *Pool, b Backend) *lane {
	return &lane{pool: p, service: b.Service, limits: b.Limits.WithDefaults(), slots: map[key]*slot{}, client: connect.NewLogin(func(ctx context.Context) (backend.Client, time.Duration, error) {
		client, err := b.Open(ctx)
		return client, 0, err
	})}
}

func (l *lane) enqueue(s *slot, urgent bool) {
	switch {
	case urgent && (s.state == idle || s.state == queued):
		s.state, l.urgent = queuedUrgent, append(l.urgent, s)
	case s.state == idle:
		s.state, l.routine = queued, append(l.routine, s)
	}
	l.pump()
}

// next takes a slot off the queue. One that was promoted is still in the routine queue too.
func (l *lane) next() *slot {
	for _, q := range []struct {
		slots *[]*slot
		state state
	}{{&l.urgent, queuedUrgent}, {&l.routine, queued}} {
		for len(*q.slots) > 0 {
			s := (*q.slots)[0]
			if *q.slots = (*q.slots)[1:]; s.state == q.state {
				return s
			}
		}
	}
	return nil
}

func (l *lane) pump() {
	for l.running < l.limits.Concurrency && !time.Now().Before(l.pausedUntil) && l.pool.ctx.Err() == nil {
		s := l.next()
		if s == nil {
			return
		}
		l.running++
		s.state, s.outdated = busy, false
		go l.run(s, s.write)
	}
}

// after runs do, under the lock, once a delay has passed.
func (l *lane) after(delay time.Duration, do func()) {
	time.AfterFunc(delay, func() {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		do()
	})
}

func (l *lane) run(s *slot, w *authored) {
	began := time.Now()
	entry, err := l.call(s.question, w)
	if w != nil {
		measure(l.service, "write", began, err)
	} else {
		measure(l.service, s.question.kind, began, err)
	}
	if s.done != nil {
		s.done(err)
	}

	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.running--
	s.state = idle
	l.heed(err, began)
	switch {
	case s.done != nil:
	case w == nil:
		l.didRead(s, entry, err, began)
	default:
		l.didWrite(s, w, entry, err)
	}
	l.pump()
}

func (l *lane) call(q Question, w *authored) (entry backend.Entry, safe *backend.Error) {
	defer func() {
		// An SDK can trip over a reply that it did not expect. The panic's text may quote that reply.
		if recover() != nil {
			entry, safe = backend.Entry{}, connect.ErrBadReply
		}
	}()
	ctx, cancel := context.WithDeadline(l.pool.ctx, cmp.Or(q.deadline, time.Now().Add(l.limits.CallTimeout)))
	defer cancel()
	if err := ctx.Err(); err != nil {
		return backend.Entry{}, connect.Safe(err)
	}

	client, err := l.client.Get(ctx)
	switch {
	case err != nil:
	case w == nil:
		entry, err = q.call(ctx, client)
	case w.Recover:
		err = client.(backend.Recoverer).Recover(ctx, q.key.Key) // Only a Recoverer names an owner.
	default:
		entry, err = client.(backend.Store).Write(ctx, q.key.Key, w.Entry, w.Expected)
	}
	if err != nil {
		return backend.Entry{}, connect.Safe(err)
	}
	return entry, nil
}

// heed acts on what an outcome says about the whole backend.
func (l *lane) heed(err *backend.Error, began time.Time) {
	if l.outages++; err == nil || err.Kind != backend.Unavailable {
		l.outages = 0
	}
	switch {
	case err != nil && err.Kind == backend.Throttled:
		delay := max(err.RetryAfter, time.Second)
		if until := time.Now().Add(delay); until.After(l.pausedUntil) {
			l.pausedUntil, l.throttled = until, err
			l.after(delay, l.pump)
		}
	case l.outages >= l.limits.Concurrency:
		// The store is down. Say so now, instead of after a timeout for each poll in the queue.
		for _, s := range l.routine {
			if s.state == queued {
				s.state = idle
				s.readFailures++
				s.answer(backend.Entry{}, err, began)
			}
		}
		l.routine, l.outages = nil, 0
	}
}

func (l *lane) didRead(s *slot, entry backend.Entry, err *backend.Error, began time.Time) {
	if s.readFailures++; !isFailure(err) {
		s.readFailures = 0
	}
	switch {
	case s.write != nil || s.outdated:
		l.enqueue(s, true)
	case isFailure(err) && s.readFailures <= patience(err):
		l.readAgain(s, s.readFailures+1) // Only the read that follows a failed write gets the shortest delay.
	default:
		s.answer(entry, err, began)
	}
}

// didWrite never repeats a write. When in doubt it reads, and the asker decides again.
func (l *lane) didWrite(s *slot, w *authored, entry backend.Entry, err *backend.Error) {
	s.write, s.written = nil, w
	author := cmp.Or(s.askers[w.author], &interest{wake: func() {}})
	if err == nil && !w.Recover {
		author.writeFailures, author.writeErr = 0, nil
		s.answer(entry, nil, time.Now())
	} else {
		if time.Since(author.failedAt) > linger {
			author.writeFailures = 0
		}
		author.writeFailures++
		author.writeErr, author.failedAt = nil, time.Now()
		if err != nil && author.writeFailures > patience(err) {
			// As a failure, whatever its kind: NotFound would have the author write again at once.
			author.writeErr = &backend.Error{Kind: err.Kind, Message: "cannot write: " + err.Message}
			if !isFailure(err) {
				author.writeErr.Kind = backend.Unavailable
			}
			author.wake()
		}
		s.known = false
		l.readAgain(s, author.writeFailures)
	}

	if readers := l.slots[key{Query: backend.Query{Key: s.question.key.Key}}]; readers != nil && readers != s && err == nil {
		readers.outdated = true
		l.enqueue(readers, true)
	}
}

func (l *lane) readAgain(s *slot, failures int) {
	s.state = busy
	l.after(quickRetry.Delay(s.subject(), failures), func() {
		s.state = idle
		l.enqueue(s, true)
	})
}
