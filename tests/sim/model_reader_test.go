package sim

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A reader takes only what its source published.

// reading is what a cluster's reader has.
type reading struct {
	read string
	// unkept is true if the Secret has been without its object since the last calm. It is then like any other, edits and all.
	unkept bool
}

func (m *model) readerWrote(c *cluster, secret *corev1.Secret) {
	s, data := m.sites[c], textIn(secret, password)
	if secret != nil && isRecord(secret.Name) || data == s.read {
		return
	}
	switch v := s.values[password]; {
	case s.unkept, s.muddled, data == v.data, v.chosen[data]:
	case s.editHidden && s.lostLedger && strings.HasPrefix(data, typedByHand): // Its source cannot tell an edit that was backed up either.
	case !v.published[data]:
		m.failf("P2", "%s: the reader took bytes that its source did not publish", c.name)
	case v.data == "" && data == textIn(c.peek(s.home), password): // A restore has put all of its source back, and only a store knows better.
	case m.born[data] < m.born[s.read]:
		m.failf("P2", "%s: the reader went back to an earlier value", c.name)
	}
	s.read = data
}

func (m *model) checkReader(c *cluster) {
	s := m.sites[c]
	if m.world.git.setting.has(withReader) && (!isReady(c.live(reader)) || s.read != textIn(c.peek(c.applied.secret), password)) {
		m.failf("P3", "%s is Ready, and its reader has not followed", c.name)
	}
	s.unkept = false
}
