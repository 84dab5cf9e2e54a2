package backup

import (
	"cmp"
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// SameCommit is how far apart Flux may apply and prune the two halves of one commit.
const SameCommit = 10 * time.Minute

// PossibleMove returns a warning, or "", for an object that seems to have moved without its values.
// released has the copies of released Secrets with its Secret's name.
func PossibleMove(obj *v1alpha1.GeneratedSecret, released []backupcopy.Copy) string {
	for _, c := range released {
		related := c.Lineage == obj.Status.Published.Lineage
		var differing []string
		for _, value := range obj.Status.Values {
			if c.Namespace != obj.Namespace && (related && hasMovedOn(c, value) || !related && wasLeftBehind(c, value)) {
				differing = append(differing, value.Name)
			}
		}
		move := fmt.Sprintf("`holdfast move %s -n %s --to-namespace %s`", c.Secret, c.Namespace, obj.Namespace)
		switch {
		case len(differing) == 0:
		case related:
			return fmt.Sprintf("this looks like a move from namespace %q, where the released Secret %q has a later version of %s; to use that, run %s", c.Namespace, c.Secret, prose.Quote(differing...), move)
		default:
			return fmt.Sprintf("this looks like a move from namespace %q, where Secret %q was released just as %s was generated here; to use the old values, run %s and then %s",
				c.Namespace, c.Secret, prose.Quote(differing...), move, prose.Commands{Namespace: obj.Namespace, Name: obj.Name}.Resolve(record.BackupSide))
		}
	}
	return ""
}

// wasLeftBehind reports whether a value was generated just as a namesake from an earlier commit of the same repository was released.
func wasLeftBehind(c backupcopy.Copy, value v1alpha1.ValueStatus) bool {
	if value.Origin != v1alpha1.OriginGenerated || value.Version > 1 || value.Source.URL == "" || value.CreatedAt.Sub(c.ReleasedAt).Abs() > SameCommit || readable(c) == nil {
		return false
	}
	theirs := readable(c).Values[value.Name].Source
	return theirs.URL == value.Source.URL && theirs.Revision != value.Source.Revision
}

// hasMovedOn reports whether a value of the same history has changed in the other namespace since it was last here.
func hasMovedOn(c backupcopy.Copy, value v1alpha1.ValueStatus) bool {
	r := readable(c)
	if r == nil {
		return false
	}
	theirs := r.Values[value.Name]
	// Each namespace counts its versions on from the same one, so the time comes first.
	isLater := cmp.Or(theirs.CreatedAt.Compare(value.CreatedAt.Time), cmp.Compare(theirs.Version, value.Version)) > 0
	return isLater && theirs.Version > 1 && theirs.Credential == nil && isWorthKeeping(theirs)
}
