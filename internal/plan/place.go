package plan

import (
	"bytes"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Place is a Secret's name and the two copies found under it. Either may be nil.
type Place struct {
	Name   string
	Secret *corev1.Secret
	Record *corev1.Secret
	// Rival is the place's Holder, if that is another live object that has not moved on from it.
	Rival string

	copies *copies
}

// copies is a place's record and stamp, which must not be changed, or why they cannot be read.
type copies struct {
	stored              *record.Record
	stamp               *record.Stamp
	storedErr, stampErr error
}

// Decoded returns the place with its copies decoded once and for all. They must not be replaced afterwards.
func (p Place) Decoded() Place {
	if p.copies != nil {
		return p
	}
	p.copies = &copies{}
	if p.Record != nil {
		p.copies.stored, p.copies.storedErr = record.Decode(p.Record)
	}
	if p.Secret != nil {
		p.copies.stamp, p.copies.stampErr = record.ReadStamp(p.Secret)
	}
	return p
}

// CredentialIDs returns the issued credentials that the record or the stamp mentions.
func (p Place) CredentialIDs() (ids []string) {
	c := p.Decoded().copies
	if c.stored != nil {
		ids = c.stored.CredentialIDs()
	}
	if c.stamp != nil {
		for _, info := range c.stamp.Values {
			if info.Credential != nil {
				ids = append(ids, info.Credential.ID)
			}
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !validID.MatchString(id) })
}

var validID = regexp.MustCompile(`^[a-z0-9]{1,63}$`)

// MayBeTorn reports whether the Secret has other bytes than a record that may have been written after its stamp.
// If the Secret was read before that write, they are older than the record's, and only look like a change.
func (p Place) MayBeTorn() bool {
	c := p.Decoded().copies
	if p.Secret == nil || c.stored == nil || c.stamp != nil && c.stamp.Lineage == c.stored.Lineage && c.stamp.Sequence >= c.stored.Sequence {
		return false
	}
	for name, entry := range c.stored.Values {
		if data := p.Secret.Data[name]; len(data) > 0 && !bytes.Equal(data, entry.Data) {
			return true
		}
	}
	return false
}
