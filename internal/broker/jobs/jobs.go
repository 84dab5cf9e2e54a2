// Package jobs runs the planner's jobs, and remembers their outcomes from one
// pass to the next. Slow ones run away from the reconcilers' workers.
package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/internal/core/ask"
)

// shelfLife is how long an object that fails to publish its outcomes may reuse them. Some are dated.
const shelfLife = time.Minute

// Runner is safe for concurrent use.
type Runner struct {
	mu      sync.Mutex
	queued  sync.Cond
	objects map[types.NamespacedName]*Object
	line    line
}

// Object is one object's jobs, from the first pass that asks for any until one that asks for none.
type Object struct {
	runner *Runner
	key    types.NamespacedName
	uid    types.UID
	wake   func()

	queue    map[string]ask.Job
	outcomes map[string]ask.Outcome
	// settledAt is when a pass first had all the outcomes that it needed.
	settledAt time.Time
}

// New returns a Runner with so many workers for slow jobs. They end with ctx.
func New(ctx context.Context, workers int) *Runner {
	r := &Runner{objects: map[types.NamespacedName]*Object{}}
	r.queued.L = &r.mu
	context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.queued.Broadcast()
	})
	for range workers {
		go r.work(ctx)
	}
	return r
}

// For returns an object's jobs. wake is called when the last slow one ends, and must not block.
func (r *Runner) For(key types.NamespacedName, uid types.UID, wake func()) *Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.objects[key]; o != nil && o.uid == uid && (o.settledAt.IsZero() || time.Since(o.settledAt) < shelfLife) {
		return o
	}
	r.forget(key)
	r.objects[key] = &Object{runner: r, key: key, uid: uid, wake: wake, queue: map[string]ask.Job{}, outcomes: map[string]ask.Outcome{}}
	return r.objects[key]
}

// Forget drops an object's jobs and their outcomes.
func (r *Runner) Forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(key)
}

func (r *Runner) forget(key types.NamespacedName) {
	if o := r.objects[key]; o != nil {
		clear(o.queue)
		clear(o.outcomes)
		delete(r.objects, key)
	}
}

// Ask returns a job's outcome. It runs a quick job at once, and queues a slow one.
func (o *Object) Ask(id string, job ask.Job) ask.Outcome {
	r := o.runner
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome, known := o.outcomes[id]
	switch {
	case known:
	case job.Slow:
		o.queue[id], o.settledAt, outcome.Pending = job, time.Time{}, true
		r.line.join(o)
		r.queued.Signal()
	default:
		outcome = r.unlocked(job)
	}
	o.outcomes[id] = outcome
	return outcome
}

// Keep ends a pass that asked for the given jobs. All others are dropped, unless
// the pass had to wait before it came to ask for any.
func (o *Object) Keep(asked map[string]ask.Outcome, waited bool) {
	o.runner.mu.Lock()
	defer o.runner.mu.Unlock()
	unwanted := func(id string) bool {
		_, wanted := asked[id]
		return !wanted && (len(asked) > 0 || !waited)
	}
	maps.DeleteFunc(o.outcomes, func(id string, _ ask.Outcome) bool { return unwanted(id) })
	maps.DeleteFunc(o.queue, func(id string, _ ask.Job) bool { return unwanted(id) })
	if len(o.outcomes) == 0 {
		o.runner.forget(o.key)
	} else if !waited && o.settledAt.IsZero() {
		o.settledAt = time.Now()
	}
}

func (r *Runner) unlocked(job ask.Job) (outcome ask.Outcome) {
	r.mu.Unlock()
	defer r.mu.Lock()
	defer func() {
		// Jobs parse what tenants supply. A panic's text may quote that.
		if recover() != nil {
			outcome = ask.Outcome{Err: errors.New("a library failed on this input")}
		}
	}()
	return job.Run(rand.Reader)
}

func (r *Runner) work(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ctx.Err() == nil {
		if o := r.line.next(); o != nil {
			r.serve(o)
		} else {
			r.queued.Wait()
		}
	}
}

// serve runs one of an object's jobs, if it still has any.
func (r *Runner) serve(o *Object) {
	for id, job := range o.queue {
		if delete(o.queue, id); len(o.queue) > 0 {
			r.line.join(o)
		}
		// An outcome that is already there may have been used, so it stands.
		if outcome := r.unlocked(job); o.outcomes[id].Pending {
			o.outcomes[id] = outcome
		}
		break
	}
	if len(o.queue) == 0 {
		o.wake()
	}
}
