package sim

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// No controller takes away the last copy of any bytes, and no message advises that.

// lastCopy returns the first of some bytes that are now in no Secret, record or store. What the controller derived, it can derive again.
func (m *model) lastCopy(before, after []string) (lost string) {
	for _, data := range before {
		if _, counts := m.born[data]; counts && !m.outdated[data] && !isDerived(data) && !slices.Contains(after, data) && (lost == "" || data < lost) && !m.isAnywhere(data) {
			lost = data
		}
	}
	return lost
}

// taken notes the bytes of which people have taken away a copy.
func (m *model) taken(before, after []string) {
	count := func(all []string, data string) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(other string) bool { return other != data }))
	}
	for _, data := range before {
		if count(after, data) < count(before, data) {
			m.takenAt[data] = time.Now()
		}
	}
}

// knowingly leaves out the bytes whose other copy people took away while the present write was under way.
func (m *model) knowingly(held []string) []string {
	return slices.DeleteFunc(held, func(data string) bool { return m.takenAt[data].After(m.decidedAfter) })
}

func (m *model) isAnywhere(data string) bool {
	for _, c := range m.world.clusters {
		if m.isAtOrigin(c, data) {
			return true
		}
		for _, obj := range c.objects {
			// A reader's copy is of no help: it follows its source.
			if secret, ok := obj.(*corev1.Secret); ok && placeOf(secret.Name) != reader && m.contentsOf(secret).Secret != reader && slices.Contains(m.bytesIn(secret), data) {
				return true
			}
		}
	}
	return m.storeHas(storeKey, data) || m.storeHas(mirrorKey, data)
}

// recorded notes what a record holds. A previous value may go only when a further change displaces it.
func (m *model) recorded(c *cluster, before, after *corev1.Secret) {
	was := m.contentsOf(before).Values
	for _, name := range followed {
		entry, old := m.contentsOf(after).Values[name], was[name]
		m.note(string(entry.Data))
		m.outdated[material(entry.Previous)] = true
		if data := string(entry.Data); slices.Contains(m.sites[c].values[name].entered, data) && !m.redated[data] {
			m.born[data], m.redated[data] = len(m.born), true // They date from when the order is carried out.
		}
		// A copy that is all there is under the Secret's name is adopted like any other Secret.
		if s := m.sites[c]; m.foreign[string(entry.Data)] && placeOf(after.Name) == copied && s.values[name].data == "" {
			s.values[name].published[string(entry.Data)] = true
		}
		unchanged := len(entry.Data) > 0 && material(entry.Data) == material(old.Data) && entry.Version == old.Version
		if unchanged && len(old.Previous) > 0 && len(entry.Previous) == 0 && !slices.Contains(derived, name) && !m.isAnywhere(material(old.Previous)) {
			m.failf("P2", "%s: the previous %s was dropped, and no change displaced it", c.name, name)
		}
	}
}

// checkCopies is for a controller's write to a Secret or a record. What can be read again from its source does not count.
func (m *model) checkCopies(c *cluster, before, after *corev1.Secret) {
	held := slices.DeleteFunc(m.bytesIn(before), func(data string) bool { return data == smtpPassword || data == relayPassword || m.foreign[data] })
	if lost := m.lastCopy(m.knowingly(held), m.bytesIn(after)); lost != "" && (isRecord(before.Name) || isCopy(before.Name)) {
		m.failf("P2", "%s: a controller took the last copy of "+m.describe(lost)+" out of record %s", c.name, before.Name)
	} else if lost != "" {
		m.failf("P2", "%s: a controller overwrote the last copy of "+m.describe(lost)+" in Secret %s", c.name, before.Name)
	}
}

// describe says what kind of bytes these are, so that losses of each kind are counted apart.
func (m *model) describe(data string) string {
	for _, s := range m.sites {
		for _, v := range s.values {
			if v.published[data] {
				return "a value"
			}
		}
	}
	if strings.Contains(data, "-by-hand") {
		return "an edit"
	}
	return "an unpublished value"
}

// stored is for a controller's write to a store.
func (m *model) stored(c *cluster, before, after []byte) {
	// A new spelling is no rotation, so a cluster that has the value locked does not follow it.
	if was, is := properties(before)[master], properties(after)[master]; was != is && material(was) == material(is) {
		m.storeDisputed, m.respelled = m.storeDisputed || len(m.sites) > 1, true
	}
	now := bytesInEntry(after)
	for _, data := range now {
		for _, v := range m.sites[c].values {
			m.followed(v, data)
		}
		if m.note(data); m.redated[data] && !m.shared[data] && len(m.sites) > 1 {
			m.born[data], m.shared[data] = len(m.born), true // For the other cluster, they date from when they reach the store.
		}
	}
	if lost := m.lastCopy(m.knowingly(bytesInEntry(before)), now); lost != "" {
		m.failf("P2", "%s: a controller overwrote the last copy of "+m.describe(lost)+" in a store", c.name)
	}
}

func (m *model) deletedAsAdvised(c *cluster, secret *corev1.Secret, message string) {
	if lost := m.lastCopy(m.bytesIn(secret), nil); lost != "" {
		m.failf("P2", "%s: following advice lost "+m.describe(lost)+": %s", c.name, message)
	}
}
