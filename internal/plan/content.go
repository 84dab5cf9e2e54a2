package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/templates"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// content is the declared keys of the Secret: the visible values, and what is derived from values.
type content struct {
	values, derived map[string][]byte
}

func (c content) all() map[string][]byte { return overlay(c.values, c.derived) }

// digest goes only into the record, beside the values themselves.
func (c content) digest() string {
	text, _ := json.Marshal(c.all()) // Sorted, and bytes cannot fail.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// render fills in the content. showsPrevious says for which values `previous`
// is not empty. It returns the names that templates asked that of.
func (p *planner) render(showsPrevious func(name string) bool) (asked map[string]bool, _ *Problem) {
	c, visible := content{map[string][]byte{}, map[string][]byte{}}, map[string][]byte{}
	for _, name := range p.names {
		entry, hidden := p.record.Values[name], p.parts[name].Hidden
		if visible[name] = entry.Data; !hidden {
			c.values[name] = entry.Data
		}
		if !p.issues(name) || entry.Credential == nil {
			continue
		}
		for _, detail := range sortedKeys(entry.Credential.Details) {
			key := name + "." + detail
			if p.declares(key) || len(key) > validation.DNS1123SubdomainMaxLength {
				return nil, invalidf("spec.values.%s also gives the key %q, which is declared already or too long; rename one of them", name, key)
			}
			if visible[key] = []byte(entry.Credential.Details[detail]); !hidden {
				c.derived[key] = visible[key]
			}
		}
	}

	asked = map[string]bool{}
	texts := p.spec.Secret.Template
	if p.upkeep.freezes() {
		texts = maps.Clone(texts)
		maps.DeleteFunc(texts, func(key, _ string) bool { return p.upkeep.frozen[key] != nil })
		c.derived = overlay(c.derived, p.upkeep.frozen)
	}
	rendered, err := templates.All(texts, visible, func(name string) []byte {
		if asked[name] = true; showsPrevious(name) {
			return p.record.Values[name].Previous
		}
		return nil
	})
	if err != nil {
		return nil, problemf(v1alpha1.TemplateFailedReason, "spec.secret.template.%s", err)
	}
	c.derived = overlay(c.derived, rendered)
	p.content = c
	return asked, nil
}

func (p *planner) declares(key string) bool {
	_, isValue := p.parts[key]
	_, isTemplate := p.spec.Secret.Template[key]
	return isValue || isTemplate
}

// showsPrevious is inGrace, except that a mere repair brings back what was there.
func (p *planner) showsPrevious(name string) bool {
	if p.upkeep != nil && !p.upkeep.renews {
		return p.record.Values[name].PreviousInUse
	}
	return p.inGrace(name)
}

// renderNow renders for the present moment, and notes in the record which previous values are in use.
func (p *planner) renderNow() *Problem {
	asked, problem := p.render(p.showsPrevious)
	if problem != nil || p.upkeep.freezes() || p.upkeep != nil && !p.upkeep.renews {
		return problem
	}
	for _, name := range p.names {
		entry, shown := p.record.Values[name], asked[name] && p.inGrace(name)
		if shown && entry.PreviousInUse && len(entry.Previous) == 0 {
			p.passed(p.graceEnd(name, entry.CreatedAt))
			return problemf(v1alpha1.ValueLostReason, "a template uses the previous value of %q, which is not in record %q; restore that from a backup, or, if nothing needs it any more, set rotation.gracePeriod to 0s", name, record.Name(p.Target.Name))
		}
		if entry.PreviousInUse = shown && len(entry.Previous) > 0; entry.PreviousInUse {
			p.passed(p.graceEnd(name, entry.GraceFrom))
		}
		p.record.Values[name] = entry
	}
	return nil
}
