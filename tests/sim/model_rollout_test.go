package sim

import (
	"bytes"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Workloads restart exactly when the Secret's data has changed.

// pods is what a cluster's workload runs with.
type pods struct {
	// podsRead is the Secret that they read.
	podsRead string
	// mark was last set on them, for the Secret marked.
	mark, marked string
	// running is the data that they started with, and starting that of those which are coming up.
	running, starting map[string][]byte
	// mayRestart is true if the data has changed since the last restart. It stays so under two leaders, which may each set their mark.
	mayRestart bool
	// unaware is true if nothing that outlasted the record knows whether they were restarted.
	unaware bool
}

func sameData(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// dataPublished is called before the site takes the Secret for its last good one. Pods that are given another Secret start anew.
func (m *model) dataPublished(c *cluster, before, secret *corev1.Secret) {
	s, data := m.sites[c], m.ownData(secret)
	switch {
	case s.good == nil: // If the spec has changed, another leader may have published the earlier data.
		s.mayRestart = s.mayRestart || len(s.commits) > 1
	case s.lostRecord && before != nil && !sameData(before.Data, secret.Data): // Pods may have started with what a backup held.
		s.mayRestart = true
	default:
		s.mayRestart = s.mayRestart || !sameData(s.good, data)
	}
	if !m.world.git.setting.has(withRollout) || s.good == nil || secret.Name != s.podsRead {
		s.podsRead, s.running, s.starting = secret.Name, data, data
	}
}

// dataRecorded notes a change that is on its way to the Secret. If it is taken back, nothing says whether it got there.
// Under a new name, it starts from the record under another, which people may have put back.
func (m *model) dataRecorded(c *cluster, before, after *corev1.Secret) {
	s, is := m.sites[c], m.contentsOf(after)
	from := []client.Object{before}
	if before == nil && s.lostRecord {
		from = c.objects.sorted(recordKind)
	}
	for _, record := range from {
		if was := m.contentsOf(record.(*corev1.Secret)); was.Digest != "" && is.Digest != "" && was.Digest != is.Digest && (before != nil || was.Lineage == is.Lineage) {
			s.mayRestart = true
		}
	}
}

func (m *model) restarted(c *cluster, mark string) {
	s := m.sites[c]
	m.shown("a workload", mark)
	// A rollout that a rename interrupts goes on under the new name, with the same mark.
	if !s.mayRestart && !s.muddled && (mark != s.mark || s.marked == s.podsRead) {
		m.failf("P4", "%s: the workload was restarted, and the data is the same", c.name)
	}
	s.mark, s.marked = mark, s.podsRead
	s.starting, s.mayRestart, s.unaware = s.good, len(c.processes) > 1, false
}

func (m *model) rolledOut(c *cluster) { m.sites[c].running = m.sites[c].starting }

func (m *model) checkRolledOut(c *cluster) {
	if s := m.sites[c]; !sameData(s.running, s.good) && !s.unaware {
		m.failf("P3", "%s is Ready, and its workload was not restarted for the data", c.name)
	}
}
