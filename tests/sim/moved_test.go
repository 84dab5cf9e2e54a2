package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// An object that has moved here from another namespace, which consented to that and still has its record.

const otherNamespace = "prod"

const movedFrom = otherNamespace + "/" + copied

// in returns what a namespace has: these objects, unless it is the one that an object moves from.
func (s *server) in(namespace string, these objects) objects {
	if namespace == otherNamespace && s.origin != nil {
		return s.origin
	}
	return these
}

// leaveBehind gives the other namespace the record. A rebuilt cluster does not have it.
func (c *cluster) leaveBehind() {
	c.origin[ref{recordKind, abroad.record.Name}] = abroad.record
	c.world.model.moving(c, abroad.record)
}

// moving notes the values that are to arrive. None may be generated in their place.
func (m *model) moving(c *cluster, record *corev1.Secret) {
	for name, entry := range m.contentsOf(record).Values {
		m.note(string(entry.Previous))
		m.note(string(entry.Data))
		v := m.sites[c].values[name]
		v.published[material(entry.Data)], v.left = true, 0
		m.outdated[material(entry.Previous)] = true
	}
	m.sites[c].mayRestart = true // The values have been published before.
}

// isAtOrigin reports whether the other namespace has some bytes. It has consented to their being here.
func (m *model) isAtOrigin(c *cluster, data string) bool {
	record, _ := c.origin[ref{recordKind, copied + recordSuffix}].(*corev1.Secret)
	return slices.Contains(m.bytesIn(record), data)
}

// withOrigin returns the renamedFrom of an object that has moved. People leave it in until they rename the object again.
func (m *model) withOrigin(c *cluster, renamedFrom string) string {
	if s := m.sites[c]; renamedFrom == "" && m.world.git.setting.has(withMove) && (!s.succeeded || s.home == "") {
		return movedFrom
	}
	return renamedFrom
}
