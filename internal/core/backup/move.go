package backup

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// SameCommit is how far apart Flux may apply and prune the two halves of one commit.
const SameCommit = 10 * time.Minute

// PossibleMove returns a warning, or "", for an object that generated its values just as a namesake from the same repository was released elsewhere.
// released has the copies of released Secrets with its Secret's name.
func PossibleMove(obj *v1alpha1.GeneratedSecret, released []backupcopy.Copy) string {
	for _, c := range released {
		var generated []string
		for _, value := range obj.Status.Values {
			isFirst := value.Origin == v1alpha1.OriginGenerated && value.Version == 1
			if c.Namespace == obj.Namespace || !isFirst || value.Source.URL == "" || value.CreatedAt.Sub(c.ReleasedAt).Abs() > SameCommit {
				continue
			}
			if r := readable(c); r != nil && r.Values[value.Name].Source.URL == value.Source.URL && r.Values[value.Name].Source.Revision != value.Source.Revision {
				generated = append(generated, value.Name)
			}
		}
		if len(generated) > 0 {
			slices.Sort(generated)
			return fmt.Sprintf("this looks like a move from namespace %q, where Secret %q was released just as %s was generated here; to use the old values, run `holdfast move %[2]s -n %[1]s --to-namespace %[4]s`",
				c.Namespace, c.Secret, prose.Quote(generated...), obj.Namespace)
		}
	}
	return ""
}
