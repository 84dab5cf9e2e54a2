package plan

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
)

// published reports whether a reader may take a key of a Secret that has an Owner. Someone
// replaces that Secret with a typo in it, and for a moment it is there for all to read. The stamp
// may have gone with the edit, so the record and the Owner's status have the last word.
func (n Neighbour) published(key string, abroad bool) bool {
	last := n.Owner.Status.Published
	place := Place{Name: n.Secret.Name, Secret: n.Secret, Record: n.Record}.Decoded()
	m, _ := read(place)
	if last.SecretName != n.Secret.Name {
		last = v1alpha1.Published{}
	} else if isCopy(place) {
		m.stamp = nil
	}
	_, isTemplate := n.Owner.Spec.Secret.Template[key]
	if !isTemplate && !m.stamp.Wrote(key) && !slices.Contains(last.Keys, key) && !Declares(n.Owner, key) {
		return !abroad || m.stamp != nil || last.SecretName != "" // Another writer's key.
	}
	current := func(lineage string, sequence int64) bool {
		return last.Lineage == "" || lineage == last.Lineage && sequence >= last.Sequence
	}
	live := newLiveSecret(n.Secret, nil)
	stamped := m.stamp.Wrote(key) && current(m.stamp.Lineage, m.stamp.Sequence) && !live.edited(key) && !m.stampIsOldCopy()
	if stamped && live.ours(dataKey(key)) && !live.restored(v1alpha1.ControllerName) {
		return true // The record may be ahead, in the middle of a rotation.
	}
	if m.stored == nil || !current(m.stored.Lineage, m.stored.Sequence) {
		return stamped
	}
	if entry := m.stored.Values[key]; !entry.Lost() && !isTemplate {
		// The record also has bytes that were only found, by a pass that then failed.
		reported := slices.ContainsFunc(n.Owner.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == key && v.Version == entry.Version })
		return bytes.Equal(entry.Data, n.Secret.Data[key]) && (stamped || reported || m.stamp.Wrote(key) && m.stamp.Values[key].Version == entry.Version)
	}
	keys := last.Keys
	if m.stamp != nil {
		keys = slices.Concat(m.stamp.Keys, m.stamp.Templates)
	}
	return digestOf(n.Secret.Data, keys) == m.stored.Digest || stamped && m.stored.Digest == "" && m.stamp.Lineage == m.stored.Lineage
}

// stampIsOldCopy reports whether the record knows that a later version of a value has been published than the stamp shows.
func (m memory) stampIsOldCopy() bool {
	if m.stored == nil || m.stamp == nil || m.stamp.Lineage != m.stored.Lineage || m.stamp.Sequence >= m.stored.Sequence {
		return false
	}
	return slices.ContainsFunc(sortedKeys(m.stored.Values), func(name string) bool {
		entry := m.stored.Values[name]
		return m.stamp.Values[name].Version < entry.Version && (entry.Lost() || !entry.GraceFrom.IsZero())
	})
}

// sharedAsPublished reports whether the consent is for the Secret as it is. One commit removes a key and shares
// the rest, and fails for another reason: the last good Secret still has that key, and no spec ever shared it.
func (n Neighbour) sharedAsPublished(namespace string, labels map[string]string, key string) bool {
	if n.Owner.Status.Published.Generation == n.Owner.Generation {
		return true
	}
	m, _ := read(Place{Name: n.Secret.Name, Secret: n.Secret, Record: n.Record})
	var last v1alpha1.GeneratedSecretSpec
	return m.stored != nil && m.stamp != nil && json.Unmarshal(m.stored.Spec, &last) == nil && tenancy.SharesKey(last.ShareWith, namespace, labels, key) &&
		digestOf(n.Secret.Data, slices.Concat(m.stamp.Keys, m.stamp.Templates)) == m.stored.Digest
}

// digestOf returns the digest that a record has for some keys of a Secret.
func digestOf(data map[string][]byte, keys []string) string {
	values := make(map[string][]byte, len(keys))
	for _, key := range keys {
		values[key] = append([]byte{}, data[key]...)
	}
	return content{values: values}.digest()
}
