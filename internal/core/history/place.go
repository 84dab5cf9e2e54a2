// Package history finds the copies of an object's values and merges them.
//
// Three copies remember a value: the record, the stamp on the Secret, and the object's status. Any of them
// can be deleted or restored from an old backup, and a rename leaves further copies behind.
package history

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Place is a Secret's name and the two copies found under it. Either may be nil.
type Place struct {
	Name   string
	Secret *corev1.Secret
	Record *corev1.Secret
	// Rival is the place's Holder, if that is another live object that has not moved on from it.
	Rival string

	// Released is true for one in another namespace whose object has gone. ReleasedAt is when, if its backup copy says.
	Released   bool
	ReleasedAt time.Time

	decoded *decoded
}

// decoded is a place's record and stamp, which must not be changed, or why they cannot be read.
type decoded struct {
	stored              *record.Record
	stamp               *record.Stamp
	storedErr, stampErr error
}

// Decoded returns the place with its copies decoded once and for all. They must not be replaced afterwards.
func (p Place) Decoded() Place {
	if p.decoded != nil {
		return p
	}
	p.decoded = &decoded{}
	if p.Record != nil {
		p.decoded.stored, p.decoded.storedErr = record.Decode(p.Record)
	}
	if p.Secret != nil {
		p.decoded.stamp, p.decoded.stampErr = record.ReadStamp(p.Secret)
	}
	return p
}

// Stored returns the place's record as it is, or nil. Unlike Recall, it answers during a conflict.
func (p Place) Stored() *record.Record { return p.Decoded().decoded.stored }

// Errors returns why the record and the stamp cannot be read, if they cannot.
func (p Place) Errors() (storedErr, stampErr error) {
	d := p.Decoded().decoded
	return d.storedErr, d.stampErr
}

// Readable returns the place as if a record, or a stamp, that cannot be read were absent.
func (p Place) Readable(withoutRecord, withoutStamp bool) Place {
	d := *p.Decoded().decoded
	if withoutRecord {
		d.storedErr = nil
	}
	if withoutStamp {
		d.stampErr = nil
	}
	p.decoded = &d
	return p
}

// Holder returns the name of the object that last wrote the place, if that can be read.
func (p Place) Holder() string {
	switch c := p.Copies(); {
	case c.Stamp != nil && (c.Stored == nil || c.Stamp.Lineage == c.Stored.Lineage && c.Stamp.Sequence > c.Stored.Sequence):
		return c.Stamp.Holder
	case c.Stored != nil:
		return c.Stored.Holder
	}
	return ""
}

var validID = regexp.MustCompile(`^[a-z0-9]{1,63}$`)

// CredentialIDs returns the issued credentials that the record or the stamp mentions.
func (p Place) CredentialIDs() (ids []string) {
	d := p.Decoded().decoded
	if d.stored != nil {
		ids = d.stored.CredentialIDs()
	}
	if d.stamp != nil {
		for _, info := range d.stamp.Values {
			if info.Credential != nil {
				ids = append(ids, info.Credential.ID)
			}
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !validID.MatchString(id) })
}

// MayBeTorn reports whether the Secret has other bytes than a record that may have been written after its stamp.
// If the Secret was read before that write, they are older than the record's, and only look like a change.
func (p Place) MayBeTorn() bool {
	d := p.Decoded().decoded
	if p.Secret == nil || d.stored == nil || d.stamp != nil && d.stamp.Lineage == d.stored.Lineage && d.stamp.Sequence >= d.stored.Sequence {
		return false
	}
	return dict.Any(d.stored.Values, func(name string, entry record.Entry) bool {
		data := p.Secret.Data[name]
		return len(data) > 0 && !bytes.Equal(data, entry.Data)
	})
}
