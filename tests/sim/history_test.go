package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
)

// history is a setting and what happens in it. Its text form is "setting; action n turns; ...".
type history struct {
	setting setting
	steps   []step
}

// step is an action, and the number of turns that the controllers get before the next.
type step struct {
	action   string
	n, turns int
}

// bag returns the name of each action that a setting allows, as often as its weight.
func bag(s setting) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		if s.allows(name) {
			names = append(names, slices.Repeat([]string{name}, actions[name].weight)...)
		}
	}
	return names
}

func generate(seed uint64) history {
	random := rand.New(rand.NewPCG(seed, 0))
	h := history{setting: drawSetting(random)}
	names := bag(h.setting)
	for i := range *shortest + random.IntN(16) {
		s := step{pick(random.Int(), names...), random.IntN(192), pick(random.Int(), 0, random.IntN(8), random.IntN(30), 200)}
		if i == 0 {
			s.action = pick(random.Int(), "apply", "apply", "fault", "second-leader")
		}
		h.steps = append(h.steps, s)
	}
	if random.IntN(2) == 0 {
		h.steps = append(h.steps, step{action: linger})
	}
	return h
}

func (h history) String() string {
	text := h.setting.String()
	for _, s := range h.steps {
		text += fmt.Sprintf("; %s %d %d", s.action, s.n, s.turns)
	}
	return text
}

func parse(text string) history {
	parts := strings.Split(text, ";")
	h := history{setting: strings.Split(parts[0], "+"), steps: make([]step, len(parts)-1)}
	for i := range h.steps {
		_, err := fmt.Sscan(parts[i+1], &h.steps[i].action, &h.steps[i].n, &h.steps[i].turns)
		must(err)
	}
	return h
}

func newWorld(s setting) *world {
	w := &world{services: services{down: map[string]bool{}, entries: map[string]backend.Entry{}, tokens: map[string]token{}}, git: firstManifest(s)}
	w.clusters = []*cluster{{name: "east", namespace: namespace, world: w}}
	if s.has(twoClusters) {
		w.clusters = append(w.clusters, &cluster{name: "west", namespace: namespace, world: w})
	}
	w.model = newModel(w)
	return w
}

// firstClock leaves room to set the clock back.
const firstClock = 30 * 24 * time.Hour

// run plays a history, and returns the first promise that it breaks.
func (h history) run(t *testing.T, trace *[]string) *violation {
	abroad.once.Do(func() { runAbroad(t) })
	cryptotest.SetGlobalRandom(t, 1)
	w, steps := newWorld(h.setting), h.steps
	w.trace = trace
	// A bubble's clock starts at a fixed time and cannot go back. So setting it back takes a new bubble, and restarts the controllers.
	for clock, done := firstClock, false; !done; {
		synctest.Test(t, func(*testing.T) {
			began := time.Now()
			time.Sleep(clock)
			defer w.stop()
			w.boot()
			for len(steps) > 0 && !w.model.failed() {
				s := steps[0]
				if steps = steps[1:]; s.action == clockBack {
					back := pick(s.n, 10*time.Second, 10*time.Minute, rotateEvery+time.Hour)
					clock, w.setBack = time.Since(began)-back, w.setBack+back
					if time.Now().After(w.latest) {
						w.latest = time.Now()
					}
					w.tracef("== the clock goes back by %s", back)
					return
				}
				w.take(s)
			}
			w.finish()
			done = true
		})
	}
	return w.model.violation
}

func (w *world) boot() {
	if w.clusters[0].objects != nil {
		for _, c := range w.clusters {
			c.start()
		}
		return
	}
	if w.git.setting.has(withOccupied) {
		w.editStore(storeKey, password)
	}
	for _, c := range w.clusters {
		c.build()
		c.furnish()
	}
	w.provide()
	for _, c := range w.clusters {
		if c.apply(); w.git.setting.has(withPruned, withMissed) {
			c.pruneFirstSecret()
		}
	}
	// Nothing is promised of a Secret that the controller has yet to see.
	if w.git.setting.has(firstSecrets...) {
		w.drain(rand.New(rand.NewPCG(0, 0)))
	}
}

func (w *world) take(s step) {
	c, random := pick(s.n/96, w.clusters...), rand.New(rand.NewPCG(uint64(s.n), uint64(s.turns)))
	w.tracef("== %s %d in %s", s.action, s.n, c.name)
	switch s.action {
	case settle:
		w.settle(random)
		w.model.checkSettled()
	case linger:
		w.linger(random)
	default:
		actions[s.action].do(c, s.n)
		w.work(random, s.turns)
	}
}

// finish lets every grace period and retry end, and then sees that a restart and a relabelling write nothing.
func (w *world) finish() {
	random := rand.New(rand.NewPCG(0, 0))
	w.tracef("== the end")
	if w.settle(random); w.git.setting.has(withPerson) {
		w.model.checkSettled()
		w.seeThrough(random)
	}
	if w.git.grace != "" {
		w.model.checkSettled()
		w.git.grace = ""
		w.settle(random)
	}
	if w.model.failed() {
		return
	}
	w.model.checkTidy()
	w.model.checkSettled()

	for _, c := range w.clusters {
		actions["relabel"].do(c, 0)
		actions["restart"].do(c, 0)
	}
	before := w.writes
	if w.drain(random); w.writes != before {
		w.model.failf("P4", "a restart and a relabelling caused writes")
	}
}

func (h history) isDrawable() bool {
	return !slices.ContainsFunc(h.steps, func(s step) bool { return !h.setting.allows(s.action) })
}

// shrink drops steps, and simplifies the rest, for as long as the same rule is broken.
func (h history) shrink(t *testing.T, rule string) history {
	try := func(candidate history) bool {
		if v := candidate.run(t, nil); v == nil || v.rule != rule {
			return false
		}
		h = candidate
		return true
	}
	for progress := true; progress; {
		progress = false
		for i := len(h.steps) - 1; i >= 0; i-- {
			progress = try(history{h.setting, slices.Delete(slices.Clone(h.steps), i, i+1)}) || progress
		}
		for i := len(h.setting) - 1; i > 0; i-- {
			simpler := history{slices.Delete(slices.Clone(h.setting), i, i+1), h.steps}
			progress = simpler.isDrawable() && try(simpler) || progress
		}
		if simpler := (history{append(setting{plain}, h.setting[1:]...), h.steps}); h.setting[0] == withStore && !h.setting.has(needStore...) {
			progress = try(simpler) || progress
		}
		for i, s := range h.steps {
			if simpler := slices.Clone(h.steps); s.turns != 0 && s.turns != 200 {
				simpler[i].turns = 200
				progress = try(history{h.setting, simpler}) || progress
			}
		}
	}
	return h
}
