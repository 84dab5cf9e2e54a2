package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// world is one history's clusters and services, and the scheduler that lets one thing happen at a time.
type world struct {
	services
	clusters []*cluster
	git      manifest
	commits  []manifest // The earlier ones.
	model    *model

	// faults befall the next writes, in order.
	faults []fault
	// setBack is how far the clusters' clocks are behind the store's.
	setBack time.Duration
	// latest is what they showed before they were last set back.
	latest                    time.Time
	writes, started, invented int
	trace                     *[]string // Nil unless a failure is being explained.

	mu      sync.Mutex
	waiting []turn
}

// turn is a request that waits to be made, or a pass to be begun.
type turn struct {
	by   *process
	what string
	take func()
}

func (w *world) tracef(format string, args ...any) {
	if w.trace != nil {
		*w.trace = append(*w.trace, time.Now().Format("  15:04:05 ")+fmt.Sprintf(format, args...))
	}
}

// await blocks until it is a request's turn, the request times out, or its process dies.
func (w *world) await(ctx context.Context, p *process, what string) error {
	if err := cmp.Or(p.ctx.Err(), ctx.Err()); err != nil {
		return err
	}
	ready := make(chan struct{})
	w.mu.Lock()
	w.waiting = append(w.waiting, turn{p, what, func() { close(ready) }})
	w.mu.Unlock()
	select {
	case <-ready:
	case <-ctx.Done(): // Its turn will be wasted.
	}
	return ctx.Err()
}

// next lets one thing happen, if anything can.
func (w *world) next(random *rand.Rand) bool {
	if synctest.Wait(); !w.giveTurn(random) {
		return false
	}
	time.Sleep(time.Microsecond) // With a clock that stands still, a loop that writes the time would come to rest.
	synctest.Wait()
	w.model.checkAccounted()
	return true
}

func (w *world) giveTurn(random *rand.Rand) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(t turn) bool { return t.by.ctx.Err() != nil })
	var turns []turn
	for i, t := range w.waiting {
		turns = append(turns, turn{t.by, t.what, func() { w.waiting = slices.Delete(w.waiting, i, i+1); t.take() }})
	}
	for _, c := range w.clusters {
		for _, p := range c.processes {
			for r, at := range p.due {
				if !p.running[r] && !at.After(time.Now()) {
					turns = append(turns, turn{p, turnName(r), func() {
						delete(p.due, r)
						if isObjects(r) && !slices.ContainsFunc(slices.Collect(maps.Keys(p.running)), isObjects) { // One under a former name may still be under way.
							p.overtaken, p.began = false, time.Now()
						}
						p.running[r] = true
						go p.reconcile(r)
					}})
				}
			}
		}
	}
	if turns = slices.DeleteFunc(turns, func(t turn) bool { return t.by.paused }); len(turns) == 0 {
		return false
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.by.name, b.by.name), cmp.Compare(a.what, b.what)) })
	turns[random.IntN(len(turns))].take()
	return true
}

// isObjects reports whether a pass is for the object, under any of its names.
func isObjects(r ref) bool { return r.kind == objectKind && r.name != reader }

// turnName tells the passes of two reconcilers for one name apart.
func turnName(r ref) string {
	if r.kind == backupKind {
		return "~" + r.name
	}
	return r.name
}

// work takes up to so many turns, and reports whether it ran out of them.
func (w *world) work(random *rand.Rand, turns int) bool {
	for range turns {
		if w.model.failed() || !w.next(random) {
			return false
		}
	}
	return true
}

// pass lets the controllers work after each of some pauses.
func (w *world) pass(seed int, pauses ...time.Duration) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for _, pause := range pauses {
		w.sleep(pause)
		w.work(random, 200)
	}
}

// calm ends the controllers' own troubles.
func (w *world) calm() {
	w.faults = nil
	for _, c := range w.clusters {
		for _, p := range c.processes {
			p.thaw()
		}
	}
}

const longestRetry = 5 * time.Minute

// linger leaves all else that is wrong as it is, and gives the controllers time for what they must do even so.
func (w *world) linger(random *rand.Rand) {
	w.calm()
	var unmet *violation
	for _, pause := range []time.Duration{0, pollInterval, pollInterval, longestRetry, pollInterval, longestRetry, pollInterval} {
		w.sleep(pause)
		for range 3 {
			w.work(random, 400)
			w.sleep(time.Second)
		}
		if unmet = w.model.unmetInTrouble(); unmet == nil {
			return
		}
	}
	w.model.fail(unmet)
}

// settle ends all trouble, has every cluster apply a sound commit, and runs until a minute has passed with no write.
func (w *world) settle(random *rand.Rand) {
	w.down, w.throttled = map[string]bool{}, false
	w.git.broken, w.git.invalid, w.git.suspended = false, false, false
	w.provide()
	w.calm()
	holders := map[*cluster]string{}
	for _, c := range w.clusters {
		c.stall(false)
		c.reclaim()
		for round := 0; c.isGoing(w.git.object) && round < 5; round++ {
			w.sleep(time.Duration(round) * 5 * time.Second)
			w.drain(random)
		}
		if c.apply(); c.isGoing(w.git.object) {
			w.model.failf("P4", "%s: a deleted object does not go", c.name)
		}
		holders[c] = w.model.sites[c].holder
		defer c.withdrawOrder()
	}
	// Deadlines are stored as times, so they come that much later.
	if behind := time.Until(w.latest); behind > 0 {
		w.sleep(behind)
	}
	const rounds = 20
	for pause, round := pollInterval+time.Second, 0; round < rounds; round++ {
		w.drain(random)
		for _, c := range w.clusters {
			if slices.ContainsFunc(c.copies(), c.lacksSponsor) { // A paused leader has written one more.
				c.reclaim()
			}
			if s := w.model.sites[c]; s.holder != holders[c] && s.holder != w.git.object { // It has published for the former object, which renamedFrom must now name.
				holders[c] = s.holder
				c.apply()
			}
		}
		before := w.writes
		w.sleep(pause)
		switch w.drain(random); {
		case w.model.failed():
			return
		case w.writes != before:
			pause = pollInterval + time.Second
		case pause < longestRetry && w.model.restless():
			pause = longestRetry
		default:
			return
		}
	}
	w.model.failf("P4", "the controllers go on writing")
}

// drain runs until nothing is left to do within a second.
func (w *world) drain(random *rand.Rand) {
	const turns = 2000
	for range 100 {
		if w.work(random, turns) {
			break
		}
		if w.sleep(time.Second); !w.work(random, 1) {
			return
		}
	}
	w.model.failf("P4", "the controllers do not come to rest")
}

func (w *world) sleep(d time.Duration) {
	time.Sleep(d)
	if synctest.Wait(); d > time.Hour {
		w.model.aged()
	}
}

func (w *world) stop() {
	for _, c := range w.clusters {
		c.stop()
	}
	w.waiting = nil
}
