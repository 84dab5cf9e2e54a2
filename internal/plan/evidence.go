package plan

import (
	"cmp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A name is no evidence that a place belongs to an object's history: objects are created again under old names, and
// people copy Secrets between namespaces with their annotations. These are the signs that count.

// holds reports whether a record is under the object's name. One that was copied from another namespace names another object.
func (p *planner) holds(r *record.Record) bool {
	return r != nil && r.Holder == p.Object.Name && cmp.Or(r.Namespace, p.Object.Namespace) == p.Object.Namespace
}

// writtenHere reports whether Holdfast wrote a place in its present namespace. People copy Secrets with their annotations.
func writtenHere(place Place) bool {
	m, _ := read(place)
	if m.stored != nil {
		return !copied(m.stored.Header, place.Record)
	}
	return m.stamp != nil && m.stamp.Namespace == place.Secret.Namespace
}

// isCopy reports whether a place is a Secret that was copied from another namespace without its record.
func isCopy(place Place) bool {
	m, _ := read(place)
	return m.stored == nil && m.stamp != nil && copied(m.stamp.Header, place.Secret)
}

// publishedIt reports whether this very object, and not an earlier one of its name, is known to have published a record.
func (p *planner) publishedIt(r *record.Record) bool { return publishedBy(p.Object, r) }

func publishedBy(obj *v1alpha1.GeneratedSecret, r *record.Record) bool {
	if last := obj.Status.Published; last.SecretName == r.Secret && last.Lineage == r.Lineage {
		return true
	}
	return r.PublishedFor == obj.UID || r.PublishedFor == "" && len(r.Values) > 0 &&
		!slices.ContainsFunc(sortedKeys(r.Values), func(name string) bool { return r.Values[name].MadeFor != obj.UID })
}

// rendered reports whether a place's Secret has been, or is about to be, written from its record as that is now.
func rendered(m memory) bool {
	return len(m.record.Spec) > 0 || m.stamp != nil && m.stamp.Sequence >= m.record.Sequence
}
