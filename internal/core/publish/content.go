// Package publish renders the Secret from a draft that has every value, and decides how it is written and rolled out.
package publish

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/templates"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Content is the declared keys of the Secret.
type Content struct {
	// values has the visible ones, and rendered the templates and the details of credentials.
	values, rendered map[string][]byte
	// showPrevious has the values whose previous one a template asks for.
	showPrevious map[string]bool
}

// All returns every key.
func (c Content) All() map[string][]byte { return dict.Overlay(c.values, c.rendered) }

// Digest returns what a record has for the content.
func (c Content) Digest() string { return record.DataDigest(c.All()) }

// Frozen has the text of the templates that cannot be rendered, because they show something that is lost.
type Frozen map[string][]byte

// Render renders for the present moment, except that a mere repair brings back what was there.
func Render(d draft.Draft, frozen Frozen) (Content, *unready.Problem) {
	if d.Mode == draft.Repair {
		return renderAsLast(d, frozen)
	}
	return render(d, frozen, d.InGrace)
}

// RenderAsLast renders with the previous values that the last publication showed.
func RenderAsLast(d draft.Draft) (Content, *unready.Problem) { return renderAsLast(d, nil) }

func renderAsLast(d draft.Draft, frozen Frozen) (Content, *unready.Problem) {
	return render(d, frozen, func(name string) bool { return d.Entry(name).PreviousInUse })
}

// render takes for which values `previous` is not empty.
func render(d draft.Draft, frozen Frozen, hasPrevious func(name string) bool) (Content, *unready.Problem) {
	c, inputs := Content{map[string][]byte{}, map[string][]byte{}, map[string]bool{}}, map[string][]byte{}
	for _, name := range d.Spec.Names {
		entry, hidden := d.Entry(name), d.Spec.Parts[name].Hidden
		inputs[name] = entry.Data
		if !hidden {
			c.values[name] = entry.Data
		}
		if !d.Spec.IsIssued(name) || entry.Credential == nil {
			continue
		}
		for _, detail := range dict.Keys(entry.Credential.Details) {
			key := name + "." + detail
			if d.Spec.HasKey(key) || len(key) > validation.DNS1123SubdomainMaxLength {
				return c, unready.Invalid("spec.values.%s also gives the key %q, which is declared already or too long; rename one of them", name, key)
			}
			inputs[key] = []byte(entry.Credential.Details[detail])
			if !hidden {
				c.rendered[key] = inputs[key]
			}
		}
	}

	texts := maps.Clone(d.Spec.Secret.Template)
	maps.DeleteFunc(texts, func(key, _ string) bool { return frozen[key] != nil })
	rendered, err := templates.All(texts, inputs, func(name string) []byte {
		c.showPrevious[name] = true
		if hasPrevious(name) {
			return d.Entry(name).Previous
		}
		return nil
	})
	if err != nil {
		return c, unready.Because(v1alpha1.TemplateFailedReason, "spec.secret.template.%s", err)
	}
	maps.Copy(c.rendered, frozen)
	maps.Copy(c.rendered, rendered)
	return c, nil
}

// showsAny reports whether a template's text depends on what some values had lost at the start, by rendering it with two stand-ins.
func showsAny(d draft.Draft, key string, holes []string) bool {
	var results [2][]byte
	for i, standIn := range [][]byte{[]byte("one"), []byte("another")} {
		inputs := map[string][]byte{}
		for _, name := range d.Spec.Names {
			entry := d.Entry(name)
			inputs[name] = entry.Data
			if entry.Lost() || slices.Contains(holes, name) && d.Starting[name].Lost() {
				inputs[name] = standIn
			}
			for detail, text := range cmp.Or(entry.Credential, &record.Credential{}).Details {
				inputs[name+"."+detail] = []byte(text)
			}
		}
		rendered, err := templates.All(map[string]string{key: d.Spec.Secret.Template[key]}, inputs, func(name string) []byte {
			if slices.Contains(holes, name) {
				return standIn
			}
			return nil
		})
		if err != nil {
			return true
		}
		results[i] = rendered[key]
	}
	return !bytes.Equal(results[0], results[1])
}
