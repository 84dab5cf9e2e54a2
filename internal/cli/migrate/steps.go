package migrate

import (
	"fmt"
	"slices"
	"strings"
)

// steps returns the order of commits in which no Secret is ever absent. One commit would keep the
// values too, but Flux prunes before it waits, so the Secret would be gone until Holdfast has created it again.
func steps(outcomes []outcome, drafts []*draft) (steps []string) {
	var keepers, support []string
	for _, o := range outcomes {
		if o.skipped != nil {
			continue
		}
		title := fmt.Sprintf("%s (%s)", o, strings.Join(o.places, ", "))
		if o.first != "" {
			steps = append(steps, fmt.Sprintf("In %s, %s. Commit that, and wait until it is applied.", title, o.first))
		}
		if o.role == roleStore || o.role == roleGenerator {
			support = append(support, title)
		} else {
			keepers = append(keepers, title)
		}
	}

	add := "Commit the output beside the manifests that it replaces, and remove nothing yet."
	if slices.ContainsFunc(drafts, func(d *draft) bool { return len(d.uses) > 0 }) {
		add += " Do not edit an ExternalSecret that has a generator: that makes it generate again."
	}
	steps = append(steps, add, "Wait until every new object is Ready, in every cluster that applies it.")
	if len(keepers) > 0 {
		remove := fmt.Sprintf("Commit the removal of %s.", list(keepers))
		if slices.ContainsFunc(drafts, func(d *draft) bool { return d.owned }) {
			remove += " A Secret that an ExternalSecret owns is deleted with it, and Holdfast creates it again with the same values."
		}
		steps = append(steps, remove)
	}
	if len(support) > 0 {
		steps = append(steps, fmt.Sprintf("Once nothing else uses them, remove %s.", list(support)))
	}
	return steps
}

// list joins items as a sentence would.
func list(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
