package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// tick is how long a command takes, so that no two happen at the same time.
	tick = time.Second

	defaultGrace = time.Hour
	issueTimeout = 2 * time.Minute
	retryAfter   = 10 * time.Minute
	giveUpAfter  = 15 * time.Minute

	// mostRounds is far more than any case needs to come to rest.
	mostRounds = 40
)

// world is all that exists in one case.
type world struct {
	t        *testing.T
	position string
	now      time.Time
	random   *rand.ChaCha8
	// serial makes versions, UIDs and nonces.
	serial int

	*cluster
	namespace string
	clusters  map[string]*cluster
	backup    saved

	stores, snapshot map[string]entry
	// working has the IDs of the credentials that the issuer accepts.
	working map[string]bool
	// failing says, by name, what is wrong with a backend or the policy.
	failing map[string]string

	names names
	lines []string
	// reported has the objects whose status the present command has printed.
	reported map[string]bool
	// busy is true if the present round has changed anything, and wakeAt is the soonest time that it asked for.
	busy   bool
	wakeAt time.Time
}

func newWorld(t *testing.T) *world {
	here := newCluster("home")
	return &world{
		t: t, now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), random: rand.NewChaCha8([32]byte{}),
		cluster: here, namespace: "shop", clusters: map[string]*cluster{here.clusterName: here},
		stores: map[string]entry{}, working: map[string]bool{}, failing: map[string]string{}, names: newNames(),
	}
}

func (w *world) must(err error) { require.NoError(w.t, err, w.position) }

func (w *world) next() string {
	w.serial++
	return fmt.Sprint(w.serial)
}

func (w *world) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.namespace, Name: name}
}

func (w *world) home(namespace string) string { return w.clusterName + "/" + namespace }

// say adds a line to the output.
func (w *world) say(format string, args ...any) {
	w.lines = append(w.lines, w.names.inText(fmt.Sprintf(format, args...)))
}

// settle runs both reconcilers in the present cluster until a round changes nothing.
func (w *world) settle() {
	for range mostRounds {
		if w.round(); !w.busy {
			return
		}
	}
	w.t.Fatalf("%s: Holdfast does not come to rest:\n%s", w.position, strings.Join(w.lines, "\n"))
}

func (w *world) round() {
	w.busy, w.wakeAt = false, time.Time{}
	for _, key := range sorted(w.objects) {
		if w.reconcile(key); w.process.dead {
			return
		}
	}
	for _, key := range w.credentialKeys() {
		if w.tend(key); w.process.dead {
			return
		}
	}
}

func (w *world) wake(at time.Time) {
	if at.After(w.now) && (w.wakeAt.IsZero() || at.Before(w.wakeAt)) {
		w.wakeAt = at
	}
}

func (w *world) given(c command) {
	if c.Input == "" {
		return
	}
	w.apply(c)
	w.settle()
	w.lines = nil
	w.showSecrets()
	for _, line := range w.describeStatus(w.object(c)) {
		w.say("%s", line)
	}
}

func (w *world) reconcileNow(c command) {
	switch {
	case c.HasArg("once"):
		w.round()
	case c.HasArg("crash"):
		w.process.doomed = true
		for i := 0; !w.process.dead; i++ {
			require.Less(w.t, i, mostRounds, "%s: no record is written", c.Pos)
			w.round()
		}
		w.say("the controller dies")
		w.restart(c)
	}
}

func (w *world) restart(command) { w.process = newProcess(w.next()) }

// wait moves the clock from one wish to be woken to the next. What Holdfast does without having asked shows as late.
func (w *world) wait(c command) {
	text, unit := c.word(0), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days+"h", 24
	}
	length, err := time.ParseDuration(text)
	w.must(err)
	start, end := w.now, w.now.Add(length*unit)
	if !c.HasArg("unseen") {
		w.settle()
		for !w.wakeAt.IsZero() && !w.wakeAt.After(end) {
			w.settleAt(w.wakeAt, "after "+describeDuration(w.wakeAt.Sub(start))+":")
		}
		w.settleAt(end, "late, with no wish to be woken:")
	}
	w.now = end
}

func (w *world) settleAt(at time.Time, heading string) {
	w.now, w.lines = at, append(w.lines, heading)
	before := len(w.lines)
	if w.settle(); len(w.lines) == before {
		w.lines = w.lines[:before-1]
	}
}

func (w *world) switchTo(c command) {
	name := c.arg("cluster", w.clusterName)
	if w.clusters[name] == nil {
		w.clusters[name] = newCluster(name)
	}
	w.cluster, w.namespace = w.clusters[name], c.arg("namespace", w.namespace)
}
