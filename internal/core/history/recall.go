package history

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Memory is what the two copies in a place know between them.
type Memory struct {
	Copies
	// Merged has the newer version of each value, and is the caller's to change. It is nil if both copies are.
	Merged *record.Record
	// Foreign is true if the stamp comes from a record of another lineage.
	Foreign bool
	// Differing names the values for which such a Secret has other bytes than the record.
	Differing []string
}

// Values returns all that a Secret and its record know between them, or nil if that is nothing.
func (p Place) Values() (*record.Record, error) {
	m, problem := p.Recall(&v1alpha1.GeneratedSecret{})
	if problem != nil {
		return nil, errors.New(problem.Message)
	}
	return m.Merged, nil
}

// Recall is Combine for a place whose conflicts cannot be settled from here.
func (p Place) Recall(obj *v1alpha1.GeneratedSecret) (Memory, *unready.Problem) {
	m, problem := p.Combine(obj)
	if len(m.Differing) > 0 {
		problem = unready.Conflict("Secret %q and record %q have separate histories and differ in %s; have a GeneratedSecret declare that Secret, and settle it with `holdfast resolve`",
			p.Name, p.Record.Name, prose.Quote(m.Differing...))
	}
	return m, problem
}

// Combine merges the place's two copies. The object's status breaks ties.
func (p Place) Combine(obj *v1alpha1.GeneratedSecret) (m Memory, problem *unready.Problem) {
	if m.Copies, problem = p.read(); problem != nil {
		return m, problem
	}
	if m.Stored != nil {
		m.Merged = m.Stored.Clone()
	}
	// Another namespace's stamp says nothing about an object that has published under this very name here.
	if p.IsCopy() && obj.Status.Published.SecretName == p.Name {
		m.Stamp, m.CopiedIn = nil, true
	}
	if m.Stamp == nil {
		return m, nil
	}

	switch {
	case m.Merged == nil, m.Merged.Lineage != m.Stamp.Lineage && p.lostFirstRace(m.Copies, obj):
		m.Merged = &record.Record{Header: m.Stamp.Header, Missed: m.Stamp.Sequence, Type: p.Secret.Type, Values: map[string]record.Entry{}}
		if copied(m.Stamp.Header, p.Secret) {
			m.Merged.Adopted, m.Merged.RenamedFrom = true, "" // The rename was made in the other namespace.
		}
	case m.Merged.Lineage != m.Stamp.Lineage:
		m.Foreign = true
	case m.Merged.Sequence < m.Stamp.Sequence:
		m.Merged.Header, m.Merged.Missed, m.Merged.Digest, m.Merged.Spec = m.Stamp.Header, m.Stamp.Sequence, "", nil
	}
	s := stamped{Memory: &m, place: p, obj: obj, live: sync.OnceValue(func() *ownership.Secret { return ownership.Of(p.Secret, nil) })}
	for _, name := range dict.Keys(m.Stamp.Values) {
		s.add(name)
	}
	return m, nil
}

// stamped adds a Secret's stamp to a Memory.
type stamped struct {
	*Memory
	place Place
	obj   *v1alpha1.GeneratedSecret
	live  func() *ownership.Secret // Decoding the field managers is costly, and seldom needed.
}

func (s stamped) add(name string) {
	ours, theirs := s.Merged.Values[name], record.Entry{Info: s.Stamp.Values[name]}
	if data, usable := ownership.Value(s.place.Secret, name); usable && slices.Contains(s.Stamp.Keys, name) {
		theirs.Data = data
	}
	switch {
	case s.Foreign && !ours.Lost():
		if !theirs.Lost() && !bytes.Equal(theirs.Data, ours.Data) {
			s.Differing = append(s.Differing, name)
		}
	case s.showsTwin(name, ours, theirs), s.hidesTwin(name, ours, theirs):
		ours = record.Entry{Info: theirs.Info, Data: theirs.Data, Previous: ours.Previous, PreviousEncoding: ours.PreviousEncoding}
		s.Merged.Changes, s.Merged.RestartToken, s.Merged.Digest = s.Stamp.Changes, s.Stamp.RestartToken, ""
	case s.skipped(name, ours, theirs):
		before := Supersede(theirs, ours.Info)
		ours.Previous, ours.PreviousEncoding, ours.Replaces = before.Previous, before.PreviousEncoding, theirs.Version
		ours.PreviousInUse = true // Until it is rendered again, so that no repair publishes this version without it.
	default:
		ours, _ = Merge(ours, s.unedited(name, ours, theirs), FromWitness)
	}
	if ours.Revision < theirs.Revision {
		ours.Revision, ours.Refusal = theirs.Revision, theirs.Refusal
	}
	s.Merged.Values[name] = ours
}

// unedited returns the Secret's copy, with its bytes only if the record needs them and nobody has typed over them.
func (s stamped) unedited(name string, ours, theirs record.Entry) record.Entry {
	if needed := ours.Lost() || Compare(ours, theirs) == Behind; theirs.Lost() || !needed || s.live().Edited(name) {
		return record.Entry{Info: theirs.Info}
	}
	theirs.Origin = v1alpha1.OriginRestored
	return theirs
}

// showsTwin is for a record that was deleted or restored around a rotation, so that one version was made twice.
// It reports whether the Secret's key is the other one, and that is the one in use.
func (s stamped) showsTwin(name string, ours, theirs record.Entry) bool {
	return Compare(ours, theirs) == Forked && s.mayBeTwin(name, ours, theirs) && s.live().Manages(name)
}

// hidesTwin is showsTwin for a hidden value. Only the templates have its bytes, so only the digest of the Secret's data can tell.
func (s stamped) hidesTwin(name string, ours, theirs record.Entry) bool {
	hiddenAndRotated := !slices.Contains(s.Stamp.Keys, name) && theirs.Version > 1 && theirs.Credential == nil
	sameVersion := !ours.Lost() && ours.Version == theirs.Version && ours.Encoding == theirs.Encoding
	if !hiddenAndRotated || !sameVersion || !s.mayBeTwin(name, ours, theirs) {
		return false
	}
	samePublication := s.Stored.Sequence == s.Stamp.Sequence && s.Stored.Digest != ""
	return samePublication && s.Stored.Digest != record.KeysDigest(s.place.Secret.Data, s.Stamp.AllKeys())
}

// mayBeTwin reports whether, of two copies of one version, the record's is not the one that was last published.
func (s stamped) mayBeTwin(name string, ours, theirs record.Entry) bool {
	inStatus := func(entry record.Entry) bool {
		return slices.ContainsFunc(s.obj.Status.Values, func(seen v1alpha1.ValueStatus) bool {
			return seen.Name == name && seen.CreatedAt.Time.Equal(entry.CreatedAt)
		})
	}
	switch oncePublished := !ours.GraceFrom.IsZero(); {
	case ours.CreatedAt.Equal(theirs.CreatedAt):
		return !oncePublished && s.Stored.Changes <= s.Stamp.Changes && s.Stored.RestartToken != s.Stamp.RestartToken
	case oncePublished:
		return inStatus(theirs)
	}
	return !inStatus(ours)
}

// skipped is for a controller that took the Secret's version for unpublished while another was publishing it.
// It reports whether the record's later version therefore has the wrong previous one.
func (s stamped) skipped(name string, ours, theirs record.Entry) bool {
	replacesAnEarlier := ours.Replaces < theirs.Version && (ours.Replaces > 0 || len(ours.Previous) > 0)
	if theirs.Lost() || ours.Lost() || Compare(ours, theirs) != Ahead || !replacesAnEarlier {
		return false
	}
	// A certificate that is signed again, or a public key in a new encoding, keeps the earlier previous value on purpose.
	onPurpose := derive.IsRecipe(ours.Recipe) && (certificate.SameKey(ours.Data, theirs.Data) || ours.Replaces == theirs.Replaces && !ours.GraceFrom.IsZero())
	return !onPurpose && s.live().Manages(name)
}

// lostFirstRace recognises the record of a first reconcile that lost the race to create the Secret, as happens while a backup is being restored.
func (p Place) lostFirstRace(c Copies, obj *v1alpha1.GeneratedSecret) bool {
	if !allMadeFor(c.Stored, obj) || c.Stored.Sequence > 1 || len(c.Stored.SetAside) > 0 {
		return false
	}
	if len(obj.Status.Values) > 0 {
		return obj.Status.Published.Lineage == c.Stamp.Lineage
	}
	// A stalled leader can create the Secret after the record's own was published and deleted. Either may then be in use.
	order, _ := resourceversion.CompareResourceVersion(p.Secret.ResourceVersion, p.Record.ResourceVersion)
	return order <= 0 || ownership.Of(p.Secret, nil).Restored(v1alpha1.ControllerName)
}
