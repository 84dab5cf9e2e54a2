package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// A template shows a previous value until its grace period ends.

// appliedAt is a commit that a cluster has had since the last calm.
type appliedAt struct {
	manifest
	at time.Time
}

func (s *site) ever(is func(manifest) bool) bool {
	return slices.ContainsFunc(s.commits, func(commit appliedAt) bool { return is(commit.manifest) })
}

func (m manifest) gracePeriod() time.Duration {
	switch m.grace {
	case "":
		return grace
	case v1alpha1.Forever:
		return 100 * 365 * 24 * time.Hour
	}
	period, err := time.ParseDuration(string(m.grace))
	must(err)
	return period
}

// replaced notes that a value is about to give way. Bytes that were gone cannot be shown.
// Those that someone chose against need not be, nor those of which nothing shows that they were in use.
func (m *model) replaced(c *cluster, name string) {
	s := m.sites[c]
	v := s.values[name]
	atHand := slices.Contains(m.allBytes(c), v.data) || m.storeHas(storeKey, v.data)
	if v.previous = v.data; v.gone || v.doubtful || len(v.chosen) > 0 || s.muddled || s.lostRecord && (!atHand || s.editHidden && name == caKey) {
		v.previous = ""
	}
}

// owesPrevious reports whether a value's previous one is in its grace period under every commit that a controller may be acting on.
func (m *model) owesPrevious(c *cluster, name string) bool {
	s := m.sites[c]
	v := s.values[name]
	if s.ever(func(commit manifest) bool {
		return time.Since(s.replacedAt[v.previous])+m.world.setBack+time.Second >= commit.gracePeriod()
	}) {
		v.previous = ""
	}
	return v.previous != "" && v.data != "" && m.world.git.setting.has(withPrevious)
}

func (m *model) checkPrevious(c *cluster, secret *corev1.Secret) {
	values := m.sites[c].values
	if m.owesPrevious(c, password) && string(secret.Data[wasKey]) != "was="+values[password].previous {
		m.failf("P2", "%s: the previous password left in its grace period", c.name)
	}
	if m.owesPrevious(c, caKey) && !m.belongs(caCert, string(secret.Data[rootsKey]), values[caKey].previous) {
		m.failf("P2", "%s: the previous root left in its grace period", c.name)
	}
}

// mayLackPrevious reports whether a template may need a previous value that went with a record.
func (m *model) mayLackPrevious(c *cluster) bool {
	return m.world.git.setting.has(withPrevious) && m.sites[c].lostLedger && c.applied.gracePeriod() > 0
}
