package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// The checks that are made once the trouble is over.

// checkWhole is P3.
func (m *model) checkWhole(c *cluster) {
	for name := range c.applied.revisions {
		if textIn(c.peek(c.applied.secret), name) == "" {
			m.failf("P3", "%s is Ready without %s", c.name, name)
		}
	}
}

// checkSettled holds once all trouble has been over for a while. If every cluster is then Ready, that is a calm.
func (m *model) checkSettled() {
	if m.failed() {
		return
	}
	calm := true
	for _, c := range m.world.clusters {
		s, obj := m.sites[c], c.object()
		if s.touched = !isReady(obj); isReady(obj) {
			m.checkReady(c)
			s.muddled, s.lateRecord, s.succeeding, s.lostRecord, s.unwitnessed = false, false, false, false, false
			continue
		}
		if calm = false; !s.muddled && !m.explains(c, obj) {
			m.failf("P2", "%s has all that it needs and is "+conditions.GetReason(obj, "Ready")+": %s", c.name, conditions.GetMessage(obj, "Ready"))
		}
	}
	if m.fail(m.unmetInTrouble()); calm {
		m.calmed()
	}
}

// explains reports whether there is cause for the reason that an object is not Ready.
func (m *model) explains(c *cluster, obj *v1alpha1.GeneratedSecret) bool {
	s, message := m.sites[c], conditions.GetMessage(obj, "Ready")
	// A credential that went with the record, though never published, is reported the same way.
	gone := (s.lostLedger || s.relisted) && strings.Contains(message, tokenValue) && slices.ContainsFunc(c.objects.sorted(credentialKind), func(o client.Object) bool {
		return conditions.IsFalse(o.(*v1alpha1.IssuedCredential), "Ready")
	})
	for name, v := range s.values {
		// A version that was made and then undeclared is in the stamp, though only the record had its bytes.
		unshown := s.lostLedger && !v.declared && m.contentsOf(c.peek(s.home)).Values[name].Version > v.version
		gone = gone || c.applied.declares(name) && (v.gone || unshown || v.data == "" && (s.lostLedger || s.abandoned && s.tangled))
	}
	lost, conflict := gone || m.mayLackPrevious(c) || s.abandoned && strings.Contains(message, "previous"), s.tangled || s.lateRecord && (s.succeeding || s.lostLedger) || m.contested(c) || s.editHidden && s.lostLedger
	switch conditions.GetReason(obj, "Ready") {
	case v1alpha1.ValueLostReason:
		return lost
	case v1alpha1.ValueMissingReason:
		canMove := obj.Spec.RenamedFrom == movedFrom && len(c.origin) > 0
		unmetRename := obj.Spec.RenamedFrom != "" && (s.home == "" || s.abandoned) && !canMove || s.tangled && strings.Contains(message, "left both")
		noPair := slices.ContainsFunc(existing, func(name string) bool {
			return c.applied.declares(name) && (s.values[name].data == "" || s.values[name].gone)
		})
		// Someone may have chosen an edit that is no key.
		return unmetRename || s.editHidden && s.lostLedger || noPair || len(s.values[caKey].chosen) > 0
	case v1alpha1.SecretConflictReason:
		// Without a stamp, nothing says that the text under a template's key is Holdfast's to replace.
		secret := c.peek(c.applied.secret)
		return conflict || strings.Contains(message, "spec.secret.template") && secret != nil && m.contentsOf(secret).Lineage == ""
	case v1alpha1.StoreConflictReason:
		// With no record, other bytes in the Secret cannot be told from an edit of the store, or from another cluster's rotation.
		rewritten := s.editHidden || slices.ContainsFunc(followed, func(name string) bool { return s.values[name].writer != "" })
		// A record from before a new spelling is like a cluster that has yet to get that commit.
		// A rotation that has reached the store and a program's write that has not are two new values.
		raced := s.values[master].writer != "" && s.ever(func(m manifest) bool { return m.revisions[master] > 0 }) && strings.Contains(message, master)
		return m.storeDisputed || raced || m.respelled && s.lostLedger && c.applied.locked[master] || conflict || s.lostLedger && rewritten || s.abandoned && len(m.sites) > 1
	case v1alpha1.ExpiredReason: // It comes before any other. unmetInTrouble says whether it should have been renewed.
		return lost || conflict || slices.ContainsFunc([]string{caCert, ticket, tokenValue}, func(name string) bool {
			end, _ := m.termOf(c, name)
			return !end.IsZero() && !time.Now().Before(end)
		})
	}
	return false
}

// calmed ends what was allowed for changes that were under way.
func (m *model) calmed() {
	for _, s := range m.sites {
		s.commits = s.commits[len(s.commits)-1:]
		clear(s.doomed)
		for name, v := range s.values {
			v.sealed, v.wasLocked = m.world.git.locked[name], m.world.git.locked[name]
			clear(v.chosen)
			v.edits = nil
			if revision, declared := m.world.git.revisions[name]; declared {
				v.handled = max(v.handled, revision)
				maps.DeleteFunc(v.asked, func(asked int64, _ int) bool { return asked <= v.handled })
				// A schedule that an owner holds up is still due when the owner has gone.
				if !m.world.git.setting.has(withOwner) {
					v.left = len(v.asked)
				}
			}
		}
	}
}

func (m *model) checkReady(c *cluster) {
	if m.checkWhole(c); m.failed() {
		return
	}
	s, secret := m.sites[c], c.peek(c.applied.secret)
	for _, name := range c.applied.among(slices.Clone(followed)...) {
		v, text, revision := s.values[name], textIn(secret, name), c.applied.revisions[name]
		before, asked := v.asked[revision]
		refusable := v.wasLocked || m.world.git.setting.has(withOwner) || slices.Contains(derived, name) || s.muddled || len(v.chosen) > 0 || (s.editHidden || m.storeDisputed) && s.lostLedger
		_, works := m.credential(text)
		switch {
		case v.data != "" && material(text) != v.data:
			m.failf("P2", "%s is Ready, and %s is not what was last published", c.name, name)
		case asked && len(v.published) == before && revision == slices.Max(slices.Collect(maps.Keys(v.asked))) && !refusable:
			m.failf("P3", "%s is Ready, and revision %d of %s has rotated nothing", c.name, revision, name)
		case m.inStore(name) && !slices.Contains(derived, name) && slices.ContainsFunc(c.applied.storeKeys(), func(key string) bool { return !m.storeHas(key, material(text)) }):
			m.failf("P2", "%s is Ready, and a store has another %s", c.name, name)
		case name == tokenValue && !works && (!s.editHidden || !s.lostLedger || !strings.HasPrefix(text, typedByHand)): // An edit that was backed up.
			m.failf("P5", "%s is Ready with a dead credential", c.name)
		case name == master && m.mustRespell(c) && (text == v.data) != (c.applied.encoding == v1alpha1.EncodingHex):
			m.failf("P3", "%s is Ready, and an edit of the encoding has not been applied", c.name)
		}
	}
	m.checkPrevious(c, secret)
	m.checkBackedUp(c)
	m.checkRolledOut(c)
	m.checkReader(c)
}

// mustRespell reports whether master is unlocked, and known to the controller as bytes that it generated.
func (m *model) mustRespell(c *cluster) bool {
	v := m.sites[c].values[master]
	return !c.applied.locked[master] && len(v.data) == 64 && !m.inStore(master) && !m.sites[c].everTouched && !m.world.git.setting.has(withOwner)
}

// restless reports whether a longer wait may be called for: the longest pause between retries is five minutes.
func (m *model) restless() bool {
	for c, s := range m.sites {
		inUse := 0
		if s.values[tokenValue].data != "" {
			inUse = 1
		}
		if !isReady(c.live(c.applied.object)) || len(c.objects.sorted(credentialKind)) > inUse {
			return true
		}
	}
	return false
}
