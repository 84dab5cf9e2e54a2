package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/cli/survey"
)

// repeats is how many changes that no commit accounts for make a pattern.
const repeats = 2

// changes is how often, and over which time, a Kustomization's events say that it changed an object.
type changes struct {
	count       int64
	first, last time.Time
}

// drift finds the objects that a Kustomization changes run after run. Its events are the only trace of that.
func (e *exam) drift(ctx context.Context) error {
	all := &survey.Cluster{Client: e.cluster.Client, Unseen: e.cluster.Unseen, Fallback: e.cluster.Fallback}
	for _, listing := range e.inventories.Listings {
		all.Fallback = append(all.Fallback, listing.Namespace)
	}
	events, err := survey.List[corev1.Event](ctx, all, "the events of Kustomizations", &corev1.EventList{}, client.MatchingFields{"involvedObject.kind": kustomizev1.KustomizationKind})
	e.cluster.Unseen = all.Unseen
	seen := tally(events)

	for _, listing := range e.inventories.Listings {
		var k kustomizev1.Kustomization
		changed := seen[listing.Object.GetUID()]
		if changed == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(listing.Object.Object, &k) != nil {
			continue
		}
		for _, id := range listing.Entries {
			// An overlap is its own finding, and explains this one.
			if len(e.inventories.Appliers[id]) == 1 && persistent(changed[describe(id)], k.Status) {
				e.find(Finding{
					Severity: Warning, Check: drift, Cause: fmt.Sprintf("Changed run after run by %s, with no new commit", listing.Applier),
					Remedy: "Another controller rewrites a field that Git sets. `flux diff kustomization` shows which. Remove it from Git, or annotate the object with kustomize.toolkit.fluxcd.io/ssa: IfNotPresent.",
				}, id, fmt.Sprintf("%d times", changed[describe(id)].count))
			}
		}
	}
	return err
}

func tally(events []*corev1.Event) map[types.UID]map[string]changes {
	seen := map[types.UID]map[string]changes{}
	for _, event := range events {
		count, first, last := int64(max(event.Count, 1)), event.CreationTimestamp.Time, cmp.Or(event.LastTimestamp.Time, event.CreationTimestamp.Time)
		if event.Series != nil {
			count, last = int64(event.Series.Count), event.Series.LastObservedTime.Time
		}
		for line := range strings.Lines(strings.TrimPrefix(event.Message, "(combined from similar events): ")) {
			name, configured := strings.CutSuffix(strings.TrimSpace(line), " configured")
			if !configured {
				continue
			}
			if seen[event.InvolvedObject.UID] == nil {
				seen[event.InvolvedObject.UID] = map[string]changes{}
			}
			c := seen[event.InvolvedObject.UID][name]
			seen[event.InvolvedObject.UID][name] = changes{
				c.count + count, slices.MinFunc([]time.Time{cmp.Or(c.first, first), first}, time.Time.Compare), slices.MaxFunc([]time.Time{c.last, last}, time.Time.Compare),
			}
		}
	}
	return seen
}

// persistent reports whether an object changed more often than the Kustomization's content did, and still does.
// An event that repeats keeps the revision of its first time, so that cannot tell.
func persistent(c changes, status kustomizev1.KustomizationStatus) bool {
	if len(status.History) == 0 {
		return false
	}
	const slack = 2 * time.Second // Timestamps are in whole seconds.
	commits, current := int64(0), status.History[0]
	for _, snapshot := range status.History {
		if !snapshot.FirstReconciled.Add(snapshot.LastReconciledDuration.Duration + slack).Before(c.first) {
			commits++
		}
	}
	halfway := current.FirstReconciled.Add(current.LastReconciled.Sub(current.FirstReconciled.Time) / 2)
	return current.TotalReconciliations > repeats && c.count-commits >= repeats && c.count > repeats && c.last.Add(slack).After(halfway)
}
