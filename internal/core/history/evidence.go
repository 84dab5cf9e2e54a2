package history

import (
	"cmp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Objects are created again under old names, and people copy Secrets between namespaces with their annotations.
// So a name is no evidence that a place belongs to an object's history. These are the signs that count.

// HeldBy reports whether a record, which may be nil, is under an object's name. One that was copied from another namespace names another object.
func HeldBy(obj *v1alpha1.GeneratedSecret, r *record.Record) bool {
	return r != nil && r.Holder == obj.Name && cmp.Or(r.Namespace, obj.Namespace) == obj.Namespace
}

// PublishedBy reports whether this very object, and not an earlier one of its name, is known to have published a record.
func PublishedBy(obj *v1alpha1.GeneratedSecret, r *record.Record) bool {
	if last := obj.Status.Published; last.SecretName == r.Secret && last.Lineage == r.Lineage {
		return true
	}
	return r.PublishedFor == obj.UID || r.PublishedFor == "" && len(r.Values) > 0 && allMadeFor(r, obj)
}

func allMadeFor(r *record.Record, obj *v1alpha1.GeneratedSecret) bool {
	return !dict.Any(r.Values, func(_ string, entry record.Entry) bool { return entry.MadeFor != obj.UID })
}

// WrittenHere reports whether Holdfast wrote the place in its present namespace.
func (p Place) WrittenHere() bool {
	c := p.Copies()
	if c.Stored != nil {
		return !copied(c.Stored.Header, p.Record)
	}
	return c.Stamp != nil && c.Stamp.Namespace == p.Secret.Namespace
}

// IsCopy reports whether the place is a Secret that was copied from another namespace without its record.
func (p Place) IsCopy() bool {
	c := p.Copies()
	return c.Stored == nil && c.Stamp != nil && copied(c.Stamp.Header, p.Secret)
}

// Rendered reports whether the Secret has been, or is about to be, written from the merged record as that is now.
func (m Memory) Rendered() bool {
	return len(m.Merged.Spec) > 0 || m.Stamp != nil && m.Stamp.Sequence >= m.Merged.Sequence
}

// LastPublication returns the place where an object last published and what is known there, or nil if there is none.
// ownsTarget is true if the target's values are the object's even under another holder's name.
func LastPublication(obj *v1alpha1.GeneratedSecret, target Place, former []Place, ownsTarget bool) (last Place, values *record.Record) {
	var best, latest record.Header
	status := obj.Status.Published
	for _, place := range append([]Place{target}, former...) {
		m, problem := place.Recall(obj)
		if problem != nil || m.Merged == nil || place.IsCopy() || m.Merged.Lineage != cmp.Or(status.Lineage, latest.Lineage, m.Merged.Lineage) {
			continue
		}
		if m.Merged.Sequence > latest.Sequence {
			latest = m.Merged.Header
		}
		isTarget, reported := place.Name == target.Name, place.Name == status.SecretName
		ours := place.Rival == "" && (HeldBy(obj, m.Merged) || isTarget && ownsTarget)
		published := m.Rendered() || (reported || len(former) == 0) && (m.Stamp != nil || m.Merged.Digest != "")
		isRival := func(p Place) bool {
			return p.Secret != nil && p.Stored() != nil && p.Stored().Lineage != m.Merged.Lineage
		}
		if !reported && place.Secret == nil && slices.ContainsFunc(former, isRival) {
			published = false // The record of a first attempt has been left here, and the Secret in use is the former one.
		}
		if ours && published && (isTarget || reported) && m.Merged.Sequence > best.Sequence {
			last, values, best = place, m.Merged, m.Merged.Header
		}
	}
	if latest.Sequence > best.Sequence && last.Name != status.SecretName {
		return Place{}, nil // It is a place that was left behind.
	}
	return last, values
}
