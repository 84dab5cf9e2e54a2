package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Deleting an object under Delete takes only what was its own, and an unrelated object gets nothing of it.

type deletions struct {
	// named has, by UID, the Secrets that each object has declared.
	named map[string][]string
	// doomed has the Secrets of objects that were deleted under Delete since the last calm.
	doomed map[string]bool
	// spared is the Secret that a successor has declared from before its predecessor was deleted.
	spared string
	// abandoned is true from when a Secret was left without its stamp until it is published again.
	abandoned bool
	// adopted is the UID of the Secret that was there before the object.
	adopted string
}

func (m *model) declared(c *cluster, obj *v1alpha1.GeneratedSecret) {
	s := m.sites[c]
	s.named[string(obj.UID)] = append(s.named[string(obj.UID)], obj.SecretName())
	if obj.Name != reader && obj.SecretName() != s.spared {
		s.spared = ""
	}
}

func (m *model) pruning(c *cluster, obj *v1alpha1.GeneratedSecret) {
	s := m.sites[c]
	s.touched, s.everTouched, s.unkept, s.spared = true, true, true, ""
	if obj.Name != c.applied.object && len(s.doomed) == 0 {
		s.spared = c.applied.secret
	}
	if obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !obj.Spec.Suspend {
		for _, name := range s.named[string(obj.UID)] {
			s.doomed[name] = true
		}
	}
}

// removes recognises a deletion, a record that is emptied and a Secret that is let go. A record with nothing in it may go at any time.
func (m *model) removes(before, after *corev1.Secret) bool {
	return after == nil || len(m.contentsOf(before).Values) > 0 && len(m.contentsOf(after).Values) == 0
}

func (m *model) removed(c *cluster, before, after *corev1.Secret) {
	s, place := m.sites[c], placeOf(before.Name)
	switch {
	case isRecord(before.Name) && len(m.bytesIn(before)) == 0:
	case !s.doomed[place] || place == s.spared:
		m.failf("P2", "%s: a controller removed %s, which no object that was deleted under Delete had to itself", c.name, before.Name)
	case string(before.UID) == s.adopted && after == nil:
		m.failf("P2", "%s: the adopted Secret was deleted", c.name)
	case string(before.UID) == s.adopted && len(after.Data[pepper]) == 0 && string(m.contentsOf(c.peek(place + recordSuffix)).Values[pepper].Data) == thereFirst(pepper):
		m.failf("P2", "%s: the adopted Secret did not get its hidden key back", c.name)
	default:
		s.touched, s.unaware, s.mayRestart = true, true, true
		if place != s.home {
			return
		}
		if after == nil && !isRecord(before.Name) {
			s.good = nil
		} else if after != nil && !isRecord(after.Name) {
			m.letGo(c, before)
			s.tangled = s.tangled || m.differsFromStore(after) // It has got its hidden keys back.
		} else if left := c.peek(place); left != nil && !s.abandoned {
			m.letGo(c, left)
		}
	}
}

// letGo notes that a Secret stays without its object. The next one adopts it, edits and all, with its revisions taken as handled.
func (m *model) letGo(c *cluster, secret *corev1.Secret) {
	s := m.sites[c]
	s.tangled = s.tangled || !sameData(secret.Data, s.good) || m.differsFromStore(secret)
	s.good, s.abandoned = nil, true
	for _, v := range s.values {
		for revision := range v.asked {
			v.asked[revision] = -1
		}
	}
}

func (m *model) differsFromStore(secret *corev1.Secret) bool {
	return slices.ContainsFunc(followed, func(name string) bool {
		return m.inStore(name) && len(secret.Data[name]) > 0 && !m.storeHas(storeKey, material(secret.Data[name]))
	})
}

func (m *model) strangerWrote(c *cluster, secret *corev1.Secret) {
	if slices.ContainsFunc(m.bytesIn(secret), func(data string) bool { _, ours := m.born[data]; return ours }) {
		m.failf("P2", "%s: an unrelated object was given the values of the earlier one of its name", c.name)
	}
}
