package draft

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Someone types a vendor's new key into a Secret, and Holdfast undoes the edit. That key may exist nowhere
// else. So before bytes are overwritten, in the Secret, a store or the record itself, they are set aside in the record.

// maxAsides keeps a program that rewrites a key for ever from filling the record.
const maxAsides = 100

func (d Draft) asideIndex(key string, data []byte) int {
	return slices.IndexFunc(d.asides, func(a record.Aside) bool { return a.Is(key, data) })
}

// Aside returns what is noted of bytes that have been set aside, and whether they have.
func (d Draft) Aside(key string, data []byte) (record.Aside, bool) {
	if i := d.asideIndex(key, data); i >= 0 {
		return d.asides[i], true
	}
	return record.Aside{}, false
}

// Has reports whether the draft has these bytes for a key, as its value or otherwise.
func (d Draft) Has(key string, data []byte) bool {
	return (&record.Record{Values: d.record.Values, SetAside: d.asides}).Has(key, data)
}

// Asides returns them all. They must not be changed.
func (d Draft) Asides() []record.Aside { return d.asides }

// HasUnsavedAsides reports whether something has been set aside in this reconcile.
func (d Draft) HasUnsavedAsides() bool {
	saved := cmp.Or(d.Stored, d.Carried, &record.Record{}).SetAside
	return slices.ContainsFunc(d.asides, func(a record.Aside) bool {
		return !slices.ContainsFunc(saved, func(b record.Aside) bool { return b.Is(a.Key, a.Data) })
	})
}

// SetAside keeps bytes, unless the record has no room.
func (e *Editor) SetAside(key string, from record.Side, data []byte) *unready.Problem {
	since := e.Entry(key).CreatedAt
	next := record.Aside{Key: key, Data: data, From: from, At: when.Later(e.Now.UTC(), since)}
	asides := append(slices.DeleteFunc(slices.Clone(e.asides), func(a record.Aside) bool { return a.Is(key, data) }), next)
	if old, kept := e.Aside(key, data); kept {
		// An edit that is made a second time becomes the newest again.
		isNewest := !old.At.Before(since) && record.NewestAside(e.asides, key, from).Is(key, data)
		if old.Ruling == "" && !old.Deferred && from == record.SecretSide && !isNewest {
			e.asides = asides
		}
		return nil
	}
	trial := *e.record
	trial.SetAside = asides
	if len(asides) > maxAsides || len(trial.Encode()) > corev1.MaxSecretSize {
		return e.noRoom(key, from)
	}
	e.asides = asides
	return nil
}

// Preserve makes it safe to overwrite bytes outside the record.
func (e *Editor) Preserve(key string, from record.Side, data []byte) *unready.Problem {
	if entry := e.Entry(key); len(data) == 0 || bytes.Equal(data, entry.Data) || bytes.Equal(data, entry.Previous) {
		return nil
	}
	if e.Stored != nil && bytes.Equal(data, e.Stored.Values[key].Data) {
		from = record.RecordSide // They are no edit but an earlier version, and must stay known as one.
	}
	return e.SetAside(key, from, data)
}

// Defer sets a program's bytes aside as waiting to be followed.
func (e *Editor) Defer(written Dispute) {
	if e.SetAside(written.Key, written.From, written.Data) == nil {
		e.asides[e.asideIndex(written.Key, written.Data)].Deferred = true
	}
}

func (d Draft) noRoom(key string, from record.Side) *unready.Problem {
	problem := unready.Conflict("the %s has other bytes for %q, which may exist nowhere else, and record %q has no room to keep them; copy them if you need them, and put back what `holdfast get %s` prints, or make room with `holdfast forget %s --set-aside`",
		from, key, record.Name(d.Target.Name), d.Commands.Arguments(key), d.Commands.Arguments(""))
	if from == record.StoreSide {
		problem.Reason = v1alpha1.StoreConflictReason
	}
	return problem
}
