package spec

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

const (
	defaultInterval = 10 * time.Minute
	maxStores       = 64
)

// Interval returns how often an object's stores are to be read.
func Interval(obj *v1alpha1.GeneratedSecret) time.Duration {
	if interval, err := obj.Spec.Interval.Parse(); err == nil {
		return max(interval, time.Second)
	}
	return defaultInterval
}

// BackendsOf returns the backends that an object names.
func (c Catalogue) BackendsOf(obj *v1alpha1.GeneratedSecret) (refs []v1alpha1.BackendRef) {
	for _, store := range obj.Spec.Stores {
		refs = append(refs, store.BackendRef)
	}
	for _, value := range obj.Spec.Values {
		if request, _ := c.RequestOf(value); request != nil {
			refs = append(refs, request.Backend)
		} else if value.FromStore != nil {
			refs = append(refs, value.FromStore.BackendRef)
		}
	}
	return refs
}

// IssuesFor reports whether an object declares an issued value.
func (c Catalogue) IssuesFor(obj *v1alpha1.GeneratedSecret) bool {
	return dict.Any(obj.Spec.Values, func(_ string, value v1alpha1.Value) bool { return c.Issued(value) })
}

// KeptIn returns the values that a store keeps.
func (s *Spec) KeptIn(store v1alpha1.Store) []string {
	return s.Where(func(name string) bool {
		return !s.IsRead(name) && !s.IsIssued(name) && (store.Value == "" || store.Value == name)
	})
}

// Whereabouts returns, for each value that is kept in or read from somewhere else, where that is first.
func (s *Spec) Whereabouts() map[string]string {
	where := map[string]string{}
	for _, store := range slices.Backward(s.Stores) {
		for _, name := range s.KeptIn(store) {
			where[name] = store.BackendRef.Name + ":" + store.Key
		}
	}
	for name, part := range s.Parts {
		switch {
		case part.FromStore != nil:
			where[name] = part.FromStore.BackendRef.Name + ":" + part.FromStore.Key
		case part.FromSecret != nil:
			where[name] = "Secret:" + strings.TrimPrefix(part.FromSecret.Namespace+"/"+part.FromSecret.Name, "/")
		}
	}
	return where
}

var validVersion = regexp.MustCompile(`^[-\w]{0,64}$`)

func (s *Spec) validateStores() *unready.Problem {
	if s.Interval != "" {
		if interval, err := s.Interval.Parse(); err != nil {
			return unready.Invalid("spec.interval %s", err)
		} else if interval < time.Second {
			return unready.Invalid("spec.interval must be at least 1s")
		}
	}
	for _, name := range s.Names {
		if from := s.Parts[name].FromStore; from != nil && !validVersion.MatchString(from.PinnedVersion()) {
			return unready.Invalid("spec.values.%s.fromStore.version must be at most 64 letters, digits, hyphens and underscores", name)
		}
	}
	if len(s.Stores) > maxStores {
		return unready.Invalid("spec.stores: list at most %d", maxStores)
	}
	for i := range s.Stores {
		if problem := s.validateStore(i); problem != nil {
			return problem
		}
	}
	return nil
}

func (s *Spec) validateStore(i int) *unready.Problem {
	store := s.Stores[i]
	title, kept := prose.StoreEntry(store.BackendRef, store.Key), s.KeptIn(store)
	readsIt := func(name string) bool {
		from := s.Parts[name].FromStore
		return from != nil && prose.StoreEntry(from.BackendRef, from.Key) == title && (from.Property == "" || slices.Contains(kept, from.Property))
	}
	isTheSame := func(other v1alpha1.Store) bool {
		return strings.EqualFold(prose.StoreEntry(other.BackendRef, other.Key), title)
	}
	switch declared := s.HasValue(store.Value); {
	case !declared && s.Values[store.Value].Certificate != nil:
		return unready.Invalid("spec.stores[%d].value: a certificate has several keys; name one, such as %q", i, store.Value+".key")
	case store.Value != "" && !declared:
		return unready.Invalid("spec.stores[%d].value: spec.values has no %q", i, store.Value)
	case s.IsIssued(store.Value):
		return unready.Invalid("spec.stores[%d].value: %q is issued for this cluster alone, so it is not kept in a store", i, store.Value)
	case s.IsRead(store.Value):
		return unready.Invalid("spec.stores[%d].value: %q is read from elsewhere, so it is not written to a store", i, store.Value)
	case store.Value == "" && slices.Contains(kept, storeentry.MarksProperty):
		return unready.Invalid("spec.values.%s: stores use this name for their bookkeeping; rename the value", storeentry.MarksProperty)
	case s.Any(readsIt):
		return unready.Invalid("spec.stores[%d]: a fromStore value reads what this store has yet to be given; use a template instead", i)
	case slices.ContainsFunc(s.Stores[:i], isTheSame):
		return unready.Invalid("spec.stores[%d]: an earlier store has the same backend and key; give each its own key", i)
	}
	return nil
}
