package input

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Neighbour is another Secret, and the live GeneratedSecret that keeps it or is about to. Either may be nil.
type Neighbour struct {
	Secret *corev1.Secret
	Owner  *v1alpha1.GeneratedSecret
	// Record is the Secret's, if it has one and an Owner.
	Record *corev1.Secret
}

func (n Neighbour) place() history.Place {
	return history.Place{Name: n.Secret.Name, Secret: n.Secret, Record: n.Record}.Decoded()
}

// published reports whether a reader may take a key of a Secret that has an Owner. Someone
// replaces that Secret with a typo in it, and for a moment it is there for all to read. The stamp
// may have gone with the edit, so the record and the Owner's status have the last word.
func (n Neighbour) published(catalogue spec.Catalogue, key string, crossNamespace bool) bool {
	last, place := n.Owner.Status.Published, n.place()
	c := place.Copies()
	if last.SecretName != n.Secret.Name {
		last = v1alpha1.Published{}
	}
	if place.IsCopy() {
		c.Stamp = nil
	}
	_, isTemplate := n.Owner.Spec.Secret.Template[key]
	if !isTemplate && !c.Stamp.Wrote(key) && !slices.Contains(last.Keys, key) && !catalogue.Of(n.Owner).Declares(key) {
		return !crossNamespace || c.Stamp != nil || last.SecretName != "" // Another writer's key.
	}
	isCurrent := func(h record.Header) bool {
		return last.Lineage == "" || h.Lineage == last.Lineage && h.Sequence >= last.Sequence
	}
	live := ownership.Of(n.Secret, nil)
	stamped := c.Stamp.Wrote(key) && isCurrent(c.Stamp.Header) && !live.Edited(key) && !c.StampIsOld()
	if stamped && live.WroteHere(key) {
		return true // The record may be ahead, in the middle of a rotation.
	}
	if c.Stored == nil || !isCurrent(c.Stored.Header) {
		return stamped
	}
	if entry := c.Stored.Values[key]; !entry.Lost() && !isTemplate {
		// The record also has bytes that were only found, by a reconcile that then failed.
		reported := history.Reported(n.Owner, key)
		shown := reported.Name != "" && reported.Version == entry.Version || c.Stamp.Wrote(key) && c.Stamp.Values[key].Version == entry.Version
		return bytes.Equal(entry.Data, n.Secret.Data[key]) && (stamped || shown)
	}
	keys := last.Keys
	if c.Stamp != nil {
		keys = c.Stamp.AllKeys()
	}
	return record.KeysDigest(n.Secret.Data, keys) == c.Stored.Digest || stamped && c.Stored.Digest == "" && c.Stamp.Lineage == c.Stored.Lineage
}

// sharedAsPublished reports whether the consent is for the Secret as it is. One commit removes a key and shares
// the rest, and fails for another reason: the last good Secret still has that key, and no spec ever shared it.
func (n Neighbour) sharedAsPublished(namespace string, labels map[string]string, key string) bool {
	if n.Owner.Status.Published.Generation == n.Owner.Generation {
		return true
	}
	c := n.place().Copies()
	last, has := c.Stored.LastSpec()
	return has && c.Stamp != nil && tenancy.SharesKey(last.ShareWith, namespace, labels, key) && record.KeysDigest(n.Secret.Data, c.Stamp.AllKeys()) == c.Stored.Digest
}
