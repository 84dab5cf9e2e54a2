// Package backup has the rules for the copies of records that are kept in the backup namespace.
//
// A copy does one of three things. If its record is missing or behind, it puts that right, and the other stages never see it.
// If it is of another lineage, its values are merged into the record or disputed. And if it is withheld, because it comes
// from an earlier namespace of the same name and nothing shows that this one is its heir, it keeps its values from being generated.
package backup

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Shelf is what the backup namespace has for some Secrets of one namespace. The zero value means that no copies are kept.
type Shelf struct {
	// Namespace is the backup namespace, and Labels are set on what is written there.
	Namespace string
	Labels    map[string]string
	// Trouble, if set, says why it cannot be used. All its copies are then withheld.
	Trouble *unready.Problem

	// UID and CreatedAt are those of the Secrets' namespace.
	UID       types.UID
	CreatedAt time.Time
	// TookName is true if Flux applied an earlier namespace of that name, and this one is not its heir. Only a move looks that up.
	TookName bool
	// Own has the copies that are the namespace's to have, and Withheld the others.
	Own, Withheld []backupcopy.Copy
	// Sighted is nil unless the cache may have lacked some of the namespace's copies. It then has the names of those that it had.
	Sighted sets.Set[string]
}

// With returns the shelf with some copies on it. inherits says whether the namespace is the heir of an earlier one of its name.
func (s Shelf) With(copies []backupcopy.Copy, inherits func(earlier types.UID) bool) Shelf {
	for _, c := range copies {
		if s.Trouble == nil && (c.NamespaceUID == s.UID || inherits(c.NamespaceUID)) {
			s.Own = append(s.Own, c)
		} else {
			s.Withheld = append(s.Withheld, c)
		}
	}
	return s
}

// Empty reports whether it has no copies.
func (s Shelf) Empty() bool { return len(s.Own)+len(s.Withheld) == 0 }

// ownOf returns the namespace's own copies for a Secret. Those written from this very namespace come first, and then the newest.
func (s Shelf) ownOf(secret string) []backupcopy.Copy {
	copies := slices.DeleteFunc(slices.Clone(s.Own), func(c backupcopy.Copy) bool { return c.Secret != secret })
	rank := func(c backupcopy.Copy) int {
		if s.isFromHere(c) {
			return 0
		}
		return 1
	}
	slices.SortFunc(copies, func(a, b backupcopy.Copy) int {
		return cmp.Or(rank(a)-rank(b), b.Object.CreationTimestamp.Compare(a.Object.CreationTimestamp.Time), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	return copies
}

func (s Shelf) isFromHere(c backupcopy.Copy) bool { return c.NamespaceUID == s.UID && !c.HandedOver }

// readable returns a copy's record, or nil if it cannot be read.
func readable(c backupcopy.Copy) *record.Record {
	r, _ := c.Record() // A damaged copy is written again, and one from a later release is reported, by Keep.
	return r
}

// State is what a copy is being kept for.
type State string

// The states.
const (
	// Current is the copy of a record that an object uses.
	Current State = "Current"
	// Released is from a namespace that is still there, where no object declares its Secret.
	Released State = "Released"
	// NamespaceGone is from a namespace that was deleted, though another may have its name. It is kept for the retention.
	NamespaceGone State = "NamespaceGone"
)

// StateOf returns a copy's state. present is the UID of the namespace that has its namespace's name now, if any does.
func StateOf(c backupcopy.Copy, present types.UID) State {
	switch {
	case c.NamespaceUID != present:
		return NamespaceGone
	case !c.ReleasedAt.IsZero():
		return Released
	}
	return Current
}

// PlaceOf returns a copy as a place that has only a record.
func PlaceOf(c backupcopy.Copy) history.Place {
	return history.Place{Name: c.Secret, Record: c.AsRecord()}.Decoded()
}

// Places is PlaceOf for those of some copies that pass a test.
func Places(copies []backupcopy.Copy, test func(backupcopy.Copy) bool) (places []history.Place) {
	for _, c := range copies {
		if test(c) {
			places = append(places, PlaceOf(c))
		}
	}
	return places
}
