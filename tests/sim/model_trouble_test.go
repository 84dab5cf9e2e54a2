package sim

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Whatever else is wrong, the last good Secret is repaired, and what would expire is renewed or reported.

// unmetInTrouble returns what the controllers have yet to do, or nil.
func (m *model) unmetInTrouble() *violation {
	for _, c := range m.world.clusters {
		obj := c.live(c.applied.object)
		if s := m.sites[c]; m.failed() || obj == nil || s.good == nil || s.home != obj.SecretName() || s.holder != obj.Name || s.muddled || s.squatted {
			continue
		}
		if unmet := m.unmetAt(c, obj); unmet != nil {
			return unmet
		}
	}
	return nil
}

func (m *model) unmetAt(c *cluster, obj *v1alpha1.GeneratedSecret) *violation {
	s, secret := m.sites[c], c.peek(c.applied.secret)
	reason, message := conditions.GetReason(obj, "Ready"), conditions.GetMessage(obj, "Ready")
	// With two histories, or without a record, it is not known what the last good Secret was.
	unknown := s.tangled || s.lostRecord
	// Nor can it be written again if a template shows something that is lost.
	able := !unknown && !m.mayLackPrevious(c) && !obj.Spec.Suspend && !m.world.down[secretWrites] && !slices.ContainsFunc(followed, func(name string) bool {
		outOfReach := name == pepper && s.values[name].data != "" && m.world.down[storeName] && !slices.Contains(m.allBytes(c), s.values[name].data)
		return s.values[name].gone || outOfReach || m.isRewritten(c, name)
	})
	for _, name := range slices.Sorted(maps.Keys(s.good)) {
		if able && (secret == nil || !bytes.Equal(secret.Data[name], s.good[name])) {
			return violated("P2", "%s: the last good Secret was not repaired: %s: %s", c.name, reason, message)
		}
	}
	for _, name := range []string{caCert, ticket, tokenValue} {
		end, renewable := m.termOf(c, name)
		switch {
		case end.IsZero(), unknown:
		case name == caCert && reason == v1alpha1.ValueMissingReason && len(s.values[caKey].chosen) > 0: // Someone chose an edit that is no key.
		case name == tokenValue && reason == v1alpha1.ValueMissingReason && s.lostLedger && s.editHidden: // Its expiry went with the record and the stamp.
		case !time.Now().Before(end) && reason != v1alpha1.ExpiredReason:
			return violated("P3", "%s: %s has expired, and the reason is %s: %s", c.name, name, reason, message)
		case able && renewable && isDue(end.Add(time.Minute)):
			return violated("P3", "%s: %s was not renewed: %s: %s", c.name, name, reason, message)
		}
	}
	return nil
}

// termOf returns when a published value that is still in the Secret ends, or zero, and whether it is Holdfast's to renew.
func (m *model) termOf(c *cluster, name string) (end time.Time, renewable bool) {
	secret := c.peek(c.applied.secret)
	text := textIn(secret, name)
	if text == "" || text != m.sites[c].values[name].text {
		return end, false
	}
	if name != tokenValue {
		return expiryOf(name, text), len(secret.OwnerReferences) == 0
	}
	t, _ := m.credential(text)
	return t.expires, len(secret.OwnerReferences) == 0 && t.cluster == c && !m.world.down[issuerName] && !m.world.throttled && c.applied.declares(tokenValue)
}
