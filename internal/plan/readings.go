package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

const (
	defaultInterval = 10 * time.Minute
	maxStores       = 64
)

// Reading is what is known of one entry of a store.
type Reading struct {
	// Problem is why the object cannot use the backend or the key at all.
	Problem *Problem
	// Pending is true while the answer is awaited.
	Pending bool
	Entry   backend.Entry
	Err     *backend.Error

	// Location and Fields are the store's. See connect.Definition.
	Location string
	Fields   bool
	// Generated is StoreWrite.Generated, if that write is what the entry holds.
	Generated []string
}

// Interval returns how often the object's stores are to be read.
func Interval(obj *v1alpha1.GeneratedSecret) time.Duration {
	if interval, err := obj.Spec.Interval.Parse(); err == nil {
		return max(interval, time.Second)
	}
	return defaultInterval
}

var validVersion = regexp.MustCompile(`^[-\w]{0,64}$`)

func (p *planner) validateStores() *Problem {
	if p.spec.Interval != "" {
		if interval, err := p.spec.Interval.Parse(); err != nil {
			return invalidf("spec.interval %s", err)
		} else if interval < time.Second {
			return invalidf("spec.interval must be at least 1s")
		}
	}
	for _, name := range p.names {
		if from := p.parts[name].FromStore; from != nil && !validVersion.MatchString(from.PinnedVersion()) {
			return invalidf("spec.values.%s.fromStore.version must be at most 64 letters, digits, hyphens and underscores", name)
		}
	}
	if len(p.spec.Stores) > maxStores {
		return invalidf("spec.stores: list at most %d", maxStores)
	}
	for i, store := range p.spec.Stores {
		_, declared := p.parts[store.Value]
		switch {
		case !declared && p.spec.Values[store.Value].Certificate != nil:
			return invalidf("spec.stores[%d].value: a certificate has several keys; name one, such as %q", i, store.Value+".key")
		case store.Value != "" && !declared:
			return invalidf("spec.stores[%d].value: spec.values has no %q", i, store.Value)
		case p.issues(store.Value):
			return invalidf("spec.stores[%d].value: %q is issued for this cluster alone, so it is not kept in a store", i, store.Value)
		case p.reads(store.Value):
			return invalidf("spec.stores[%d].value: %q is read from elsewhere, so it is not written to a store", i, store.Value)
		case store.Value == "" && slices.Contains(p.covered(store), storeentry.MarksProperty):
			return invalidf("spec.values.%s: stores use this name for their bookkeeping; rename the value", storeentry.MarksProperty)
		case slices.ContainsFunc(p.names, func(name string) bool {
			from := p.parts[name].FromStore
			return from != nil && describeEntry(from.BackendRef, from.Key) == describeStore(store) && (from.Property == "" || slices.Contains(p.covered(store), from.Property))
		}):
			return invalidf("spec.stores[%d]: a fromStore value reads what this store has yet to be given; use a template instead", i)
		case slices.ContainsFunc(p.spec.Stores[:i], func(earlier v1alpha1.Store) bool {
			return strings.EqualFold(describeStore(earlier), describeStore(store))
		}):
			return invalidf("spec.stores[%d]: an earlier store has the same backend and key; give each its own key", i)
		}
	}
	return nil
}

// covered returns the values that a store keeps.
func (p *planner) covered(store v1alpha1.Store) []string {
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		return p.reads(name) || p.issues(name) || store.Value != "" && store.Value != name
	})
}

func describeStore(store v1alpha1.Store) string { return describeEntry(store.BackendRef, store.Key) }

func describeEntry(ref v1alpha1.BackendRef, key string) string {
	return fmt.Sprintf("key %q of %s", key, ref)
}

// failure returns the problem of a reading that says nothing about the entry.
func (r Reading) failure(ref v1alpha1.BackendRef, key string) *Problem {
	if r.Problem != nil || r.Err == nil {
		return r.Problem
	}
	reason, next := v1alpha1.BackendNotReadyReason, "Holdfast keeps trying"
	switch r.Err.Kind {
	case backend.NotFound, backend.Deleted:
		return nil
	case backend.Denied:
		reason, next = v1alpha1.AccessDeniedReason, "check the backend's credential and its permissions"
	case backend.Unauthenticated, backend.Rejected:
		next = "mend the backend or its credential"
	}
	return problemf(reason, "%s: %s; %s", describeEntry(ref, key), r.Err.Message, next)
}

// outlook is what the readings as a whole allow.
type outlook struct {
	pending bool
	// blocking stops every change. mirror stops only new values from being made.
	blocking, mirror *Problem
	// trouble stops nothing but being Ready, and unsettled nothing but reporting.
	trouble   *Problem
	unsettled bool
}

func (o *outlook) block(problem *Problem) { o.blocking = cmp.Or(o.blocking, problem) }
