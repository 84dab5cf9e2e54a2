package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// News describes a write of the Secret. It compares the record with what was last
// published, so it is just as right when an earlier reconcile stored the record and then failed.
func News(d draft.Draft, w *publish.SecretWrite) string {
	byVerb := map[string][]string{}
	for _, name := range d.Spec.Names {
		if verb := verbFor(d, name); verb != nothing {
			byVerb[verb] = append(byVerb[verb], name)
		}
	}
	var parts []string
	for _, verb := range dict.Keys(byVerb) {
		parts = append(parts, verb+" "+prose.Quote(byVerb[verb]...))
	}
	switch {
	case d.Carried != nil:
		parts = append(parts, fmt.Sprintf("carried the values over from Secret %q", d.Carried.Secret))
	case w.Undoes != "" && d.Live.Exists:
		parts = append(parts, "undid an edit by "+w.Undoes)
	case len(parts) == 0:
		parts = append(parts, "no value changed")
	}
	if len(w.SetAside) > 0 {
		parts = append(parts, "set aside the bytes that it found in "+prose.Quote(w.SetAside...))
	}
	if left := undeclaredPruned(d); len(left) > 0 && d.Stamp == nil {
		parts = append(parts, "set aside "+prose.Quote(left...)+", which the pruned Secret had and which is adopted if it is declared")
	}
	if edits := UndoneEdits(d, w); len(edits) > 0 {
		commands := make([]string, len(edits))
		for i, key := range edits {
			commands[i] = d.Commands.Resolve(record.SecretSide, key)
		}
		advice := "to use that edit, run " + prose.FirstFew(commands, " and ")
		if !d.Spec.IsLocked(edits[0]) {
			advice += fmt.Sprintf("; `holdfast set %s` is the way to enter a value", d.Commands.Arguments(edits[0]))
		}
		parts = append(parts, advice)
	}
	action := "updated"
	if !d.Live.Exists || w.Recreate {
		action = "created"
	}
	return fmt.Sprintf("Secret %q %s: %s", d.Target.Name, action, strings.Join(parts, "; "))
}

func undeclaredPruned(d draft.Draft) (keys []string) {
	for _, a := range d.Asides() {
		if a.From == record.PrunedSide && !d.Spec.HasKey(a.Key) && len(d.Status.Values) == 0 {
			keys = append(keys, a.Key)
		}
	}
	return keys
}

// UndoneEdits returns the values of which a write undoes an edit that someone may have meant.
func UndoneEdits(d draft.Draft, w *publish.SecretWrite) []string {
	return slices.DeleteFunc(slices.Clone(w.SetAside), func(key string) bool {
		aside, _ := d.Aside(key, d.Live.Data[key])
		edited := (d.Stamp == nil || d.Live.Edited(key)) && aside.From == record.SecretSide && aside.Ruling == draft.Undecided
		own := d.Spec.HasValue(key) && !d.Spec.IsRead(key) && !d.Spec.IsIssued(key) && !d.Spec.IsDerived(key) && d.Keeper(key) == ""
		return !edited || !own || !d.IsPublished(key)
	})
}

const nothing = "-"

// verbFor says what has happened to a value since it was last published. Most verbs are its origin.
func verbFor(d draft.Draft, name string) string {
	entry, last := d.Entry(name), d.LastPublished(name)
	switch {
	case entry.Version > last.Version && order.Order{Verb: order.Rollback, Value: name, Version: last.Version}.IsOn(d.Object):
		return "rolled back"
	case entry.Origin == v1alpha1.OriginRestored && (d.Stored == nil || d.Stored.Values[name].Version < entry.Version):
	case entry.Version == last.Version && last.Encoding != "" && last.Encoding != entry.Encoding && !entry.Lost():
		return "re-encoded"
	case entry.Version > last.Version && entry.MadeFor != d.Object.UID && d.Wrote(name) && !bytes.Equal(entry.Data, d.Live.Data[name]):
		return "replaced"
	case entry.Version <= last.Version || entry.MadeFor != d.Object.UID:
		return nothing
	case entry.Origin == v1alpha1.OriginGenerated && entry.Version > 1 && d.Spec.IsDerived(name):
		return "renewed"
	case entry.Origin == v1alpha1.OriginGenerated && entry.Version > 1:
		return "rotated"
	}
	return string(entry.Origin)
}
