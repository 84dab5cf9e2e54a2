package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// The checks that are made as things happen.

// shown is P6.
func (m *model) shown(where, text string) {
	m.mu.Lock()
	leaks := slices.ContainsFunc(m.spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
	m.mu.Unlock()
	if leaks {
		m.failf("P6", "%s shows a value: %s", where, text)
	}
}

// changed sees every change in a cluster. One of before and after may be nil.
func (m *model) changed(c *cluster, r ref, before, after client.Object) {
	if m.byHand || r.kind == backendKind || r.kind == namespaceKind {
		return
	}
	s := m.sites[c]
	was, _ := before.(*corev1.Secret)
	now, _ := after.(*corev1.Secret)
	if r.kind == backupKind {
		m.copyChanged(c, was, now)
	} else if r.kind <= recordKind {
		m.checkSquatter(c, now)
		m.secretChanged(c, was, now)
	}
	switch obj := after.(type) {
	case *v1alpha1.GeneratedSecret:
		m.shown("a status", fmt.Sprint(obj.Status))
		m.reported(c, obj)
		if !s.touched && obj == c.live(c.applied.object) && obj.Spec.Secret.Name == c.applied.secret && isReady(obj) && len(c.processes) == 1 {
			m.checkWhole(c)
		}
	case *v1alpha1.IssuedCredential:
		m.shown("an IssuedCredential", fmt.Sprint(obj.Spec, obj.Status))
		if before == nil {
			s.relisted, m.listed[r.name] = s.relisted || m.listed[r.name] && len(c.processes) > 1, true
		}
	}
}

func (m *model) secretChanged(c *cluster, before, after *corev1.Secret) {
	s, name := m.sites[c], cmp.Or(before, after).Name
	if after != nil {
		m.shown("a Secret's metadata", fmt.Sprint(after.Labels, after.Annotations))
	}
	switch {
	case placeOf(name) == upstream:
		return
	case placeOf(name) == reader:
		m.readerWrote(c, after)
		return
	case placeOf(name) == strangers:
		m.strangerWrote(c, after)
		return
	case m.removes(before, after):
		m.taken(m.bytesIn(before), m.bytesIn(after)) // As asked, and perhaps while another leader's write counts on it.
		m.removed(c, before, after)
	case isRecord(name):
		m.recorded(c, before, after)
		m.checkCopies(c, before, after)
		m.checkRecordKeepsLocked(c, before, after)
		m.dataRecorded(c, before, after)
		if before == nil {
			blind := slices.ContainsFunc(c.processes, func(p *process) bool { return p.watches.frozen[secretKind] != nil })
			if m.isBlindToHome(c, after) {
				m.overlooked(c)
			}
			s.lateRecord = s.lateRecord || m.overtaken
			s.tangled = s.tangled || blind && s.lostLedger // The cache may hide the Secret whose record was deleted.
		}
	default:
		m.checkCopies(c, before, after)
		// A pass that began before a rename may still publish under the former name. A second leader cannot know of such a first create.
		first := s.home == "" && len(c.processes) == 1 && m.contentsOf(after).Holder == c.applied.object
		switch {
		case onlyRemoves(before, after):
		case name == c.applied.secret || name == s.home || first:
			delete(s.astray, name)
			m.published(c, before, after)
		default:
			s.astray[name] = before
		}
	}
	if s.touched {
		m.assess(c) // A pass that was under way can finish what people began.
		return
	}
	for _, name := range followed {
		if v := s.values[name]; v.data != "" && !v.gone && !slices.Contains(derived, name) && !m.hasCopy(c, name) {
			m.failf("P2", "%s: a controller destroyed the last copy of %s", c.name, name)
		}
	}
}

// reported notices a status that takes up a Secret which was written while the object named another.
func (m *model) reported(c *cluster, obj *v1alpha1.GeneratedSecret) {
	s, name := m.sites[c], obj.Status.Published.SecretName
	if obj.Name == c.applied.object {
		s.messages = append(s.messages, conditions.GetMessage(obj, "Ready"))
	}
	before, astray := s.astray[name]
	if secret := c.peek(name); astray && obj.Name == c.applied.object && name == c.applied.secret && isReady(obj) && m.contentsOf(secret).Sequence == obj.Status.Published.Sequence {
		delete(s.astray, name)
		m.published(c, before, secret)
	}
}

// onlyRemoves recognises the patch that takes a key out ahead of an apply.
func onlyRemoves(before, after *corev1.Secret) bool {
	return before != nil && len(after.Data) < len(before.Data) && maps.Equal(before.Annotations, after.Annotations)
}

// published is for a controller's write to the object's Secret.
func (m *model) published(c *cluster, before, secret *corev1.Secret) {
	s, stamp := m.sites[c], m.contentsOf(secret)
	if string(secret.Data[urlKey]) != "db://"+string(secret.Data[password]) || slices.ContainsFunc(slices.Collect(maps.Values(secret.Data)), func(data []byte) bool { return len(data) == 0 }) {
		m.failf("P3", "%s: a partial Secret was written: %s", c.name, secret.Data)
	}
	m.checkPrograms(c, before, secret)
	m.checkDerived(c, before, secret)
	late := before == nil && m.overtaken
	for _, name := range followed {
		v, text := s.values[name], textIn(secret, name)
		if name != pepper && !slices.Contains(stamp.Keys, name) {
			text = "" // It is someone else's key.
		}
		if v.declared = text != ""; !v.declared || m.leaves(c, before, secret, name) {
			continue
		}
		data := material(text)
		if late && m.born[data] < m.born[v.data] && !v.chosen[data] {
			continue // The record must set it right.
		}
		if !late || !s.lateRecord || !m.isOnlyCopied(c) { // Such a create has seen neither the value nor its lock.
			m.checkLocked(c, name, text)
		}
		if v.data == "" && v.published[data] { // It was not forgotten after all, so neither is its revision.
			v.handled = max(v.handled, stamp.Values[name].Revision)
			maps.DeleteFunc(v.asked, func(asked int64, _ int) bool { return asked <= v.handled })
		}
		if v.writer != "" && secret.Name != s.home && text == textIn(before, name) && slices.Contains(existing, name) && !m.outdated[data] && data != v.data {
			v.offered = text // The program's last write in the Secret that a rename goes back to.
		}
		if data != v.data && !slices.Contains(derived, name) {
			m.followed(v, data)
			m.checkNew(c, before, secret, name, data)
		}
		if data != v.data {
			s.replacedAt[v.data], s.mayRestart = time.Now(), s.mayRestart || v.data != "" && s.good != nil
			m.replaced(c, name)
		}
		v.isFirst = stamp.Values[name].Version <= 1 || stamp.Values[name].Replaces == 0 && (v.data == "" || v.data == data && v.isFirst)
		v.data, v.text, v.version, v.lineage, v.gone, v.doubtful = data, text, stamp.Values[name].Version, stamp.Lineage, false, false
	}
	if !late {
		m.checkPrevious(c, secret)
	}
	m.dataPublished(c, before, secret)
	s.home, s.holder, s.good, s.abandoned = secret.Name, stamp.Holder, m.ownData(secret), false
	s.lostRecord = s.lostRecord && c.peek(s.home+recordSuffix) == nil
}

// leaves reports whether a write leaves someone else's bytes where they are, under the version that was there before or under none. That does not make them the value.
// It does if a backup brought them and the record was rebuilt from that, unless a store stands up for a locked value.
func (m *model) leaves(c *cluster, before, after *corev1.Secret, name string) bool {
	v, text, stamp := m.sites[c].values[name], textIn(after, name), m.contentsOf(after)
	entry := m.contentsOf(c.peek(after.Name + recordSuffix)).Values[name]
	recorded := string(entry.Data) == text
	version := stamp.Values[name].Version
	asBefore := version == v.version || version == 0 || version == m.contentsOf(before).Values[name].Version || version == entry.Version && !recorded
	// A namespace that is no heir counts versions from its backup's, so it can follow a program under one that has been used.
	followedAgain := m.sites[c].squatted && slices.Contains(existing, name) && !m.sites[c].values[pairCert].wasLocked
	byProgram := text == v.offered && !followedAgain || v.writer != "" && v.published[text] && v.sealed
	return text == textIn(before, name) && text != v.text && v.data != "" && asBefore && stamp.Lineage == v.lineage &&
		(!recorded || byProgram && !v.chosen[text] && (v.binding || v.sealed && m.inStore(name)))
}

// mayBeUnseen reports whether nothing shows that a value was ever published. Other bytes in the Secret then look as if they had been there first.
func (s *site) mayBeUnseen(name string) bool {
	return s.unwitnessed && (s.values[name].isFirst || s.values[name].version == 0)
}

// isOnlyCopied reports whether a record has been lost, so that a backup copy may be all that has its values.
func (m *model) isOnlyCopied(c *cluster) bool {
	return m.world.git.setting.has(withBackup) && m.sites[c].lostLedger
}

// checkNew is P1 and P2, for other bytes than the value had.
func (m *model) checkNew(c *cluster, before, secret *corev1.Secret, name, data string) {
	s, lineage := m.sites[c], m.contentsOf(secret).Lineage
	wasThere := material(textIn(before, name)) == data || m.contentsOf(before).Lineage == lineage
	switch v := s.values[name]; {
	case v.chosen[data], v.gone && s.editHidden && v.published[data]: // Or someone has put the bytes of a lost value back by hand.
		v.published[data], m.born[data] = true, max(m.born[data], m.born[v.data])
	case v.gone && m.born[data] < m.born[v.data] && lineage != v.lineage && wasThere && !m.foreign[data]: // People have put another history's Secret in its place.
		v.published[data], m.born[data] = true, m.born[v.data]
	case v.published[data] && lineage != v.lineage && m.isTenants(c, v.lineage): // The heir gets its own values back, and not the tenant's.
		m.born[data] = max(m.born[data], m.born[v.data])
	case v.published[data] && (!m.foreign[data] || !v.gone && (!s.mayBeUnseen(name) || m.storeHas(storeKey, data))):
		if v.data != "" && m.born[data] < m.born[v.data] {
			m.failf("P2", "%s: %s went back to an earlier value", c.name, name)
		}
	case strings.HasPrefix(data, typedByHand):
		if s.muddled = s.muddled || s.editHidden && s.lostLedger || s.mayBeUnseen(name); !s.muddled {
			m.failf("P2", "%s: an edit of %s was taken for its value", c.name, name)
		}
		v.published[data], m.born[data] = true, -1 // The true value may yet come back.
	case v.published[data] && (lineage == v.lineage || m.world.git.setting.has(withClone)) && v.data == "": // Its own record has the same bytes as the copy.
	case m.foreign[data]:
		// A copy that is all there is under the Secret's name, or the one that renamedFrom gives, is adopted like any other Secret.
		named := secret.Name == copied || c.object() != nil && c.object().Spec.RenamedFrom == copied && v.published[data]
		if !named || v.data != "" && !v.gone && !s.mayBeUnseen(name) {
			m.failf("P1", "%s: %s was taken from another namespace's Secret", c.name, name)
		}
		v.published[data], s.muddled = true, true
	default:
		// A record that an overtaken pass created, after a deletion or under a new name, cannot know of the other leader's value.
		// Where a backup copy has that value, the two are then in conflict.
		onlyCopied := m.isOnlyCopied(c)
		if s.lateRecord && (v.gone || secret.Name != s.home || onlyCopied) {
			s.tangled = s.tangled || onlyCopied
			v.left++
			if name == key { // It has the age of that pass, which may have been paused until it is due.
				v.left++
			}
		}
		// Two leaders, on either side of a rename, can each make the same version. Neither is then the earlier.
		if len(c.processes) > 1 && secret.Name != s.home && m.contentsOf(secret).Values[name].Version == v.version && v.data != "" {
			m.born[data] = m.born[v.data]
		}
		if v.published[data], v.left = true, v.left-1; v.left < 0 {
			m.failf("P1", "%s: %s got a new value that nobody asked for", c.name, name)
		}
		if v.data != "" && m.born[data] < m.born[v.data] {
			m.failf("P2", "%s: %s went back to an earlier value", c.name, name)
		}
	}
}
