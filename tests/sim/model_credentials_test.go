package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// P5: every credential is accounted for, and none is revoked too soon.

// callTimeout is longer than any call can be under way. A commit that has stood for so long is known to every call.
const callTimeout = 25 * time.Second

func (m *model) issuing(id, secret string) {
	if m.issued[id] {
		m.failf("P5", "credential %s was issued twice", id)
	}
	m.issued[id] = true
	m.note(secret)
}

// graceAtCall returns the shortest grace period that a call which ends now may have been decided under.
// A value that is not declared, and an object that is not there, keep the deadline that they had.
func (m *model) graceAtCall(c *cluster) time.Duration {
	s := m.sites[c]
	shortest := c.applied.gracePeriod()
	for i, commit := range s.commits[:len(s.commits)-1] {
		if time.Since(s.commits[i+1].at) < callTimeout || s.unkept || s.ever(func(m manifest) bool { return !m.declares(tokenValue) }) {
			shortest = min(shortest, commit.gracePeriod())
		}
	}
	if s.unkept || s.ever(func(m manifest) bool { return !m.declares(tokenValue) }) {
		return min(shortest, grace)
	}
	return shortest
}

func (m *model) revoking(c *cluster, t token) {
	s := m.sites[c]
	v, obj := s.values[tokenValue], c.live(c.applied.object)
	declared := obj != nil && time.Since(obj.CreationTimestamp.Time) > callTimeout && obj.SecretName() == s.podsRead &&
		!s.ever(func(m manifest) bool { return !m.declares(tokenValue) || m.secret != s.podsRead })
	switch {
	case t.cluster != c:
		m.failf("P5", "%s revoked another cluster's credential", c.name)
	case t.expired():
	case t.secret == v.data && v.declared && !v.gone && !s.muddled:
		m.failf("P5", "%s revoked the credential in use", c.name)
	case s.lostLedger || m.world.setBack != 0:
	case t.secret == string(s.running[tokenValue]) && declared:
		m.failf("P5", "%s revoked the credential that its pods still run with", c.name)
	case !s.replacedAt[t.secret].IsZero() && time.Since(s.replacedAt[t.secret]) < m.graceAtCall(c):
		m.failf("P5", "%s revoked a credential in its grace period", c.name)
	}
}

// checkAccounted holds at every moment.
func (m *model) checkAccounted() {
	for id, token := range m.world.tokens {
		if token.cluster != nil && token.cluster.objects[ref{credentialKind, id}] == nil {
			m.failf("P5", "credential %s works and has no IssuedCredential", id)
		}
	}
}

// credential returns the one with a secret, unless it has been revoked.
func (m *model) credential(secret string) (token, bool) {
	for _, t := range m.world.tokens {
		if t.secret == secret {
			return t, true
		}
	}
	return token{}, false
}

// checkTidy holds once every grace period is over: a credential that is not in use is revoked, or people are told.
func (m *model) checkTidy() {
	for id, token := range m.world.tokens {
		c := token.cluster
		if c == nil || m.failed() || token.secret == m.sites[c].values[tokenValue].data || token.secret == textIn(c.peek(c.applied.secret), tokenValue) {
			continue
		}
		s, listed := m.sites[c], c.objects[ref{credentialKind, id}].(*v1alpha1.IssuedCredential)
		reason := conditions.GetReason(listed, "Ready")
		deadline, _ := time.Parse(time.RFC3339, string(listed.Spec.RevokeAt))
		switch {
		case reason == v1alpha1.ReleasedReason && !c.applied.declares(tokenValue), s.muddled:
		case reason == v1alpha1.RetiredReason && s.succeeded && s.lostLedger: // It waits for an object that is gone.
		case deadline.After(time.Now()) && s.hadLongGrace: // It keeps the deadline that it had when its value or its object went.
		case s.everTouched && slices.Contains([]string{v1alpha1.OrphanedReason, v1alpha1.ReleasedReason}, reason):
		case s.editHidden && s.lostLedger && strings.HasPrefix(textIn(c.peek(c.applied.secret), tokenValue), typedByHand): // An edit that was backed up stands in its place.
		case !isReady(c.object()): // It waits for its successor to be published.
		default:
			m.failf("P5", "credential %s is not in use, still works, and is %s", id, reason)
		}
	}
}

// writeOff forgets the credentials of a cluster that is lost, as the manual says to. Its pods go too.
func (m *model) writeOff(c *cluster) {
	for id, token := range m.world.tokens {
		if token.cluster == c {
			token.cluster = nil
			m.world.tokens[id] = token
		}
	}
	s := m.sites[c]
	s.good, s.pods, s.reading = nil, pods{mayRestart: true}, reading{unkept: true}
}
