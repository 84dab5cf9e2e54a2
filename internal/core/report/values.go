// Package report words what the status and events say of a decision.
package report

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// Values returns the status of each value of a draft that is being published, and asks to be woken for the next rotation.
func Values(d draft.Draft, health credential.Health) (all []v1alpha1.ValueStatus, needs stage.Needs) {
	for _, name := range d.Spec.Names {
		entry := d.Entry(name)
		issued := cmp.Or(entry.Credential, &record.Credential{})
		_, expiry := d.Spec.Term(name, entry.Data)
		next := when.Earliest(value.Schedule(d, name))
		needs.Wake(next, d.Now)
		all = append(all, v1alpha1.ValueStatus{
			Name:          name,
			Origin:        entry.Origin,
			Revision:      entry.Revision,
			Version:       entry.Version,
			CreatedAt:     metav1.NewTime(entry.CreatedAt),
			NextRotation:  metav1.NewTime(next).Rfc3339Copy(),
			ExpiresAt:     metav1.NewTime(cmp.Or(expiry, issued.Expires)).Rfc3339Copy(),
			Credential:    issued.ID,
			Source:        v1alpha1.Source(entry.Source),
			Replaces:      entry.Replaces,
			PreviousInUse: entry.PreviousInUse,
			KeptBy:        d.Keeper(name),
			Note:          note(d, health, name),
		})
	}
	return all, needs
}

const lockedNote = "it is locked, so its bytes stay as they are; the edited settings apply once it is unlocked"

func note(d draft.Draft, health credential.Health, name string) string {
	entry := d.Entry(name)
	recipe, encoding := d.Spec.Settings(name)
	switch {
	case editWaits(d, name):
		return lockedNote
	case entry.Refusal != "" && d.Spec.Parts[name].Rotation.Revision == entry.Revision:
		return refusalNote(entry)
	case d.IssuedElsewhere(entry):
		return fmt.Sprintf("it was issued elsewhere, so it is not rotated on time or revoked from here; if that place is gone, annotate this object with %s=%s", v1alpha1.ClaimAnnotation, d.Home)
	case health.AwaitsTurn(d, name) && awaitsRotation(d, name):
		return "its rotation waits until the previous login has been revoked"
	case entry.Differs != "" && d.Spec.IsDerived(name):
		return fmt.Sprintf("it was adopted, and departs from its settings in %s until it is next made", entry.Differs)
	case recipe != "" && (recipe != entry.Recipe || encoding != entry.Encoding && !d.Spec.FitsEncoding(name, entry.Data)):
		return "the edited settings apply from the next rotation"
	}
	return ""
}

func awaitsRotation(d draft.Draft, name string) bool {
	state, _ := value.Classify(d, name)
	return state == value.Due || value.IsRequested(d, name)
}

// editWaits reports whether a lock holds back an edit that would otherwise change a value's bytes at once.
func editWaits(d draft.Draft, name string) bool {
	if !d.Spec.IsLocked(name) {
		return false
	}
	entry := d.Entry(name)
	recipe, encoding := d.Spec.Settings(name)
	_, isKey := d.Spec.Parts[name].Generator.(*keys.Pair)
	return value.EditWaits(entry) || recipe == entry.Recipe && encoding != entry.Encoding && (isKey || !entry.Verbatim) && !d.Spec.FitsEncoding(name, entry.Data)
}

func refusalNote(entry record.Entry) string {
	return fmt.Sprintf("revision %d did not rotate the value because %s; raise it again once that no longer holds", entry.Revision, entry.Refusal)
}

// RefusedRotations describes the requests that the draft has used up and the Secret does not show yet.
func RefusedRotations(d draft.Draft) (lines []string) {
	for _, name := range d.Spec.Names {
		if entry := d.Entry(name); entry.Refusal != "" && entry.Revision > d.LastPublished(name).Revision {
			lines = append(lines, fmt.Sprintf("%q: %s", name, refusalNote(entry)))
		}
	}
	return lines
}

// WaitingEdits describes the edits that a lock holds back and the status does not show yet.
func WaitingEdits(d draft.Draft) (lines []string) {
	for _, name := range d.Spec.Names {
		if editWaits(d, name) && history.Reported(d.Object, name).Note != lockedNote {
			lines = append(lines, fmt.Sprintf("%q: %s", name, lockedNote))
		}
	}
	return lines
}
