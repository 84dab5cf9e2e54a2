package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// action is something that happens to a cluster. n chooses among its variants.
type action struct {
	weight int
	do     func(c *cluster, n int)
}

// These are carried out by run.
const settle, linger, clockBack = "settle", "linger", "clock-back"

// calledFor has, for the actions that not every history draws, the words of which its setting needs one.
var calledFor = map[string][]string{
	"lock": {withLock}, "encode": {withLock}, "overwrite": {withLock}, "renew-pair": {withWriter, withOwner},
	"grace": {withPrevious, withToken, withExpiring}, "throttle": {withToken, withExpiring}, "prolong": {withCert},
	"age": {withCert, withJWT, withExpiring}, "forbid": {withCert, withJWT, withExpiring},
	"lose-upstream": {withInput}, "declare-relay": {withInput}, "replace-secret": {withReader, withPerson}, "stall": {withRollout},
	"policy": {withDelete}, "come-back": {withDelete}, "outlast": {withToken, withExpiring}, "stranger": {withStranger}, "copy-in": {withCopy, withClone},
	"mirror-outage": {withMirror}, "edit-store": {withEditor}, "advise": {withPerson}, "set": {withPerson},
	"delete-namespace": {withBackup}, "delete-copies": {withBackup}, "restore-copies": {withBackup}, "refuse-copies": {withBackup},
}

func pick[T any](n int, from ...T) T { return from[n%len(from)] }

// commit changes the manifest. Only this cluster gets it for now.
func commit(edit func(m *manifest, n int)) func(*cluster, int) {
	return func(c *cluster, n int) {
		c.world.commits = append(c.world.commits, c.world.git)
		edit(&c.world.git, n)
		c.apply()
	}
}

// harm is something that may take a copy of a value away.
func harm(do func(c *cluster, n int)) func(*cluster, int) {
	return func(c *cluster, n int) {
		c.world.model.harmed(c, func() { do(c, n) })
	}
}

func onObject(edit func(*cluster, *v1alpha1.GeneratedSecret, int)) func(*cluster, int) {
	return func(c *cluster, n int) {
		if obj := c.object(); obj != nil {
			edit(c, obj, n)
		}
	}
}

var raise = commit(func(m *manifest, n int) {
	if name := pick(n, slices.Sorted(maps.Keys(m.revisions))...); slices.Contains(generated, name) {
		*m = m.with(name, m.revisions[name]+1)
	}
})

var restore = harm(func(c *cluster, n int) {
	c.restore(n/12, n%4 == 3, pick(n, []kind{secretKind}, []kind{recordKind}, []kind{secretKind, recordKind})...)
})

// restoreStale restores a backup from before a rotation, which single steps seldom line up for.
func restoreStale(c *cluster, n int) {
	c.backUp()
	raise(c, n/12)
	c.world.pass(n, 0)
	restore(c, n%12)
}

// recreate prunes the object and applies it again. Like Flux, it waits for a finalizer.
func recreate(c *cluster, n int) {
	harm(onObject(func(c *cluster, obj *v1alpha1.GeneratedSecret, _ int) {
		if c.prune(obj.Name); !c.isGoing(obj.Name) {
			c.apply()
		}
	}))(c, n)
	if c.isGoing(c.applied.object) {
		c.world.pass(n, 0)
		c.apply()
	}
}

// throttle rotates the credential, and has the issuer put off the revocation of the old one.
func throttle(c *cluster, n int) {
	if w := c.world; w.git.declares(tokenValue) {
		w.throttled = true
		commit(func(m *manifest, _ int) { *m = m.with(tokenValue, m.revisions[tokenValue]+1) })(c, n)
		w.pass(n, 0, grace+time.Second, callTimeout)
	}
}

// outlast lets two minutes pass in steps so short that no call times out.
func outlast(c *cluster, n int) {
	c.world.pass(n, slices.Repeat([]time.Duration{15 * time.Second}, 8)...)
}

var actions = map[string]action{
	"raise":          {8, raise},
	"declare":        {3, commit(func(m *manifest, n int) { m.toggle(pick(n, key, tokenValue, smtp)) })},
	"lengthen":       {1, commit(func(m *manifest, _ int) { m.length++ })},
	"break-template": {1, commit(func(m *manifest, _ int) { m.broken = !m.broken })},
	"invalidate":     {1, commit(func(m *manifest, _ int) { m.invalid = !m.invalid })},
	"lock": {4, commit(func(m *manifest, n int) {
		name := pick(n, m.among(master, master, password, digest, caKey, pairCert)...)
		*m = m.withLock(name, !m.locked[name])
	})},
	"encode":        {4, commit(func(m *manifest, n int) { m.encoding = pick(n, v1alpha1.EncodingBase64, v1alpha1.EncodingHex) })},
	"grace":         {3, commit(func(m *manifest, n int) { m.grace = pick[v1alpha1.GracePeriod](n, "", "0s", "24h", v1alpha1.Forever) })},
	"prolong":       {4, commit(func(m *manifest, _ int) { m.extra += time.Minute })},
	"policy":        {1, commit(func(m *manifest, _ int) { m.deletes = !m.deletes })},
	"declare-relay": {3, commit(func(m *manifest, _ int) { m.toggle(relay) })},
	"suspend":       {1, commit(func(m *manifest, _ int) { m.suspended = !m.suspended })},
	"revert": {2, func(c *cluster, n int) {
		if w := c.world; len(w.commits) > 0 {
			commit(func(m *manifest, n int) { *m = pick(n, w.commits...) })(c, n)
		}
	}},
	"rename-object": {2, commit(func(m *manifest, n int) { m.object = pick(n, "app", "web", "api") })},
	"rename-secret": {2, commit(func(m *manifest, n int) { m.secret = pick(n, "app", "web", "api") })},
	"apply":         {4, func(c *cluster, _ int) { c.apply() }},

	"relabel": {2, onObject(func(c *cluster, obj *v1alpha1.GeneratedSecret, n int) {
		obj.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": fmt.Sprint("apps-", n)}
		must(c.update(obj, ""))
	})},
	"prune":    {2, harm(onObject(func(c *cluster, obj *v1alpha1.GeneratedSecret, _ int) { c.prune(obj.Name) }))},
	"recreate": {2, recreate},
	"come-back": {5, func(c *cluster, n int) {
		c.world.down[pick(n, storeName, issuerName, "")] = true
		recreate(c, n)
	}},
	"lose-status": {1, harm(onObject(func(c *cluster, obj *v1alpha1.GeneratedSecret, _ int) {
		obj.Status = v1alpha1.GeneratedSecretStatus{}
		c.store(obj)
	}))},

	"delete-secret": {3, harm(func(c *cluster, _ int) { c.remove(&corev1.Secret{ObjectMeta: named(c.applied.secret)}) })},
	"delete-record": {3, harm(func(c *cluster, _ int) { c.remove(&corev1.Secret{ObjectMeta: named(c.applied.secret + recordSuffix)}) })},
	"edit-secret": {2, harm(func(c *cluster, n int) {
		if secret := c.secret(c.applied.secret); secret != nil {
			secret.Data[pick(n, slices.Sorted(maps.Keys(secret.Data))...)] = []byte(c.world.invent(typedByHand))
			must(c.update(secret, "kubectl-edit"))
		}
	})},
	"replace-secret": {3, harm(func(c *cluster, _ int) {
		if secret := c.secret(c.applied.secret); secret != nil {
			secret.Labels, secret.Annotations, secret.Data[password] = nil, nil, []byte(c.world.invent(typedByHand))
			c.world.model.unstamped(c)
			must(c.update(secret, "kubectl-replace"))
		}
	})},
	"back-up":       {3, func(c *cluster, _ int) { c.backUp() }},
	"restore":       {4, restore},
	"restore-stale": {2, restoreStale},
	"rebuild": {1, harm(func(c *cluster, n int) {
		c.world.model.writeOff(c)
		if c.build(); n%2 == 0 {
			c.restore(n/12, false, secretKind, recordKind)
		}
	})},
	"advise":           {8, func(c *cluster, n int) { c.followAdvice(n) }},
	"set":              {4, (*cluster).set},
	"delete-namespace": {6, (*cluster).deleteNamespace},
	"restore-copies":   {2, harm((*cluster).restoreCopies)},
	"refuse-copies":    {2, func(c *cluster, _ int) { c.world.down[backupWrites] = !c.world.down[backupWrites] }},
	"delete-copies": {1, harm(func(c *cluster, _ int) {
		for _, held := range c.copies() {
			c.remove(held)
		}
	})},
	"copy-in":  {6, harm((*cluster).copyIn)},
	"stranger": {5, func(c *cluster, n int) { c.hostStranger(n) }},
	"edit-store": {5, func(c *cluster, n int) {
		if w := c.world; w.entries[storeKey].Version != "" {
			w.editStore(pick(n/4, w.git.storeKeys()...), pick(n, w.git.among(password, master, pepper)...))
		}
	}},

	"renew-pair": {10, harm(func(c *cluster, _ int) { c.overwrite(operator, c.world.newPair()) })},
	"overwrite": {3, harm(func(c *cluster, n int) {
		c.overwrite(pick(n, chart, operator), map[string][]byte{master: []byte(c.world.invent("rendered"))})
	})},
	"stall": {3, func(c *cluster, _ int) { c.stall(!c.web.stalled) }},

	"fault": {8, func(c *cluster, n int) {
		c.world.faults = append(make([]fault, n/4%6), pick(n, crashBefore, crashAfter, lostReply, refused))
	}},
	"restart": {1, func(c *cluster, n int) {
		pick(n, c.processes...).crash()
		c.start()
	}},
	"second-leader": {3, func(c *cluster, _ int) {
		if len(c.processes) < 2 {
			c.start()
		}
	}},
	"pause": {2, func(c *cluster, n int) { pick(n, c.processes...).paused = true }},
	"freeze-cache": {4, func(c *cluster, n int) {
		p := pick(n, c.processes...)
		c.mu.Lock()
		defer c.mu.Unlock()
		for i, k := range []kind{secretKind, recordKind, objectKind, credentialKind, namespaceKind} {
			if n>>(i+1)&1 == 1 && p.watches.frozen[k] == nil {
				p.watches.frozen[k] = maps.Clone(c.objects)
			}
		}
	}},
	"catch-up": {2, func(c *cluster, n int) { pick(n, c.processes...).thaw() }},
	"outage": {3, func(c *cluster, n int) {
		service := pick(n, storeName, issuerName)
		c.world.down[service] = !c.world.down[service]
	}},
	"mirror-outage": {3, func(c *cluster, _ int) { c.world.down[mirrorKey] = !c.world.down[mirrorKey] }},
	"forbid":        {1, func(c *cluster, _ int) { c.world.down[secretWrites] = !c.world.down[secretWrites] }},
	"throttle":      {2, throttle},
	"lose-upstream": {4, func(c *cluster, _ int) { c.remove(&corev1.Secret{ObjectMeta: named(upstream)}) }},
	"lose-input":    {1, func(c *cluster, _ int) { delete(c.world.entries, smtp) }},

	"wait": {6, func(c *cluster, n int) {
		c.world.sleep(pick(n, time.Second, 6*time.Second, 25*time.Second, 70*time.Second))
	}},
	"outlast":       {3, outlast},
	"clock-forward": {1, func(c *cluster, _ int) { c.world.sleep(rotateEvery + time.Hour) }},
	"age":           {4, func(c *cluster, n int) { c.world.sleep(pick(n, lifetime-time.Hour, lifetime+time.Hour)) }},
	linger:          {weight: 2},
	clockBack:       {weight: 1},
	settle:          {weight: 2},
}
