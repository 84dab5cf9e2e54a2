package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// What people and the clock do, and what that costs or allows.

// applying notes the revisions that a cluster is given, and returns the renamedFrom that the manual asks for.
func (m *model) applying(c *cluster, commit manifest) (renamedFrom string) {
	s := m.sites[c]
	if c.applied.object != "" && (c.applied.object != commit.object || c.applied.secret != commit.secret) {
		if s.home != c.applied.secret {
			s.tangled = true
			s.values[tokenValue].left++ // The attempt in the place that is left may yet be carried out.
		}
		s.tangled = s.tangled || commit.secret != s.home && c.peek(commit.secret) != nil && m.contentsOf(c.peek(commit.secret)).Holder != commit.object
		s.renamed, s.touched, s.everTouched, s.unkept = true, true, true, true
		if c.applied.object != commit.object {
			s.succeeded, s.succeeding = true, true
		}
	}
	s.commits = append(s.commits, appliedAt{commit, time.Now()})
	s.hadLongGrace = s.hadLongGrace || commit.gracePeriod() > grace
	m.locking(c, commit)
	for name, revision := range commit.revisions {
		if v := s.values[name]; v != nil && revision > v.handled {
			if _, again := v.asked[revision]; !again {
				v.asked[revision] = len(v.published)
				v.left++
			}
			if v.data == "" && m.storeDisputed || s.abandoned {
				v.asked[revision] = -1 // Bytes that are adopted count as having that revision.
			}
		}
	}
	switch {
	case s.holder == commit.object && (s.home == commit.secret || !s.succeeding) || s.home == "":
		return ""
	case s.home == commit.secret:
		return s.holder
	}
	return s.home
}

// aged allows one rotation on time.
func (m *model) aged() {
	allowances := map[*allowance]bool{}
	for _, s := range m.sites {
		allowances[s.values[key].allowance] = true
		if m.world.git.setting.has(withExpiring) {
			allowances[s.values[tokenValue].allowance] = true
		}
	}
	for a := range allowances {
		a.left++
	}
}

func (m *model) hasCopy(c *cluster, name string) bool {
	s := m.sites[c]
	data, secret := s.values[name].data, c.peek(s.home)
	record := m.contentsOf(c.peek(s.home + recordSuffix))
	// Bytes that were chosen again are also those of an earlier version, but a record from then cannot know that.
	entry, v := record.Values[name], s.values[name]
	related := record.Lineage == v.lineage
	inRecord := material(entry.Data) == data && (!related || entry.Version >= v.version) || material(entry.Previous) == data && (!related || entry.Version > v.version)
	// Under the stamp of an earlier version or of another namespace, nothing says that the Secret's bytes are the right ones.
	inSecret := secret != nil && material(secret.Data[name]) == data &&
		(secret.Annotations[v1alpha1.StampAnnotation] == "" || m.contentsOf(secret).Values[name].Version >= s.values[name].version && (s.values[name].declared || slices.Contains(m.contentsOf(secret).Keys, name)))
	return inRecord || inSecret || m.isBackedUp(c, name, true) ||
		m.inStore(name) && (!m.storeDisputed && !slices.Contains(existing, name) || m.storeHas(storeKey, data))
}

// knows reports whether a stamp or a record has a value's last version.
func (m *model) knows(secret *corev1.Secret, name string, v *value) bool {
	held := m.contentsOf(secret)
	return held.Values[name].Version >= v.version && (held.Lineage == v.lineage || v.lineage == "")
}

// witnessed reports whether the stamp or the status still shows that a value's last version was published.
func (m *model) witnessed(c *cluster, name string) bool {
	s, obj := m.sites[c], c.live(c.applied.object)
	v := s.values[name]
	return m.knows(c.peek(s.home), name, v) ||
		obj != nil && slices.ContainsFunc(obj.Status.Values, func(status v1alpha1.ValueStatus) bool { return status.Name == name && status.Version >= v.version })
}

func (m *model) byPeople(do func()) {
	was := m.byHand
	m.byHand = true
	do()
	m.byHand = was
}

func (m *model) harmed(c *cluster, harm func()) {
	s, before := m.sites[c], c.applied
	// Values that are on their way to the Secret may get there, though their record is taken away or left behind.
	underWay := c.peek(before.secret) == nil && (s.home != before.secret || len(c.processes) > 1)
	record := c.peek(before.secret + recordSuffix)
	held, records := m.allBytes(c), len(c.objects.sorted(recordKind))
	m.byPeople(harm)
	s.lostLedger = s.lostLedger || len(c.objects.sorted(recordKind)) < records
	m.taken(held, m.allBytes(c))
	s.touched, s.everTouched = true, true
	s.tangled = s.tangled || underWay || s.abandoned
	if record != c.peek(before.secret+recordSuffix) {
		s.lostLedger, s.lostRecord = true, true
	}
	s.unaware = s.unaware || s.lostRecord
	m.assess(c)
}

// furnished notes a Secret that is there before the object. Its keys are the values, unless the object names another.
func (m *model) furnished(c *cluster, secret *corev1.Secret) {
	s := m.sites[c]
	if secret.Name != m.world.git.secret {
		m.copiedIn(c, secret)
		return
	}
	s.home, s.holder, s.adopted = secret.Name, m.world.git.object, string(secret.UID)
	if m.world.git.setting.has(withPruned, withMissed) {
		s.adopted = ""
	}
	if m.world.git.setting.has(withClone) {
		s.adopted, s.mayRestart = "", true // Its stamp says that Holdfast has published it before.
	}
	for _, name := range followed {
		if v, data := s.values[name], string(secret.Data[name]); data != "" {
			m.note(data)
			v.data, v.text, v.version, v.isFirst, v.published[data], v.left = data, data, 1, true, true, 0
		}
	}
}

// copiedIn notes a copy of another namespace's Secret. Under a name that the object has or had, it is a second history.
func (m *model) copiedIn(c *cluster, secret *corev1.Secret) {
	s := m.sites[c]
	s.tangled, s.forbidden = s.tangled || c.applied.secret == copied || s.renamed, nil
	for _, name := range []string{password, key} {
		m.note(string(secret.Data[name]))
		m.foreign[string(secret.Data[name])] = true
	}
}

// restored notes that a backup from before a rename brings back a former holder, and that nothing shows an edit which was backed up.
func (m *model) restored(c *cluster, secret *corev1.Secret) {
	s := m.sites[c]
	s.tangled, s.lostLedger = s.tangled || s.renamed, s.lostLedger || isRecord(secret.Name)
	s.forbidden = nil
	s.editHidden = s.editHidden || strings.Contains(fmt.Sprintf("%s", secret.Data), typedByHand)
	for _, v := range s.values {
		v.binding = v.binding && isRecord(secret.Name) // What a backup holds is no program's present will.
	}
}

func (m *model) unstamped(c *cluster) { m.sites[c].editHidden = true }

// storeEdited notes an edit by hand. One of the deciding store may be followed.
func (m *model) storeEdited(key, name, data string) {
	m.storeDisputed = true
	for c, s := range m.sites {
		if key == storeKey {
			s.values[name].published[data] = true
		}
		s.values[name].edits = append(s.values[name].edits, data)
		s.touched = true
		m.assess(c)
	}
}

// resolving notes the bytes that an order is for. Either Secret of a rename may have the record that is meant.
func (m *model) resolving(c *cluster, side, value string) {
	m.storeDisputed = m.storeDisputed || len(m.sites) > 1 // What one cluster takes, the other may have to be told to take.
	for name, v := range m.sites[c].values {
		// Nothing tells two writes by one program from a single one, so an order for one of its keys is for all.
		named := m.sites[c].values[value]
		together := slices.Contains(derived, name) || named != nil && named.writer != "" && named.writer == v.writer
		if value != "" && value != name && value+".key" != name && !together {
			continue
		}
		v.left++ // The bytes come with their own age and revision.
		if side == "record" && name == value && slices.Contains(derived, name) {
			v.sealed = false // The order is to make it again.
		}
		// Until there is a record, the Secret's bytes stand for it.
		if secret := c.peek(c.applied.secret); secret != nil && (side == "secret" || side == "record" && c.peek(secret.Name+recordSuffix) == nil) {
			v.chosen[material(secret.Data[name])] = true
		}
		switch side {
		case "secret": // If the Secret has moved on since the message, the order is for what it held then.
			for _, item := range m.contentsOf(c.peek(c.applied.secret + recordSuffix)).SetAside {
				v.chosen[material(item.Data)] = v.chosen[material(item.Data)] || item.Key == name
			}
		case "backup":
			for _, held := range c.copies() {
				v.chosen[material(m.contentsOf(held).Values[name].Data)] = true
			}
		case "store": // If the store has been edited again since the message, the order may be for what it held then.
			for _, data := range v.edits {
				v.chosen[data] = true
			}
			for _, key := range c.applied.storeKeys() {
				v.chosen[material(properties(m.world.entries[key].Value)[name])] = true
			}
		case "record":
			for _, record := range slices.Concat(c.objects.sorted(recordKind), c.origin.sorted(recordKind)) {
				v.chosen[material(m.contentsOf(record.(*corev1.Secret)).Values[name].Data)] = true
			}
		}
	}
}

// assess works out what people's doing has cost. A value that is gone must be reported. One
// of which nothing is left, not even the knowledge, is beyond the promises: it looks new.
func (m *model) assess(c *cluster) {
	s := m.sites[c]
	if !m.showsMove(c) {
		s.forbidden = slices.DeleteFunc(s.forbidden, func(data string) bool { return m.isAtOrigin(c, data) })
	}
	for _, name := range followed {
		v := s.values[name]
		if v.data == "" {
			continue
		}
		witnessed := m.witnessed(c, name)
		v.doubtful = v.doubtful || !witnessed
		m.assessRevision(c, name)
		if v.gone = !m.hasCopy(c, name); !witnessed && !m.knows(c.peek(s.home+recordSuffix), name, v) && !m.isBackedUp(c, name, false) {
			m.world.tracef("-- %s has forgotten %s", c.name, name)
			forgotten := v.gone || !m.inStore(name) || properties(m.world.entries[storeKey].Value)[name] == ""
			v.data, v.previous, v.gone, c.backups = "", "", false, nil
			if s.mayRestart, s.unaware = true, true; forgotten {
				s.muddled, s.tangled = true, true
				v.left, v.handled, v.asked = v.left+2, 0, map[int64]int{}
			}
		}
	}
	if obj := c.live(c.applied.object); c.peek(s.home) != nil && m.contentsOf(c.peek(s.home)).Lineage == "" && obj != nil && len(obj.Status.Values) == 0 {
		s.unwitnessed, s.unaware = true, true
	}
	if c.peek(s.home) == nil && c.peek(s.home+recordSuffix) == nil && len(m.copiesOf(c, s.home)) == 0 {
		s.home = ""
	}
}

// assessRevision is for a backup from before a lock refused a revision. Once nothing knows of the refusal, Git is asking for that rotation.
func (m *model) assessRevision(c *cluster, name string) {
	s := m.sites[c]
	v := s.values[name]
	known := max(m.contentsOf(c.peek(s.home)).Values[name].Revision, m.contentsOf(c.peek(s.home + recordSuffix)).Values[name].Revision)
	for _, held := range m.copiesOf(c, s.home) {
		known = max(known, m.contentsOf(held).Values[name].Revision)
	}
	if obj := c.live(c.applied.object); obj != nil && len(obj.Status.Values) > 0 || m.inStore(name) || known >= v.handled {
		return
	}
	v.asked[v.handled], v.handled = -1, known
	v.left++
}

// isBlindToHome reports whether a new record begins a history because nothing names the last
// Secret, which one leader wrote and the other's watches have yet to show. Only a list would find it.
func (m *model) isBlindToHome(c *cluster, record *corev1.Secret) bool {
	s, obj := m.sites[c], c.live(c.applied.object)
	unnamed := obj != nil && obj.Spec.RenamedFrom == "" && obj.Status.Published.SecretName == "" && s.home != "" && s.home != placeOf(record.Name)
	return unnamed && len(c.processes) > 1 && m.contentsOf(record).Lineage != s.values[password].lineage && slices.ContainsFunc(c.processes, func(p *process) bool {
		return p.watches.of(recordKind)[ref{recordKind, s.home + recordSuffix}] == nil && c.peek(s.home+recordSuffix) != nil
	})
}

// overlooked starts the values anew. The last Secret keeps the old ones.
func (m *model) overlooked(c *cluster) {
	s := m.sites[c]
	s.muddled, s.tangled, s.mayRestart = true, true, true
	for _, v := range s.values {
		v.data, v.previous, v.left = "", "", v.left+1
	}
}
