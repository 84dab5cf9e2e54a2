// Package dict has the operations on maps that the core needs beyond the standard library's.
package dict

import (
	"maps"
	"slices"
)

// Keys returns a map's keys, sorted, so that no decision depends on the order of iteration.
func Keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// Where returns the keys whose entries pass a test, sorted.
func Where[V any](m map[string]V, test func(key string, value V) bool) []string {
	return slices.DeleteFunc(Keys(m), func(key string) bool { return !test(key, m[key]) })
}

// Any reports whether an entry passes a test.
func Any[V any](m map[string]V, test func(key string, value V) bool) bool {
	for key, value := range m {
		if test(key, value) {
			return true
		}
	}
	return false
}

// Overlay returns a new map with the entries of both. Those of over win.
func Overlay[K comparable, V any](under, over map[K]V) map[K]V {
	merged := make(map[K]V, len(under)+len(over))
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// Includes reports whether a map has every entry of another.
func Includes(whole, part map[string]string) bool {
	return !Any(part, func(key, want string) bool {
		got, has := whole[key]
		return !has || got != want
	})
}
