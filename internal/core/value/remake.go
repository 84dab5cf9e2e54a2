package value

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Whether a derived value may be made again, and what then becomes of the old one.

// referDiscard refuses to replace bytes that do not match their inputs, if those bytes are someone else's work.
func (m *maker) referDiscard(v derivation) *unready.Problem {
	entry := m.Entry(v.Name)
	mismatch := fmt.Sprintf("%q of Secret %q does not belong to %s, or is in a form that its source cannot check", v.Name, m.Target.Name, v.describeInputs())
	switch setter := m.Setter(v.Name); {
	case setter != "":
		return unready.Conflict("%s; correct the key in %s, which sets it, or declare it as existing", mismatch, setter)
	case !m.Wrote(v.Name) && bytes.Equal(m.Live.Data[v.Name], entry.Data) && !inputOvertaken(m.Draft, v):
		return m.Require(m.InSecret(v.Name), record.RecordSide, unready.Conflict(
			"%s; put what it was made from in the Secret, declare it as existing, or run %s to make a new one and keep those bytes", mismatch, m.Commands.Resolve(record.RecordSide, v.Name)))
	case !derive.IsRecipe(entry.Recipe) && m.IsPublished(v.Name) && !inputReplaced(m.Draft, v):
		return unready.Because(v1alpha1.ValueMissingReason, "%s; it comes from an earlier source, so to replace it, raise rotation.revision of %q", mismatch, v.Of)
	}
	return nil
}

// referLockedInput refuses to make a locked hash or token again for a new input, unless someone has ruled that it is to follow.
func (m *maker) referLockedInput(v derivation) *unready.Problem {
	if !m.Spec.IsLocked(v.Name) || v.Companion || m.Unseen(v.Name) {
		return nil
	}
	problem := m.Require(draft.Dispute{Key: v.Name, From: record.RecordSide, Data: m.Entry(v.Name).Data}, record.RecordSide, unready.Conflict(
		"%q is locked, and would no longer belong to %s; undo that change, or run %s to make it again and keep the old one",
		v.Name, v.describeInputs(), m.Commands.Resolve(record.RecordSide, v.Name)))
	if problem == nil {
		m.Flag(v.Name, draft.Permitted)
	}
	return problem
}

// inputReplaced reports whether an input has a newer version than the one last published.
func inputReplaced(d draft.Draft, v derivation) bool {
	return slices.ContainsFunc(v.Inputs, func(in spec.Input) bool {
		last, entry := d.LastPublished(in.Key).Version, d.Entry(in.Key)
		readAgain := d.Spec.IsRead(in.Key) && entry.Replaces == 0 // After its copy was lost.
		return in.Secret == nil && last > 0 && entry.Version > last && !readAgain
	})
}

// inputOvertaken reports whether an input that was adopted from the Secret has been rotated since, before anything was published.
func inputOvertaken(d draft.Draft, v derivation) bool {
	return slices.ContainsFunc(v.Inputs, func(in spec.Input) bool {
		entry := d.Entry(in.Key)
		return in.Secret == nil && len(entry.Previous) > 0 && !entry.Verbatim && bytes.Equal(entry.Previous, d.Live.Data[in.Key])
	})
}

// withPrevious returns the next entry with the right previous value. A CA is rotated, and clients trust both roots for the grace period. If the
// new root is then signed again, it must not displace the old one. Nor does a public key that is only encoded anew become its own previous value.
func withPrevious(d draft.Draft, v derivation, next record.Entry) record.Entry {
	old, expires := d.Entry(v.Name), d.Spec.Expires(v.Name)
	switch {
	case !v.Companion:
	case !old.Lost():
		reencoded := !expires && !inputReplaced(d, v)
		resigned := expires && d.InGrace(v.Name) && certificate.SameKey(old.Data, next.Data) && !certificate.SameKey(old.Previous, old.Data)
		if reencoded || resigned {
			return draft.StandingIn(old, next)
		}
	case old.Version == 0:
	case !inputReplaced(d, v):
		return draft.StandingIn(old, next)
	case expires && d.Entry(v.Inputs[0].Key).Replaces > 0:
		next.Replaces, next.PreviousInUse = old.Version, true // If a template is to show the lost certificate, that is reported.
	}
	return next
}

// cannotDerive returns the problem for a failed derivation. It is the spec's fault only if no input came from outside.
func cannotDerive(d draft.Draft, v derivation, err error) *unready.Problem {
	reason := v1alpha1.InvalidSpecReason
	switch {
	case errors.Is(err, derive.ErrExpired):
		reason = v1alpha1.ExpiredReason
	case slices.ContainsFunc(v.Inputs, func(in spec.Input) bool { return in.Secret != nil || d.Entry(in.Key).Verbatim }):
		reason = v1alpha1.ValueMissingReason
	}
	problem, first := unready.Because(reason, "%q cannot be made from %s: %s", v.Name, v.describeInputs(), err), v.Inputs[0].Key
	if recipe, _ := d.Spec.Settings(first); recipe != "" && recipe != d.Entry(first).Recipe {
		problem.Message += fmt.Sprintf("; the edited settings of %q apply once its rotation.revision is raised", d.Spec.Parts[first].Of)
	}
	return problem
}

func (v derivation) describeInputs() string {
	var list []string
	for _, in := range v.Inputs {
		if in.Secret == nil {
			list = append(list, strconv.Quote(in.Key))
		} else if !in.Optional {
			list = append(list, prose.SecretKey(*in.Secret, in.Key))
		}
	}
	return prose.FirstFew(list, ", ")
}
