package draft

import (
	"bytes"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Found is the cause of a Change that takes bytes which exist already, or re-encodes them.
const Found Flag = 0

// Change gives a value other bytes. cause is Found, Made or Permitted. Unless it
// is the last, a draft in which a locked value has other bytes cannot be sealed.
func (e *Editor) Change(name string, next record.Entry, cause Flag) {
	e.record.Values[name] = next
	if cause != Found {
		e.Flag(name, cause)
	}
}

// Amend changes what is noted about a value. Its bytes stay as they are.
func (e *Editor) Amend(name string, noted record.Entry) {
	noted.Data = e.Entry(name).Data
	e.record.Values[name] = noted
}

// Forget drops a value, with what has been set aside for it.
func (e *Editor) Forget(name string) {
	delete(e.record.Values, name)
	e.Flag(name, forgotten)
}

// checkLocks stands between every stage and the record. A stage that meets a lock says so in its own
// words, so this is met only if one forgot. A public key follows its private half, which is checked.
func (d Draft) checkLocks() *unready.Problem {
	for _, name := range d.Spec.Names {
		was := d.Starting[name]
		held := d.Spec.IsLocked(name) && !d.Spec.IsPublic(name) && !d.Is(name, Permitted) && !was.Lost()
		if held && !bytes.Equal(was.Data, d.Entry(name).Data) && !d.Unseen(name) {
			return unready.Conflict("%q is locked, and this change would replace it; undo the change", name)
		}
	}
	return nil
}

// Successor returns the entry for the version after old.
func (d Draft) Successor(name string, old record.Entry, data []byte, origin v1alpha1.Origin) record.Entry {
	next := history.Supersede(old, record.Info{
		Version:   old.Version + 1,
		Revision:  d.Spec.Parts[name].Rotation.Revision,
		Replaces:  old.Version,
		Origin:    origin,
		CreatedAt: d.Now.UTC().Truncate(time.Second),
		Source:    record.Source(d.Source),
		Verbatim:  origin != v1alpha1.OriginGenerated,
	})
	next.Data, next.MadeFor = data, d.Object.UID
	next.Recipe, next.Encoding = d.Spec.Settings(name)
	switch last := d.LastPublished(name).Version; {
	case old.Lost():
		next.Previous, next.PreviousEncoding, next.Replaces = nil, "", 0
	case last == 0 && old.MadeFor == d.Object.UID && old.Replaces == 0:
		next.Replaces = 0 // Nobody has seen it.
	case last > 0 && last < old.Version && (len(old.Previous) > 0 || old.PreviousInUse):
		// The version being replaced never reached the Secret. If the one before it is lost, that stays known.
		next.Previous, next.PreviousEncoding, next.Replaces, next.PreviousInUse = old.Previous, old.PreviousEncoding, old.Replaces, len(old.Previous) == 0
	}
	return next
}

// StandingIn returns an entry whose bytes only stand in for old's, so that what came before those is still the previous value.
func StandingIn(old, next record.Entry) record.Entry {
	next.Previous, next.PreviousEncoding, next.Replaces = old.Previous, old.PreviousEncoding, old.Replaces
	next.PreviousInUse, next.GraceFrom = old.PreviousInUse, old.GraceFrom
	return next
}
