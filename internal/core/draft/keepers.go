package draft

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
)

// Flux applies a key from Git, or an operator owns the Secret. Whatever Holdfast wrote there would be
// set back. Such a party is the value's keeper: it decides the value, and Holdfast only remembers it.

// Keeper names who decides a value in Holdfast's place, if anyone. An owner keeps all the Secret's values.
func (d Draft) Keeper(name string) string { return cmp.Or(d.Setter(name), d.Live.Owner) }

// Setter names the keeper that sets this very key, if one does.
func (d Draft) Setter(name string) string {
	if d.Entry(name).InGit {
		return d.Live.Flux
	}
	return d.Enforcer(name)
}

// Enforcer names the keeper that set a key's present bytes, if one did. An owner may write under any manager's name,
// so for an adopted value every program counts. For one that Holdfast generated, only the owner's known names do.
func (d Draft) Enforcer(key string) string {
	enforcer := d.Live.Enforcer(ownership.Key(key))
	if enforcer != "" && enforcer == d.Live.Owner && d.Knows(key) && !d.Entry(key).Verbatim && !d.Live.SetByOwner(key) {
		return ""
	}
	return enforcer
}

// ProgramOf names the program, if any, whose work it would split or undo to give an existing value other bytes.
func (d Draft) ProgramOf(name string) string {
	if !d.Spec.IsExisting(name) {
		return ""
	}
	entry, beside := d.Entry(name), d.Beside()
	for _, manager := range d.Live.Programs(name) {
		inCompany := slices.ContainsFunc(d.Live.KeysOf(manager), func(key string) bool { return beside[key] != nil })
		if !d.Live.WroteStamp(manager) && (inCompany || entry.Version > 1 && entry.Origin == v1alpha1.OriginAdopted) {
			return manager
		}
	}
	return ""
}

// Beside returns the Secret's keys that are not Holdfast's. One that it made or read stays its own, also once the stamp has gone.
func (d Draft) Beside() map[string][]byte {
	others := maps.Clone(d.Live.Data)
	maps.DeleteFunc(others, func(key string, data []byte) bool {
		entry := d.Entry(key)
		return d.Spec.HasKey(key) || d.Stamp.Wrote(key) || (!entry.Verbatim || entry.Origin == v1alpha1.OriginRead) && d.Knows(key) && d.Has(key, data)
	})
	return others
}
