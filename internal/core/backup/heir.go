package backup

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// A namespace is deleted, and another is created under its name. Flux may have brought it back, or a tenant may have taken the name.
// Labels, field managers and a tenant's own inventories can all be forged. So while a namespace lives, the other namespaces whose
// Flux objects apply it are noted as its sponsors. Only their inventories can show that a later one is its heir.

// Namespace is a live namespace, with the Flux objects whose inventories list it or the objects in question.
type Namespace struct {
	Name      string
	UID       types.UID
	CreatedAt time.Time
	Appliers  []Applier
}

// Applier is such a Flux object.
type Applier struct {
	// In is its namespace, and Account the ServiceAccount that it applies as, if it names one.
	In      Namespace
	Account string
	// AppliedAt is when it last got to the end of an apply.
	AppliedAt time.Time
	// Acknowledged is true if what it lists also has its labels. Anyone can list a namespace, but not label it.
	Acknowledged bool
}

// Sponsors returns the namespace's present ones. Of those that were noted, any that still lists it stays, so that two which flip its labels cause no writes.
func (n Namespace) Sponsors(noted []backupcopy.Sponsor) (sponsors []backupcopy.Sponsor) {
	for _, a := range n.Appliers {
		is := func(s backupcopy.Sponsor) bool { return s.UID == a.In.UID && s.Account == a.Account }
		var known backupcopy.Sponsor
		if i := slices.IndexFunc(noted, is); i >= 0 {
			known = noted[i]
		}
		if a.In.Name != n.Name && (a.Acknowledged || known.UID != "") && !slices.ContainsFunc(sponsors, is) {
			sponsors = append(sponsors, backupcopy.Sponsor{Namespace: a.In.Name, UID: a.In.UID, Account: a.Account, Sponsors: a.In.Sponsors(known.Sponsors)})
		}
	}
	if len(sponsors) == 0 {
		return noted // Flux lets go of a namespace just as it deletes it.
	}
	slices.SortFunc(sponsors, func(a, b backupcopy.Sponsor) int {
		return cmp.Or(cmp.Compare(a.UID, b.UID), cmp.Compare(a.Account, b.Account))
	})
	return sponsors
}

// clockSlack allows for the clocks of Flux and the API server. Deleting a namespace takes longer.
const clockSlack = 3 * time.Second

// Inherits reports whether the namespace is the heir of an earlier one that had these sponsors.
// home is the controller's namespace, which is an administrator's under any UID.
func (n Namespace) Inherits(sponsors []backupcopy.Sponsor, home string) bool {
	return slices.ContainsFunc(n.Appliers, func(a Applier) bool {
		// An inventory has no UIDs, so one from before this namespace existed is about the earlier one.
		isCurrent := !a.AppliedAt.Add(clockSlack).Before(n.CreatedAt)
		return isCurrent && a.In.Name != n.Name && a.isAmong(sponsors, home)
	})
}

// isAmong reports whether an applier is in one of the sponsors, in the heir of one, or in one of their own sponsors.
func (a Applier) isAmong(sponsors []backupcopy.Sponsor, home string) bool {
	return slices.ContainsFunc(sponsors, func(s backupcopy.Sponsor) bool {
		same := a.In.Name == s.Namespace && (a.In.UID == s.UID || a.In.Name == home || a.In.Inherits(s.Sponsors, home))
		return same && a.Account == s.Account || a.isAmong(s.Sponsors, home)
	})
}
