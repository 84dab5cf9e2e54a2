package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
)

// A manifest is copied and its store key is not edited. The second object finds "password" in the
// entry and takes it, as a second cluster would, so two applications have one password. That
// can be meant, so it is only a warning. Objects that keep different values in an entry do no harm.

// Slot is the place of one value in a store entry.
type Slot struct {
	// Entry is the backend and the key, in lower case because some stores ignore case.
	Entry string
	// Value is the value's name, or wholeEntry.
	Value string
}

// wholeEntry is the slot of a store's one value, whatever its name. Vault and Kubernetes keep it in a field of this name.
const wholeEntry = "value"

// namedSharers is how many other objects a warning names. It gives no count, or each newcomer would rewrite the status of all.
const namedSharers = 3

// slotUse is one object's use of a slot, for a value and under one of its stores.
type slotUse struct {
	Slot
	store int
	value string
}

func (c Catalogue) slotUses(obj *v1alpha1.GeneratedSecret) (uses []slotUse) {
	if len(obj.Spec.Stores) == 0 || len(obj.Spec.Stores) > maxStores || len(obj.Spec.Values) > maxValues || !obj.DeletionTimestamp.IsZero() {
		return nil
	}
	s := c.Of(obj) // An invalid spec keeps nothing.
	for i, store := range obj.Spec.Stores {
		entry := strings.ToLower(store.BackendRef.String() + "/" + store.Key)
		for _, name := range s.KeptIn(store) {
			uses = append(uses, slotUse{Slot{entry, name}, i, name})
			if store.Value != "" && name != wholeEntry {
				uses = append(uses, slotUse{Slot{entry, wholeEntry}, i, name})
			}
		}
	}
	return uses
}

// SlotsOf returns the slots in which an object keeps its values.
func (c Catalogue) SlotsOf(obj *v1alpha1.GeneratedSecret) (slots []Slot) {
	for _, use := range c.slotUses(obj) {
		slots = append(slots, use.Slot)
	}
	return slots
}

// SharedEntry is the warning for an object that keeps a value in the same slot as others of its namespace.
type SharedEntry struct {
	// Entry describes the first such entry of its stores, and Values names what it shares there.
	Entry  string
	Values []string
	// Others names the first few of the objects that it shares them with.
	Others []string
}

// SharedEntryRemedy is what to do about a SharedEntry.
const SharedEntryRemedy = "give each object a key of its own and rotate one of them or, if they are meant to be equal, let one read the other with fromSecret"

func (s SharedEntry) String() string {
	return fmt.Sprintf("other objects also keep %s in %s, among them %s, so all get the same bytes; %s", prose.Quote(s.Values...), s.Entry, prose.Quote(s.Others...), SharedEntryRemedy)
}

// SharedEntries returns the warning of each of the objects that has one. An object's warning depends
// only on those that have a slot in common with it, so the caller may leave out the rest.
func (c Catalogue) SharedEntries(objects []*v1alpha1.GeneratedSecret) map[types.NamespacedName]SharedEntry {
	type place struct {
		namespace string
		Slot
	}
	objects = slices.SortedFunc(slices.Values(objects), func(a, b *v1alpha1.GeneratedSecret) int { return cmp.Compare(a.Name, b.Name) })
	uses, users := make([][]slotUse, len(objects)), map[place][]string{}
	for i, obj := range objects {
		uses[i] = c.slotUses(obj)
		for _, use := range uses[i] {
			// One more than are named, since an object does not name itself.
			if at := (place{obj.Namespace, use.Slot}); len(users[at]) <= namedSharers && !slices.Contains(users[at], obj.Name) {
				users[at] = append(users[at], obj.Name)
			}
		}
	}

	warnings := map[types.NamespacedName]SharedEntry{}
	for i, obj := range objects {
		var shared SharedEntry
		first := -1
		for _, use := range uses[i] {
			if names := users[place{obj.Namespace, use.Slot}]; len(names) > 1 && (first < 0 || first == use.store) {
				first, shared.Values, shared.Others = use.store, append(shared.Values, use.value), append(shared.Others, names...)
			}
		}
		if first < 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(shared.Others))), func(name string) bool { return name == obj.Name })
		warnings[types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}] = SharedEntry{
			Entry: prose.StoreEntry(obj.Spec.Stores[first].BackendRef, obj.Spec.Stores[first].Key), Values: slices.Compact(shared.Values), Others: others[:min(len(others), namedSharers)],
		}
	}
	return warnings
}
