package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// report fills in what status and events say of a decision that succeeds.
func (p *planner) report(d *Decision) {
	var refusals, waiting []string
	for _, name := range p.names {
		entry := p.record.Values[name]
		credential := cmp.Or(entry.Credential, &record.Credential{})
		_, expiry := p.term(name, entry)
		next := earliest(p.schedule(name))
		p.passed(next)
		d.Values = append(d.Values, v1alpha1.ValueStatus{
			NextRotation:  metav1.NewTime(next).Rfc3339Copy(),
			Credential:    credential.ID,
			ExpiresAt:     metav1.NewTime(cmp.Or(expiry, credential.Expires)).Rfc3339Copy(),
			Name:          name,
			Origin:        entry.Origin,
			Revision:      entry.Revision,
			Version:       entry.Version,
			CreatedAt:     metav1.NewTime(entry.CreatedAt),
			Source:        v1alpha1.Source(entry.Source),
			PreviousInUse: entry.PreviousInUse,
			KeptBy:        p.keeper(name),
			Note:          p.note(name, entry),
		})
		if entry.Refusal != "" && entry.Revision > p.lastPublished(name).Revision {
			refusals = append(refusals, fmt.Sprintf("%q: %s", name, refusalNote(entry)))
		}
		if p.editWaits(name, entry) && p.reported(name).Note != p.note(name, entry) {
			waiting = append(waiting, fmt.Sprintf("%q: %s", name, lockedNote))
		}
	}
	if d.Secret != nil {
		d.News, waiting = p.news(d.Secret), append(refusals, waiting...)
	}
	if p.upkeep == nil && !p.outlook.unsettled { // Otherwise the status does not show that it has been said.
		d.Refusals = firstFew(waiting, ". ")
	} else if d.Secret != nil {
		d.Refusals = firstFew(refusals, ". ")
	}
}

const lockedNote = "it is locked, so its bytes stay as they are; the edited settings apply once it is unlocked"

// editWaits reports whether a lock holds back an edit that would otherwise change a value's bytes at once.
func (p *planner) editWaits(name string, entry record.Entry) bool {
	recipe, spelling := p.settings(name)
	_, isKey := p.parts[name].Generator.(*keys.Pair)
	return p.locked(name) && (strings.HasSuffix(entry.Basis, editWaits) ||
		recipe == entry.Recipe && spelling != entry.Spelling && (isKey || !entry.Verbatim) && !p.fitsFormat(name, entry.Data))
}

func (p *planner) note(name string, entry record.Entry) string {
	if p.editWaits(name, entry) {
		return lockedNote
	}
	if entry.Refusal != "" && p.parts[name].Rotation.Revision == entry.Revision {
		return refusalNote(entry)
	}
	if p.unclaimed(entry) {
		return fmt.Sprintf("it was issued elsewhere, so it is not rotated on time or revoked from here; if that place is gone, annotate this object with %s=%s", v1alpha1.ClaimAnnotation, p.Issuing.Home)
	}
	if p.awaitsTurn(name) && (p.rotationRequested(name) || p.due(name)) {
		return "its rotation waits until the previous login has been revoked"
	}
	if entry.Differs != "" && p.derives(name) {
		return fmt.Sprintf("it was adopted, and departs from its settings in %s until it is next made", entry.Differs)
	}
	if recipe, spelling := p.settings(name); recipe != "" && (recipe != entry.Recipe || spelling != entry.Spelling && !p.fitsFormat(name, entry.Data)) {
		return "the edited settings apply from the next rotation"
	}
	return ""
}

func refusalNote(entry record.Entry) string {
	return fmt.Sprintf("revision %d did not rotate the value because %s; raise it again once that no longer holds", entry.Revision, entry.Refusal)
}

// news describes a write by comparing the record with what was last published,
// so it is just as right when an earlier pass stored the record and then failed.
func (p *planner) news(w *SecretWrite) string {
	byVerb := map[string][]string{}
	for _, name := range p.names {
		entry, last := p.record.Values[name], p.lastPublished(name)
		verb := string(entry.Origin)
		switch {
		case entry.Version > last.Version && p.Object.Annotations[v1alpha1.OrderAnnotation] == Order{Rollback, name, last.Version}.Annotation(p.Object):
			verb = "rolled back"
		case entry.Origin == v1alpha1.OriginRestored && (p.stored == nil || p.stored.Values[name].Version < entry.Version):
		case entry.Version == last.Version && last.Spelling != "" && last.Spelling != entry.Spelling && !entry.Lost():
			verb = "re-encoded"
		case entry.Version <= last.Version || entry.MadeFor != p.Object.UID:
			continue
		case entry.Origin == v1alpha1.OriginGenerated && entry.Version > 1 && p.derives(name):
			verb = "renewed"
		case entry.Origin == v1alpha1.OriginGenerated && entry.Version > 1:
			verb = "rotated"
		}
		byVerb[verb] = append(byVerb[verb], name)
	}

	var parts []string
	for _, verb := range sortedKeys(byVerb) {
		parts = append(parts, verb+" "+quoted(byVerb[verb]))
	}
	switch {
	case p.movedFrom != "":
		parts = append(parts, fmt.Sprintf("carried the values over from Secret %q", p.movedFrom))
	case w.Undoes != "" && p.live.exists:
		parts = append(parts, "undid an edit by "+w.Undoes)
	case len(parts) == 0:
		parts = append(parts, "no value changed")
	}
	if len(w.SetAside) > 0 {
		parts = append(parts, "set aside the bytes that it found in "+quoted(w.SetAside))
	}
	action := "updated"
	if !p.live.exists || w.Recreate {
		action = "created"
	}
	return fmt.Sprintf("Secret %q %s: %s", p.Target.Name, action, strings.Join(parts, "; "))
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return firstFew(list, ", ")
}

// firstFew joins a list, cut to a length that suits a condition or an event.
func firstFew(list []string, separator string) string {
	const most = 20
	if len(list) <= most {
		return strings.Join(list, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(list[:most], separator), len(list)-most)
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
