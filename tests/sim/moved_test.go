package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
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

// showsMove reports whether anything shows that the other namespace's consent was for an earlier namespace of this name.
func (m *model) showsMove(c *cluster) bool {
	lineage := m.contentsOf(abroad.record).Lineage
	isNote := func(obj client.Object) bool {
		note, _ := backupcopy.ReadNote(obj.(*corev1.Secret))
		return len(note.Sponsors) > 0 && note.UID != c.uidOf(c.namespace)
	}
	return slices.ContainsFunc(c.copies(), func(held *corev1.Secret) bool { return m.contentsOf(held).Lineage == lineage }) ||
		!slices.ContainsFunc(c.processes, func(p *process) bool {
			return !slices.ContainsFunc(p.watches.of(backupKind).sorted(backupKind), isNote)
		})
}

// withOrigin returns the renamedFrom of an object that has moved. People leave it in until they rename the object again.
func (m *model) withOrigin(c *cluster, renamedFrom string) string {
	if s := m.sites[c]; renamedFrom == "" && m.world.git.setting.has(withMove) && (!s.succeeded || s.home == "") {
		return movedFrom
	}
	return renamedFrom
}
