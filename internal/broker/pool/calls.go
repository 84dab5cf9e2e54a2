package pool

import (
	"context"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
)

// Question is something to ask a backend that is safe to ask again: a store's
// entry, or the result of a Call.
type Question struct {
	kind string // For metrics.
	key  key
	call func(context.Context, backend.Client) (backend.Entry, error)
	// deadline, if set, takes the place of the backend's CallTimeout.
	deadline time.Time
}

type key struct {
	backend.Query
	call string
}

// Read is the question of what a store holds.
func Read(query backend.Query) Question {
	return Question{kind: "read", key: key{Query: query}, call: func(ctx context.Context, c backend.Client) (backend.Entry, error) {
		return c.(backend.Store).Read(ctx, query)
	}}
}

// Call is any other question. Calls with one id must be alike. The bytes come back as Entry.Value.
func Call(kind, id string, call func(context.Context, backend.Client) ([]byte, error)) Question {
	return Question{kind: kind, key: key{call: id}, call: func(ctx context.Context, c backend.Client) (backend.Entry, error) {
		value, err := call(ctx, c)
		return backend.Entry{Value: value}, err
	}}
}

// Check is the question of whether a backend works.
var Check = Call("check", "check", func(ctx context.Context, c backend.Client) ([]byte, error) { return nil, c.Check(ctx) })

// Queue takes the calls for one backend's client. It goes on working after the backend,
// or its credential, has been deleted from the cluster.
type Queue struct{ lane *lane }

// Queue returns that of a backend's present client.
func (p *Pool) Queue(b Backend) Queue {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Queue{p.lane(b)}
}

// Once makes a call a single time, ahead of routine polls, and hands its outcome to done.
func (q Queue) Once(kind string, call func(context.Context, backend.Client) error, done func(*backend.Error)) {
	q.OnceBy(kind, time.Time{}, call, done)
}

// OnceBy is Once for a call with a deadline of its own, which may be sooner or later than the usual one.
// If the deadline passes while the call is queued, it is not made.
func (q Queue) OnceBy(kind string, deadline time.Time, call func(context.Context, backend.Client) error, done func(*backend.Error)) {
	question := Call(kind, "", func(ctx context.Context, c backend.Client) ([]byte, error) { return nil, call(ctx, c) })
	question.deadline = deadline
	q.lane.pool.mu.Lock()
	defer q.lane.pool.mu.Unlock()
	q.lane.enqueue(&slot{done: done, question: question}, true)
}
