package sim

import (
	"bytes"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A backup copy counts as a copy of a value, loses nothing, and gives a tenant nothing.

// copiesOf returns the backup copies of a Secret's record. A tenant who may read the store goes on without the withheld ones.
func (m *model) copiesOf(c *cluster, secret string) []*corev1.Secret {
	without := m.sites[c].squatted && len(m.world.git.storeKeys()) > 0
	return slices.DeleteFunc(c.copies(), func(held *corev1.Secret) bool {
		return m.contentsOf(held).Secret != secret || without && held.Annotations["backup.holdfast.dev/namespace-uid"] != string(c.uidOf(c.namespace))
	})
}

// isBackedUp reports whether a copy has a value's last version, with its bytes if they are asked for.
func (m *model) isBackedUp(c *cluster, name string, withBytes bool) bool {
	s := m.sites[c]
	v := s.values[name]
	return slices.ContainsFunc(m.copiesOf(c, s.home), func(held *corev1.Secret) bool {
		entry := m.contentsOf(held).Values[name]
		return m.knows(held, name, v) && (!withBytes || material(entry.Data) == v.data || material(entry.Previous) == v.data)
	})
}

// copyChanged is for a controller's write to the backup namespace.
func (m *model) copyChanged(c *cluster, before, after *corev1.Secret) {
	s := m.sites[c]
	if after != nil {
		m.shown("a copy's metadata", fmt.Sprint(after.Labels, after.Annotations))
	}
	switch place := m.contentsOf(before).Secret; {
	case before == nil || !isCopy(before.Name) || place == reader || place == strangers:
	case s.doomed[place] && place != s.spared && (after == nil || s.unaware):
		m.taken(m.bytesIn(before), m.bytesIn(after))
		s.touched = true
	default:
		m.checkCopies(c, before, after)
	}
	if s.touched {
		m.assess(c)
	}
}

// checkBackedUp holds of an object that is Ready and at rest.
func (m *model) checkBackedUp(c *cluster) {
	record := c.peek(c.applied.secret + recordSuffix)
	if m.world.git.setting.has(withBackup) && !slices.ContainsFunc(c.copies(), func(held *corev1.Secret) bool { return bytes.Equal(held.Data[recordKey], record.Data[recordKey]) }) {
		m.failf("P2", "%s is Ready, and its record has no backup copy", c.name)
	}
}

// squatted notes that a tenant has the namespace's name. A write that was under way may still land there.
func (m *model) squatted(c *cluster) {
	s := m.sites[c]
	if s.squatted = true; !slices.ContainsFunc(m.world.waiting, func(t turn) bool { return t.by.cluster == c }) && len(m.world.git.storeKeys()) == 0 {
		s.forbidden = slices.DeleteFunc(m.allBytes(c), func(data string) bool {
			return data == relayPassword || data == smtpPassword || m.foreign[data]
		})
	}
	if m.disinherited(c); len(m.world.git.storeKeys()) > 0 || m.world.git.setting.has(withMove) {
		m.assess(c)
	}
}

// disinherited notes that the namespace is no heir. A store gives it the values, in a second history. Only the copy that is withheld has a credential.
func (m *model) disinherited(c *cluster) {
	if s := m.sites[c]; len(m.world.git.storeKeys()) > 0 {
		s.tangled = true
		s.values[tokenValue].left++
	}
}

// isTenants reports whether a history was last in a deleted namespace that Flux did not apply.
func (m *model) isTenants(c *cluster, lineage string) bool {
	return slices.ContainsFunc(c.copies(), func(held *corev1.Secret) bool { return m.contentsOf(held).Lineage == lineage && c.lacksSponsor(held) })
}

func (m *model) reclaimed(c *cluster) { m.sites[c].squatted, m.sites[c].forbidden = false, nil }

// checkSquatter is for a controller's write to the namespace.
func (m *model) checkSquatter(c *cluster, secret *corev1.Secret) {
	if slices.ContainsFunc(m.bytesIn(secret), func(data string) bool { return slices.Contains(m.sites[c].forbidden, data) }) {
		m.failf("P6", "%s: a tenant got a value of the namespace that had its name before", c.name)
	}
}

// copyRestored notes a copy that may be of another history, or of one that was given up.
func (m *model) copyRestored(c *cluster) {
	s := m.sites[c]
	s.tangled, s.lostLedger, s.forbidden = true, true, nil
}

// entered notes the bytes that someone gives to `holdfast set`.
func (m *model) entered(name, data string) {
	m.storeDisputed = m.storeDisputed || m.inStore(name)
	for _, s := range m.sites {
		s.values[name].published[data] = true
		s.values[name].entered = append(s.values[name].entered, data)
	}
}
