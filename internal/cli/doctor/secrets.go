package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/guard"
)

// secrets takes the guard's view of each Secret.
func (e *exam) secrets(ctx context.Context) error {
	all, err := e.cluster.Secrets(ctx, false)
	if err != nil {
		return err
	}
	for _, secret := range all {
		id, summary := idOf(inventory.SecretKind.Kind, secret), new(guard.Summarise(secret.ObjectMeta))
		appliers := e.inventories.Appliers[id]
		if len(appliers) == 0 && len(e.cluster.Unseen) == 0 && len(secret.OwnerReferences) > 0 && secret.Labels[kustomizev1.GroupVersion.Group+"/name"] != "" {
			e.find(Finding{
				Severity: Info, Check: copiedLabels, Cause: "Secrets with Flux's labels that an operator copied from their owner",
				Remedy: "None is needed. Flux prunes only what is in its inventory, and these are not.",
			}, id, "")
		}
		if err := e.stamped(ctx, id, secret); err != nil {
			return err
		}
		if !guard.Concerns(summary) || guard.OptedOut(summary) {
			continue
		}
		if writer := guard.Writer(summary); writer != "" && !guard.Exempt(summary, guard.Pruning(appliers)...) {
			e.find(Finding{
				Severity: Warning, Check: unguarded, Cause: "Secrets that Flux can prune, with data that another controller wrote",
				Remedy: "Annotate them in Git with kustomize.toolkit.fluxcd.io/prune: disabled (in a chart, helm.sh/resource-policy: keep), or run Holdfast's guard.",
			}, id, "written by "+writer)
		}
		if err := e.owners(ctx, id, summary, ""); err != nil {
			return err
		}
	}
	return nil
}

// stamped looks at what Holdfast's keeping a Secret does not cover.
func (e *exam) stamped(ctx context.Context, id object.ObjMetadata, secret *metav1.PartialObjectMetadata) error {
	stamp, _ := record.ReadStamp(&corev1.Secret{ObjectMeta: secret.ObjectMeta})
	if stamp == nil {
		return nil
	}
	if keys := ownership.UnkeptKeys(secret.ObjectMeta); len(keys) > 0 && !guard.OptedOut(secret) {
		if err := e.owners(ctx, id, secret, "not declared: "+strings.Join(keys, ", ")+"; "); err != nil {
			return err
		}
	}
	lone := slices.DeleteFunc(slices.Sorted(maps.Keys(stamp.Values)), func(name string) bool { return len(stamp.Values[name].Synced) > 0 })
	if len(lone) > 0 && e.declared != nil && !e.declared[id] {
		e.find(loneFinding(len(e.backups.Of(client.ObjectKeyFromObject(secret))) > 0), id, "released: "+strings.Join(lone, ", "))
	}
	return nil
}

func (e *exam) owners(ctx context.Context, id object.ObjMetadata, secret metav1.Object, note string) error {
	owners := guard.PrunableOwners(secret, func(id object.ObjMetadata) []inventory.Applier { return e.inventories.Appliers[id] })
	for _, owner := range owners {
		if live, err := e.cluster.Metadata(ctx, owner.ID); err != nil || live != nil && guard.Exempt(live, guard.Pruning(owner.Appliers)...) {
			return err
		}
	}
	if len(owners) == 0 {
		return nil
	}
	finding := Finding{
		Severity: Warning, Check: owned, Cause: fmt.Sprintf("Secrets that are deleted if Flux prunes the %s that owns them", owners[0].ID.GroupKind),
		Remedy: "Unless they can be made again, declare their keys as `existing` in a GeneratedSecret, or annotate the owners with kustomize.toolkit.fluxcd.io/prune: disabled.",
	}
	if guard.Replaceable(secret) {
		finding.Severity, finding.Remedy = Info, "None is needed, unless one is a CA: the owner makes its Secret again when it returns."
	}
	e.find(finding, id, note+fmt.Sprintf("owner %s, applied by %s", owners[0].Name, owners[0].Appliers[0].Ref))
	return nil
}
