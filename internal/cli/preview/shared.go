package preview

import (
	"context"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/internal/provider"
)

// noteSharedEntries reports the applied objects that would keep a value in the same place as others, and those others.
func (c *commit) noteSharedEntries(context.Context) error {
	warnings := provider.Requests.SharedEntries(slices.Collect(maps.Values(c.Objects)))
	concerned, secretive := map[key]bool{}, map[key]bool{}
	for name, warning := range warnings {
		if u := c.built[objectID(name)]; u != nil {
			for _, other := range append([]string{name.Name}, warning.Others...) {
				other := key{Namespace: name.Namespace, Name: other}
				concerned[other], secretive[other] = true, secretive[other] || c.secretive[u]
			}
		}
	}
	for name := range concerned {
		detail := warnings[name].String()
		if secretive[name] {
			detail = withheld
		}
		c.add(Shared, key{Namespace: name.Namespace, Name: c.Objects[name].SecretName()}, "", "%s", detail)
	}
	return nil
}
