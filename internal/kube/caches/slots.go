package caches

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// maxIndexedSlots bounds what one object adds to the index. Many values in many stores would take megabytes.
const maxIndexedSlots = 64

// slotKey ends with the name, which has no space in it. anyValue stands for all of an entry.
func slotKey(entry, value string) string { return entry + " " + value }

const anyValue = "*"

// indexSlots lists each slot, so that objects which keep different values in one entry never meet.
// An object with too many is listed under its entries instead.
func indexSlots(o client.Object) []string {
	slots, keys := provider.Requests.SlotsOf(o.(*v1alpha1.GeneratedSecret)), sets.New[string]()
	for _, slot := range slots {
		if len(slots) > maxIndexedSlots {
			slot.Value = anyValue
		}
		keys.Insert(slotKey(slot.Entry, slot.Value))
	}
	return keys.UnsortedList()
}

// PossibleSharers returns, from the cache, all other objects that may have a slot in common with one. They must not be changed.
func PossibleSharers(ctx context.Context, cache client.Reader, obj *v1alpha1.GeneratedSecret) ([]*v1alpha1.GeneratedSecret, error) {
	keys, found := sets.New[string](), map[string]*v1alpha1.GeneratedSecret{}
	for _, slot := range provider.Requests.SlotsOf(obj) {
		keys.Insert(slotKey(slot.Entry, slot.Value), slotKey(slot.Entry, anyValue))
	}
	for key := range keys {
		var list v1alpha1.GeneratedSecretList
		if err := cache.List(ctx, &list, client.InNamespace(obj.Namespace), client.MatchingFields{bySlot: key}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for i := range list.Items {
			found[list.Items[i].Name] = &list.Items[i]
		}
	}
	delete(found, obj.Name)
	return slices.Collect(maps.Values(found)), nil
}
