package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// expand fills in the parts. From here on, a value is one part: a private key, its public half, a certificate.
func (p *planner) expand() *Problem {
	p.parts = map[string]spec.Part{}
	for _, name := range sortedKeys(p.spec.Values) {
		if errs := validation.IsConfigMapKey(name); len(errs) > 0 {
			return invalidf("spec.values: %q is not a valid key: %s", name, errs[0])
		}
		parts, err := provider.Requests.Parts(p.spec.Values, name)
		if err != nil {
			return invalidf("spec.values.%s: %s", name, err)
		}
		for _, part := range parts {
			if errs := validation.IsConfigMapKey(part.Name); len(errs) > 0 {
				return invalidf("spec.values.%s gives %q, which is not a valid key: %s", name, part.Name, errs[0])
			}
			if other, taken := p.parts[part.Name]; taken {
				return invalidf("spec.values.%s and spec.values.%s both give the key %q; rename one of them", other.Of, name, part.Name)
			}
			p.parts[part.Name] = part
		}
	}
	p.names = sortedKeys(p.parts)
	for _, name := range p.names {
		if problem := p.order(name, nil); problem != nil {
			return problem
		}
	}
	return nil
}

// order adds a derived value to p.derived, after those that it is made from. path leads to it.
func (p *planner) order(name string, path []string) *Problem {
	part := p.parts[name]
	if part.Deriver == nil || slices.Contains(p.derived, name) {
		return nil
	}
	if i := slices.Index(path, name); i >= 0 {
		return invalidf("spec.values.%s is made from itself, in the cycle %s; break the cycle", part.Of, strings.Join(append(path[i:], name), " -> "))
	}
	for _, in := range part.Inputs {
		if in.Secret != nil {
			continue
		}
		if _, declared := p.parts[in.Key]; !declared {
			return invalidf("spec.values.%s is made from %q, which spec.values does not have; declare it, with hidden: true if it is not to be in the Secret", part.Of, in.Key)
		}
		if p.parts[in.Key].Companion && !part.Companion {
			return invalidf("spec.values.%s is made from %q, which is public; name the private key, %q", part.Of, in.Key, p.parts[in.Key].Of)
		}
		if problem := p.order(in.Key, append(path, name)); problem != nil {
			return problem
		}
	}
	p.derived = append(p.derived, name)
	return nil
}

func (p *planner) derives(name string) bool { return p.parts[name].Deriver != nil }

// reads reports whether a value is a copy of one that is kept elsewhere.
func (p *planner) reads(name string) bool {
	return p.parts[name].FromStore != nil || p.parts[name].FromSecret != nil
}
