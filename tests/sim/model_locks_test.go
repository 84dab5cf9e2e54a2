package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A locked value's bytes do not change, and a program that writes a key is followed or reported, never fought.

// locking notes a commit's locks. A pass may be under way when one is set, so it binds only from the next calm.
func (m *model) locking(c *cluster, commit manifest) {
	for name, v := range m.sites[c].values {
		v.sealed, v.wasLocked = v.sealed && commit.locked[name], v.wasLocked || commit.locked[name]
	}
}

// binds reports whether a value must stay as it is. Bytes that are gone cannot be told from others.
func (m *model) binds(c *cluster, name, text string) bool {
	v := m.sites[c].values[name]
	return v.sealed && v.data != "" && !v.gone && !m.sites[c].mayBeUnseen(name) && !v.chosen[material(text)]
}

func (m *model) checkLocked(c *cluster, name, text string) {
	switch v := m.sites[c].values[name]; {
	case text == v.text || !m.binds(c, name, text):
	case material(text) == v.data:
		m.failf("P1", "%s: %s is locked, and was spelled anew", c.name, name)
	default:
		m.failf("P1", "%s: %s is locked, and got other bytes", c.name, name)
	}
}

// checkRecordKeepsLocked matters while the Secret has a program's bytes: the record is then where the value is.
func (m *model) checkRecordKeepsLocked(c *cluster, before, after *corev1.Secret) {
	s := m.sites[c]
	for _, name := range followed {
		was, now := m.contentsOf(before).Values[name].Data, m.contentsOf(after).Values[name].Data
		if v := s.values[name]; after.Name == s.home+recordSuffix && material(was) == v.data && material(now) != v.data && m.binds(c, name, string(now)) {
			m.failf("P1", "%s: %s is locked, and the record gave it up", c.name, name)
		}
	}
}

// programWrote notes a program's write. One of a generated key may be undone, unless it is Flux's.
func (m *model) programWrote(c *cluster, name, data, manager string) {
	v := m.sites[c].values[name]
	m.note(data)
	m.storeDisputed = m.storeDisputed || len(m.sites) > 1 // The other cluster may change the same value.
	v.published[data], v.offered, v.writer, v.binding = true, data, manager, manager == chart || slices.Contains(existing, name)
	// With the clock set back, it looks like a write that a backup brought along.
	v.binding = v.binding && !time.Now().Before(c.peek(c.applied.secret).CreationTimestamp.Time)
}

// followed dates a program's bytes from when they first reach the Secret's stamp or a store, also for the other cluster.
func (m *model) followed(v *value, data string) {
	if data == v.offered && !m.redated[data] {
		m.born[data], m.redated[data] = len(m.born), true
	}
}

// checkPrograms sees that a program's write is not undone, and that keys which it wrote together stay together.
func (m *model) checkPrograms(c *cluster, before, after *corev1.Secret) {
	s := m.sites[c]
	for _, name := range followed {
		v, text := s.values[name], textIn(after, name)
		pending := v.binding && v.offered != "" && v.offered != v.text && textIn(before, name) == v.offered
		if pending && text == v.text && !v.chosen[material(text)] && (v.sealed || !v.wasLocked) {
			m.failf("P4", "%s: a program's write of %s was undone", c.name, name)
		}
		if text != v.offered {
			v.offered = ""
		}
	}
	cert, key := textIn(after, pairCert), textIn(after, pairKey)
	if cert == "" || cert[len(pairCert):] == key[len(pairKey):] || s.muddled || s.values[pairCert].chosen[cert] || s.values[pairKey].chosen[key] {
		return
	}
	// People may have typed over one half before the controller saw it.
	if m.born[cert] > m.born[key] && m.isAnywhere(pairKey+cert[len(pairCert):]) || m.born[key] > m.born[cert] && m.isAnywhere(pairCert+key[len(pairKey):]) {
		m.failf("P2", "%s: the halves of two pairs were published together", c.name)
	}
}

// isRewritten reports whether a program's bytes are in a value's place, or on their way there. A backup can bring them back.
func (m *model) isRewritten(c *cluster, name string) bool {
	v, text := m.sites[c].values[name], textIn(c.peek(c.applied.secret), name)
	return v.offered != "" && v.offered != v.text || v.writer != "" && text != v.text && v.published[text]
}

// contested reports whether a lock stands against a program's write, or against a change of what a hash is made from.
func (m *model) contested(c *cluster) bool {
	locked := c.applied.locked
	return locked[digest] || slices.ContainsFunc(followed, func(name string) bool {
		return locked[name] && m.isRewritten(c, name)
	})
}
