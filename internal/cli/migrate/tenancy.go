package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
)

// condition admits namespaces to a ClusterSecretStore.
type condition struct {
	Namespaces        []string `json:"namespaces"`
	NamespaceSelector fields   `json:"namespaceSelector"`
	NamespaceRegexes  []string `json:"namespaceRegexes"`
}

// listed returns the namespaces that the conditions name, and whether no others can meet them.
func (s *store) listed() (namespaces []string, complete bool) {
	complete = len(s.conditions) > 0
	for _, c := range s.conditions {
		namespaces = append(namespaces, c.Namespaces...)
		complete = complete && c.NamespaceSelector == nil && len(c.NamespaceRegexes) == 0
	}
	return namespaces, complete
}

// allow returns why a namespace cannot be given a key of the backend.
func (s *store) allow(namespace, key string, write bool) error {
	listed, complete := s.listed()
	switch {
	case !s.shared():
		return nil
	case namespace == "" && !write && (complete || s.provided):
		return nil // It must be one of those that are listed.
	case namespace == "":
		return fmt.Errorf("%s must know the namespace; convert the output of `flux build` or `kustomize build`", s.backend())
	case complete && !slices.Contains(listed, namespace):
		return fmt.Errorf("the conditions of %s do not admit this namespace", s)
	}
	rules := s.spec.Tenancy
	if !s.provided {
		rules = v1alpha1.Tenancy{Namespaces: []string{namespace}, SharedPaths: []string{key}} // As admit will grant.
	}
	if err := tenancy.Admit(rules, namespace); err != nil {
		return fmt.Errorf("%s: %w", s.backend(), err)
	} else if err := tenancy.Allow(rules, s.definition.Separator, namespace, key, write); err != nil {
		return fmt.Errorf("under %s, %w", s.backend(), err)
	}
	return nil
}

// admit gives each shared backend the narrowest rules that serve the drafts.
// It reports whether it had to skip one, which leaves the drafts out of date.
func (all stores) admit(ctx context.Context, drafts []*draft) (skipped bool) {
	for _, s := range all {
		if !s.shared() || s.provided || s.skipped != nil {
			continue
		}
		if s.spec.Tenancy = s.rulesFor(drafts); len(s.spec.Namespaces) == 0 {
			s.skipped = errors.New("a ClusterSecretBackend must list its namespaces, and nothing that was converted uses this store; add its users to the input, with their namespaces")
			continue
		}
		if s.skipped = refused(schema.Validate(ctx, s.manifest())); s.skipped != nil {
			skipped = true
		}
		const review = "spec.namespaces and spec.sharedPaths grant only what the converted objects use; review them, and extend them for others"
		if !slices.Contains(s.notes, review) {
			s.notes = append(s.notes, review)
		}
	}
	return skipped
}

func (s *store) rulesFor(drafts []*draft) (rules v1alpha1.Tenancy) {
	for _, d := range drafts {
		users := []string{d.namespace}
		if d.namespace == "" {
			users, _ = s.listed()
		}
		for _, value := range d.spec.Values {
			if from := value.FromStore; from != nil && from.BackendRef == s.backendRef() {
				rules.Namespaces = append(rules.Namespaces, users...)
				if tenancy.Allow(v1alpha1.Tenancy{}, s.definition.Separator, d.namespace, from.Key, false) != nil {
					rules.SharedPaths = append(rules.SharedPaths, from.Key)
				}
			}
		}
		if slices.ContainsFunc(d.spec.Stores, func(to v1alpha1.Store) bool { return to.BackendRef == s.backendRef() }) {
			rules.Namespaces = append(rules.Namespaces, users...)
		}
	}
	slices.Sort(rules.Namespaces)
	slices.Sort(rules.SharedPaths)
	return v1alpha1.Tenancy{Namespaces: slices.Compact(rules.Namespaces), SharedPaths: slices.Compact(rules.SharedPaths)}
}
