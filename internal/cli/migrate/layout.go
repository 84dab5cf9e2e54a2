package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// layout decides, for each key of the Secret, whether it is a value, a template or `existing`.
//
// The controller can adopt only what the Secret shows. So an input may be generated only if a
// key holds it as it is. One that no key shows can be read again if it is in a store, and
// is otherwise gone: the keys that were made from it must be kept as they are.
type layout struct {
	*draft
	data      *gathered
	templates map[string]string
	// names has the name of the value that each input has become.
	names map[*source]string
	// shared is true if the Secret has other keys too, which a hidden value must not be named after.
	shared bool
}

func (d *draft) layOut(data *gathered, template *secretTemplate, shared bool) error {
	d.spec.Values, d.spec.Secret.Template = map[string]v1alpha1.Value{}, map[string]string{}
	l := layout{d, data, template.Data, map[*source]string{}, shared}
	if len(template.Data) == 0 || template.MergePolicy == "Merge" {
		if data.unnamed != nil {
			return errors.New("dataFrom reads keys that only the store can name, unless you list them under spec.data")
		}
		for name, s := range data.named {
			if _, replaced := template.Data[name]; !replaced {
				l.names[s] = name
			}
		}
	}

	parsed := map[string]*parsedTemplate{}
	for _, key := range sortedKeys(template.Data) {
		switch t, err := parseTemplate(template.Data[key], cmp.Or(template.EngineVersion, "v2")); {
		case err != nil:
			l.keep(key, err)
		case t.alias != "" && l.names[data.source(t.alias)] == "":
			l.names[data.source(t.alias)] = key
		default:
			parsed[key] = t
		}
	}
	l.declareShown()
	for _, key := range sortedKeys(parsed) {
		if err := l.declareTemplate(key, parsed[key]); err != nil {
			l.keep(key, err)
		}
	}
	if len(d.spec.Values) == 0 {
		return errors.New("it has no value to keep")
	}
	return nil
}

func (l layout) keep(key string, why error) {
	l.spec.Values[key] = existing()
	l.notef("key %q is `existing`, so it keeps its bytes and no longer follows its source: %s", key, why)
}

// declareShown declares the inputs that the Secret holds as they are.
func (l layout) declareShown() {
	shown := map[string]*source{}
	for s, key := range l.names {
		shown[key] = s
	}
	for _, key := range sortedKeys(shown) {
		switch s := shown[key]; {
		case s.unmatched != nil:
			l.keep(key, s.unmatched)
		case s.twin == nil:
			l.spec.Values[key] = s.value
		case l.names[s.twin] == "":
			l.keep(key, errors.New("the Secret holds only one half of the key pair"))
		case s.value.SSHKey != nil:
			if public := l.names[s.twin]; public != key+".pub" {
				s.value.SSHKey.PublicName = public
			}
			l.spec.Values[key] = s.value
		}
	}
}

// declareTemplate declares a template with the hidden values that it needs, or nothing.
func (l layout) declareTemplate(key string, t *parsedTemplate) error {
	names, hidden := map[string]string{}, map[string]*source{}
	for _, input := range t.inputs() {
		switch s := l.data.source(input); {
		case l.names[s] != "":
			names[input] = l.names[s]
		case s.unmatched != nil:
			return fmt.Errorf("its template needs %q, and %w", input, s.unmatched)
		case s.value.FromStore == nil:
			return fmt.Errorf("its template needs the generated %q, which no key of the Secret holds as it is", input)
		default:
			names[input] = l.freeName(input, hidden)
			hidden[names[input]] = s
		}
	}
	text, err := t.renamed(names)
	if err != nil {
		return err
	}
	for name, s := range hidden {
		l.names[s], l.spec.Values[name] = name, v1alpha1.Value{FromStore: s.value.FromStore, Hidden: true}
	}
	l.spec.Secret.Template[key] = text
	return nil
}

// freeName returns a name for a hidden value that no key has.
func (l layout) freeName(input string, pending map[string]*source) string {
	taken := slices.Concat(sortedKeys(l.templates), sortedKeys(pending))
	for _, name := range l.names {
		taken = append(taken, name)
	}
	name := input
	for slices.Contains(taken, name) || l.shared && name == input {
		name += "_input"
	}
	return name
}
