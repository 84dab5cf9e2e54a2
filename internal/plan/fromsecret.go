package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// Neighbours is what an object's fromSecret and signedBySecret fields lead to.
type Neighbours struct {
	// Secrets has an entry for each of SecretsOf. It may leave out one whose namespace gives no consent.
	Secrets map[types.NamespacedName]Neighbour
	// Labels are those of the object's namespace.
	Labels map[string]string
	// Confined is true if the controller sees no other namespace.
	Confined bool
	// Cycle, if set, leads from the object through those that it reads from, back to itself.
	Cycle []string
}

// Neighbour is another Secret, and the live GeneratedSecret that keeps it or is about to. Either may be nil.
type Neighbour struct {
	Secret *corev1.Secret
	Owner  *v1alpha1.GeneratedSecret
	// Record is the Secret's, if it has one and an Owner.
	Record *corev1.Secret
}

// SecretsOf returns the Secrets that the object reads, sorted.
func SecretsOf(obj *v1alpha1.GeneratedSecret) (names []types.NamespacedName) {
	for _, value := range obj.Spec.Values {
		if source := secretSourceOf(value); source != nil && validateSecretSource(*source) == nil {
			names = append(names, resolve(*source, obj.Namespace))
		}
	}
	slices.SortFunc(names, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(names)
}

func secretSourceOf(value v1alpha1.Value) *v1alpha1.SecretSource {
	switch {
	case value.FromSecret != nil:
		return &value.FromSecret.SecretSource
	case value.Certificate != nil && value.Certificate.SignedBySecret != nil:
		return &value.Certificate.SignedBySecret.SecretSource
	}
	return nil
}

func resolve(source v1alpha1.SecretSource, namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(source.Namespace, namespace), Name: source.Name}
}

func validateSecretSource(source v1alpha1.SecretSource) error {
	if errs := append(validation.IsDNS1123Subdomain(source.Name), validation.IsDNS1123Label(cmp.Or(source.Namespace, "own"))...); len(errs) > 0 {
		return fmt.Errorf("the name or namespace of the Secret is not valid: %s", errs[0])
	}
	if record.IsName(source.Name) {
		return fmt.Errorf("%q is a record, and those are not read; name the Secret itself", source.Name)
	}
	return nil
}

func (p *planner) validateSharing() *Problem {
	for _, name := range p.names {
		part := p.parts[name]
		source := secretSourceOf(part.Value)
		if source == nil {
			continue
		}
		if err := validateSecretSource(*source); err != nil {
			return invalidf("spec.values.%s: %s", part.Of, err)
		}
		if resolve(*source, p.Object.Namespace) == (types.NamespacedName{Namespace: p.Object.Namespace, Name: p.Target.Name}) {
			return invalidf("spec.values.%s reads this object's own Secret, in the cycle %s -> %[2]s; use a template or signedBy instead", part.Of, p.Object.Name)
		}
		if part.FromSecret != nil && len(validation.IsConfigMapKey(p.sourceKey(name))) > 0 {
			return invalidf("spec.values.%s.fromSecret.key: %q is not a valid key", name, p.sourceKey(name))
		}
	}
	if err := tenancy.ValidateShare(p.spec.ShareWith); err != nil {
		return invalidf("spec.shareWith.%s", err)
	}
	return nil
}

func (p *planner) sourceKey(name string) string { return cmp.Or(p.parts[name].FromSecret.Key, name) }

func (p *planner) sourceSecret(name string) types.NamespacedName {
	return resolve(p.parts[name].FromSecret.SecretSource, p.Object.Namespace)
}

func describeKey(source v1alpha1.SecretSource, key string) string {
	return fmt.Sprintf("key %q of Secret %q", key, strings.TrimPrefix(source.Namespace+"/"+source.Name, "/"))
}

// readSecret returns a key of another Secret. Without consent, the answer does not depend on what exists.
func (p *planner) readSecret(source v1alpha1.SecretSource, key string) ([]byte, *Problem) {
	name, what := resolve(source, p.Object.Namespace), describeKey(source, key)
	n, abroad := p.Neighbours.Secrets[name], name.Namespace != p.Object.Namespace
	missing := func(why string) ([]byte, *Problem) {
		return nil, problemf(v1alpha1.KeyNotFoundReason, "%s %s", what, why)
	}
	switch {
	case abroad && p.Neighbours.Confined:
		return nil, problemf(v1alpha1.AccessDeniedReason, "%s is out of reach of a controller that watches one namespace", what)
	case abroad && (n.Owner == nil || !tenancy.SharesKey(n.Owner.Spec.ShareWith, p.Object.Namespace, p.Neighbours.Labels, key) || hides(n.Owner, key)):
		return nil, problemf(v1alpha1.AccessDeniedReason, "%s is not shared with namespace %q, if it exists; its GeneratedSecret must list that in spec.shareWith", what, p.Object.Namespace)
	case n.Secret == nil:
		return missing("is missing, as there is no such Secret")
	case slices.Contains(reservedTypes, n.Secret.Type):
		return nil, problemf(v1alpha1.AccessDeniedReason, "%s is in a Secret of type %s, which Holdfast does not read", what, n.Secret.Type)
	}
	data, usable := keyOf(n.Secret, key)
	switch {
	case !usable:
		return missing("is missing, empty or SOPS ciphertext")
	case n.Owner != nil && !n.published(key, abroad), abroad && !n.sharedAsPublished(p.Object.Namespace, p.Neighbours.Labels, key):
		return nil, &Problem{Reason: v1alpha1.KeyNotFoundReason, unpublished: true,
			Message: what + " is not as its GeneratedSecret published it, which has yet to write it, or to undo or follow an edit"}
	}
	return data, nil
}

// mayRollBack reports whether a source has gone back to a value's previous bytes, and its object has yet to say that it published them.
func (p *planner) mayRollBack(name string, data []byte) bool {
	owner := p.Neighbours.Secrets[p.sourceSecret(name)].Owner
	return owner != nil && owner.Status.Published.Lineage == "" && bytes.Equal(data, p.record.Values[name].Previous)
}

// hides reports whether a key is part of a hidden value. One may be in the Secret from before.
func hides(obj *v1alpha1.GeneratedSecret, key string) bool {
	for name, value := range obj.Spec.Values {
		if !value.Hidden {
			continue
		}
		parts, _ := provider.Requests.Parts(obj.Spec.Values, name)
		if slices.ContainsFunc(parts, func(part spec.Part) bool {
			return part.Name == key || (part.Request != nil || value.Certificate != nil) && strings.HasPrefix(key, name+".")
		}) {
			return true
		}
	}
	return false
}

// surveySecrets reads every fromSecret value and CA. Like a store, one that fails blocks all changes.
func (p *planner) surveySecrets() {
	if cycle := p.Neighbours.Cycle; cycle != nil {
		p.outlook.block(&Problem{Reason: v1alpha1.InvalidSpecReason, Shared: true, Message: fmt.Sprintf(
			"spec.values: GeneratedSecrets read from each other, in the cycle %s; declare the values that they have in common in an object of their own", firstFew(cycle, " -> "))})
		return
	}
	failures, held := map[string][]string{}, map[types.NamespacedName]bool{}
	fail := func(name string, problem *Problem) {
		failures[problem.Reason] = append(failures[problem.Reason], fmt.Sprintf("%q: %s", p.parts[name].Of, problem.Message))
	}
	copies := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return p.parts[name].FromSecret == nil })
	for _, name := range copies {
		data, problem := p.readSecret(p.parts[name].FromSecret.SecretSource, p.sourceKey(name))
		if problem == nil && !p.mayRollBack(name, data) {
			p.fetched[name] = data
		} else if held[p.sourceSecret(name)] = true; problem != nil && !problem.unpublished {
			fail(name, problem)
		}
	}
	// While a Secret is not as it was published, the copies that the record has stand for it. All of them do, so that no pair is split.
	for _, name := range copies {
		if !held[p.sourceSecret(name)] {
			continue
		}
		delete(p.fetched, name)
		p.passed(p.Now.Add(time.Minute)) // A change of its record alone wakes no reader.
		if recipe, _ := p.sourceOf(name); len(failures) == 0 && (p.record.Values[name].Lost() || p.record.Values[name].Recipe != recipe) {
			fail(name, problemf(v1alpha1.KeyNotFoundReason, "Secret %q is not as its GeneratedSecret published it, which has yet to write it, or to undo or follow an edit", p.parts[name].FromSecret.Name))
		}
	}
	for _, name := range p.names {
		for _, in := range p.parts[name].Inputs {
			if in.Secret == nil {
				continue
			}
			if _, problem := p.readSecret(*in.Secret, in.Key); problem != nil && (!in.Optional || problem.unpublished) {
				fail(name, problem)
			}
		}
	}
	for _, reason := range sortedKeys(failures) {
		p.outlook.block(problemf(reason, "%s", firstFew(slices.Compact(slices.Sorted(slices.Values(failures[reason]))), "; ")))
	}
}
