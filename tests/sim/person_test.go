package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A person who reads why the object is not Ready, and does what the message says.

var (
	takeAdvice     = regexp.MustCompile(`--take ([a-z|]+)`)
	valueAdvice    = regexp.MustCompile("`holdfast resolve [^`]*--value ([^ `]+)")
	deleteAdvice   = regexp.MustCompile(`delete (the Secret|the record|whichever|the obsolete|it to have)`)
	revisionAdvice = regexp.MustCompile(`raise rotation.revision above (\d+)`)
	renameAdvice   = regexp.MustCompile(`set spec.renamedFrom to "(\w+)"`)
	quotedName     = regexp.MustCompile(`"([\w.]+)"`)
)

// advice returns the ways out that the message offers, and that need nothing but Git and the cluster.
func (c *cluster) advice() (ways []func()) {
	obj := c.object()
	if obj == nil || isReady(obj) || obj.Status.ObservedGeneration != obj.Generation {
		return nil
	}
	message := conditions.GetMessage(obj, "Ready")
	name := c.firstValueIn(message)
	inGit := func(edit func(m *manifest)) {
		ways = append(ways, func() { commit(func(m *manifest, _ int) { edit(m) })(c, 0) })
	}
	for _, match := range takeAdvice.FindAllStringSubmatch(message, -1) {
		for side := range strings.SplitSeq(match[1], "|") {
			ways = append(ways, func() { c.resolve(side, submatch(valueAdvice, message)) })
		}
	}
	if what := submatch(deleteAdvice, message); what != "" {
		ways = append(ways, func() { c.deleteAsAdvised(what, message) })
	}
	if above, err := strconv.ParseInt(submatch(revisionAdvice, message), 10, 64); err == nil && name != "" {
		inGit(func(m *manifest) { *m = m.with(name, max(above, m.revisions[name])+1).withLock(name, false) })
	} else if strings.Contains(message, "unset rotation.locked") {
		inGit(func(m *manifest) { m.locked = map[string]bool{} })
	}
	if strings.Contains(message, "gracePeriod to 0s") {
		inGit(func(m *manifest) { m.grace = "0s" })
	}
	if from := submatch(renameAdvice, message); from != "" {
		ways = append(ways, func() {
			obj.Spec.RenamedFrom = from
			must(c.update(obj, ""))
		})
	}
	return ways
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (c *cluster) firstValueIn(message string) string {
	for _, match := range quotedName.FindAllStringSubmatch(message, -1) {
		if c.world.git.declares(match[1]) {
			return match[1]
		}
	}
	return ""
}

func (c *cluster) followAdvice(n int) bool {
	ways := c.advice()
	if len(ways) > 0 {
		c.world.tracef("-- in %s, someone takes way %d of %d", c.name, n%len(ways)+1, len(ways))
		pick(n, ways...)()
	}
	return len(ways) > 0
}

// resolve gives the order that `holdfast resolve` does. With no value, it is for all.
func (c *cluster) resolve(side, value string) {
	version := func(name string) string { return cmp.Or(c.peek(name), &corev1.Secret{}).ResourceVersion }
	obj := c.object()
	order := fmt.Sprintf("take %s %s at %s/%s of %s generation %d", side, cmp.Or(value, "*"), version(c.applied.secret), version(c.applied.secret+recordSuffix), obj.UID, obj.Generation)
	c.world.tracef("-- %s", order)
	c.world.model.resolving(c, side, value)
	obj.Annotations = map[string]string{v1alpha1.OrderAnnotation: order}
	must(c.update(obj, ""))
}

// set does what `holdfast set` does, for an object that has a record.
func (c *cluster) set(n int) {
	obj, stored := c.object(), c.secret(c.applied.secret+recordSuffix)
	if obj == nil || stored == nil {
		return
	}
	r, err := record.Decode(stored)
	must(err)
	name, data := pick(n, c.applied.among(password, pepper, master)...), c.world.invent("entered")
	r.SetAside = append(r.SetAside, record.Aside{Key: name, Data: []byte(data), From: record.CommandSide, At: time.Now().UTC()})
	stored.Data[recordKey] = r.Encode()
	c.world.model.entered(name, data)
	c.world.model.byPeople(func() { must(c.update(stored, "")) })
	obj.Annotations = map[string]string{v1alpha1.OrderAnnotation: fmt.Sprintf("set %s version %d of %s generation %d", name, r.Values[name].Version, obj.UID, obj.Generation)}
	must(c.update(obj, ""))
}

// withdrawOrder is the command's last act.
func (c *cluster) withdrawOrder() {
	if obj := c.object(); obj != nil && obj.Annotations != nil {
		obj.Annotations = nil
		must(c.update(obj, ""))
	}
}

// deleteAsAdvised follows advice that no message should give.
func (c *cluster) deleteAsAdvised(what, message string) {
	secret, record := c.applied.secret, c.applied.secret+recordSuffix
	names := []string{secret, record}
	if what == "the record" || what == "it to have" {
		names = []string{record}
	}
	c.world.model.harmed(c, func() {
		for _, name := range names {
			before := c.peek(name)
			c.remove(&corev1.Secret{ObjectMeta: named(name)})
			c.world.model.deletedAsAdvised(c, before, message)
		}
	})
}

// seeThrough follows advice, once the trouble is over, until there is none. An order must end the conflict that it is for.
func (w *world) seeThrough(random *rand.Rand) {
	for _, c := range w.clusters {
		for round := 0; round < 4 && !w.model.failed(); round++ {
			message, writes := conditions.GetMessage(c.object(), "Ready"), w.writes
			if !c.followAdvice(writes) {
				break
			}
			ordered := c.object().Annotations != nil
			w.model.sites[c].messages = nil
			w.drain(random) // The command waits, and the next apply could void its order.
			if w.settle(random); ordered && !slices.ContainsFunc(w.model.sites[c].messages, func(said string) bool { return said != message }) {
				w.model.failf("P2", "%s: holdfast resolve did not end the conflict: %s", c.name, message)
			}
			w.model.checkSettled()
		}
	}
}
