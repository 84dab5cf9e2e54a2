package history

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Copies is a place's record and stamp, as far as they count. Either may be nil, and neither may be changed.
type Copies struct {
	Stored *record.Record
	Stamp  *record.Stamp
	// CopiedIn is true if the Secret has a stamp from another namespace, which does not count.
	CopiedIn bool
}

// Copies returns as much as can be read of the place.
func (p Place) Copies() Copies {
	c, _ := p.read()
	return c
}

// read decodes the copies. What cannot be read is never taken for absent.
func (p Place) read() (c Copies, problem *unready.Problem) {
	d := p.Decoded().decoded
	c.Stored = d.stored
	switch {
	case errors.Is(d.storedErr, record.ErrNewer):
		return c, unready.Conflict("record %q %s; upgrade the controller", p.Record.Name, d.storedErr)
	case errors.Is(d.storedErr, record.ErrDamaged):
		return c, unready.Conflict("record %q %s; restore it from a backup", p.Record.Name, d.storedErr)
	case d.storedErr != nil:
		return c, unready.Conflict("record %q %s; name another Secret", p.Record.Name, d.storedErr)
	case p.Secret == nil:
		return c, nil
	case slices.Contains(ownership.ReservedTypes, p.Secret.Type):
		return c, unready.Conflict("Secret %q has type %s, which Holdfast neither reads nor writes; name another Secret", p.Name, p.Secret.Type)
	}
	// People copy Secrets between namespaces with their annotations. Such a stamp says nothing about this namespace's record.
	c.Stamp = d.stamp
	if c.Stamp != nil && c.Stored != nil && copied(c.Stamp.Header, p.Secret) && c.Stored.Namespace != c.Stamp.Namespace {
		c.Stamp, c.CopiedIn = nil, true
	}
	switch {
	case errors.Is(d.stampErr, record.ErrNewer):
		return c, unready.Conflict("the annotation %s on Secret %q %s; upgrade the controller", v1alpha1.StampAnnotation, p.Name, d.stampErr)
	case d.stampErr != nil && c.Stored == nil:
		return c, unready.Conflict("Secret %q has no record and its annotation %s %s; restore either one", p.Name, v1alpha1.StampAnnotation, d.stampErr)
	}
	return c, nil
}

// copied reports whether a record or a stamp is known to have been written in another namespace than the one that it is in.
func copied(header record.Header, in *corev1.Secret) bool {
	return header.Namespace != "" && header.Namespace != in.Namespace
}

// isOf reports whether either copy has a lineage.
func (c Copies) isOf(lineage string) bool {
	return c.Stored != nil && c.Stored.Lineage == lineage || c.Stamp != nil && c.Stamp.Lineage == lineage
}

// StampIsOld reports whether the record knows that a later version of a value has been published than the stamp shows.
func (c Copies) StampIsOld() bool {
	if c.Stored == nil || c.Stamp == nil || c.Stamp.Lineage != c.Stored.Lineage || c.Stamp.Sequence >= c.Stored.Sequence {
		return false
	}
	return dict.Any(c.Stored.Values, func(name string, entry record.Entry) bool {
		return Compare(entry, record.Entry{Info: c.Stamp.Values[name]}) == Ahead && (entry.Lost() || !entry.GraceFrom.IsZero())
	})
}
