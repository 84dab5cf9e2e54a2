package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

func (a *app) restore() *cobra.Command {
	var lineage string
	var all bool
	cmd := &cobra.Command{
		Use: "restore NAME", Short: "Hand a backup copy to a namespace that did not get it by itself",
		Long: "Give the values of a deleted namespace to the one that has its name now. NAME is that of the Secret or of its GeneratedSecret. Flux's own\n" +
			"namespaces need no command. It takes the right to read and write Secrets in the backup namespace, and overwrites no value: where the\n" +
			"Secret has another, the object reports a conflict for `holdfast resolve`.",
		Example: "  holdfast restore database -n shop\n  holdfast restore --all -n shop",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if all == (len(args) == 1) || a.allNamespaces && !all || all && lineage != "" {
			return exitf(exitUsage, "give either a name or --all; --all-namespaces needs --all, and --lineage a name")
		}
		return a.online(func(ctx context.Context, args []string) error { return a.restoreCopies(ctx, args, lineage) })(cmd, args)
	}
	cmd.Flags().BoolVar(&all, "all", false, "Hand over all the copies from earlier namespaces of this name.")
	cmd.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "With --all, do so for every namespace that exists.")
	cmd.Flags().StringVar(&lineage, "lineage", "", "Which copy to take if there are several, as get lists them. Its first characters are enough.")
	a.asks(cmd)
	a.waits(cmd).Args = cobra.MaximumNArgs(1)
	return cmd
}

// handover is the copies of one Secret, and the namespace that is to have them.
type handover struct {
	secret client.ObjectKey
	to     types.UID
	copies []backupcopy.Copy
}

func (h handover) consequence() string {
	return fmt.Sprintf("whoever can read Secrets in namespace %q gets the values that %q had in an earlier namespace of that name", h.secret.Namespace, h.secret.Name)
}

// handoverOf returns the one for a name. It has no copies if all are the namespace's already.
func handoverOf(ctx context.Context, cluster *survey.Cluster, all survey.Backups, name client.ObjectKey, lineage string) (h handover, err error) {
	named := all.Named(name)
	if len(named) == 0 {
		return h, fmt.Errorf("there is no backup copy of %s; `holdfast get -n %s` lists those that no object uses", name, name.Namespace)
	}
	if h.to, err = cluster.NamespaceUID(ctx, name.Namespace); h.to == "" {
		return h, cmp.Or(err, fmt.Errorf("there is no namespace %q; create it first", name.Namespace))
	}
	h.secret = name
	h.copies, err = ofOneHistory(notFrom(named, h.to), lineage)
	return h, err
}

func (a *app) restoreCopies(ctx context.Context, names []string, lineage string) error {
	cluster := a.scope(a.allNamespaces)
	all, err := a.backups(ctx, cluster)
	if err != nil {
		return err
	}
	wanted, seen := map[client.ObjectKey]bool{}, map[[2]string]bool{}
	for _, c := range all.Copies {
		present, err := cluster.NamespaceUID(ctx, c.Namespace)
		if err != nil {
			return err
		}
		if len(names) == 0 && c.NamespaceUID != present && (present != "" || !a.allNamespaces) {
			// One name brings all the copies of its lineage.
			if lineage := [2]string{c.Namespace, c.Lineage}; !seen[lineage] {
				seen[lineage], wanted[client.ObjectKey{Namespace: c.Namespace, Name: c.Secret}] = true, true
			}
		}
	}
	for _, name := range names {
		wanted[client.ObjectKey{Namespace: a.namespace, Name: name}] = true
	}
	var handovers []handover
	var consequences []string
	for _, name := range sortedNames(wanted) {
		h, err := handoverOf(ctx, cluster, all, name, lineage)
		if err != nil {
			return err
		}
		if handovers = append(handovers, h); len(h.copies) > 0 {
			consequences = append(consequences, h.consequence())
		}
	}
	if len(handovers) == 0 {
		a.say(success, "no backup copy is waiting for %s", cmp.Or(cluster.Namespace, "any namespace"))
		return nil
	}
	objects, err := cluster.Objects(ctx)
	if len(consequences) > 0 && err == nil {
		err = a.confirm(ctx, consequences...)
	}
	if err != nil {
		return err
	}
	return a.forEach(ctx, len(handovers), "Secrets are not restored", func(i int) error {
		return a.in(handovers[i].secret.Namespace).restoreOne(ctx, handovers[i], objects)
	})
}

func (a *app) restoreOne(ctx context.Context, h handover, objects []*v1alpha1.GeneratedSecret) error {
	i := slices.IndexFunc(objects, func(obj *v1alpha1.GeneratedSecret) bool {
		return obj.Namespace == h.secret.Namespace && (obj.SecretName() == h.secret.Name || obj.Name == h.secret.Name || slices.ContainsFunc(h.copies, func(c backupcopy.Copy) bool {
			return obj.SecretName() == c.Secret || history.AwaitsRename(obj, c.Holder, c.Secret)
		}))
	})
	if i >= 0 {
		obj := objects[i].DeepCopy()
		if err := a.handOverTo(ctx, h, obj); err != nil {
			return err
		}
		if conflictOf(obj) != "" {
			return exitf(exitFound, "GeneratedSecret %s/%s has the copy, and reports: %s", obj.Namespace, obj.Name, conflictOf(obj))
		}
		return a.outcome(obj)
	}
	// With no object to do so, the record is put back from here.
	if err := a.handOver(ctx, h); err != nil {
		return err
	}
	all, err := a.scope(false).Backups(ctx, a.home)
	if err != nil {
		return err
	}
	last, err := lastRecord(ctx, a.scope(false), slices.DeleteFunc(all.Named(h.secret), func(c backupcopy.Copy) bool {
		return c.NamespaceUID != h.to || len(h.copies) > 0 && c.Lineage != h.copies[0].Lineage
	}))
	if last == nil {
		return cmp.Or(err, fmt.Errorf("the backup copy of %s cannot be read", h.secret))
	}
	return a.putRecord(ctx, h.secret.Namespace, last, history.Import, "restored")
}

func (a *app) handOver(ctx context.Context, h handover) error {
	copies, err := a.scope(false).Whole(ctx, h.copies)
	if err != nil {
		return err
	}
	var writes backup.Writes
	for _, c := range copies {
		a.say(action, "handing over the backup copy of Secret %s/%s", c.Namespace, c.Secret)
		c.NamespaceUID, c.HandedOver = h.to, true
		writes.Put = append(writes.Put, c.With(c.Origin, c.Text()))
	}
	return writer.Writer{Records: a.client}.Backups(ctx, writes)
}

// handOverTo is handOver, and then waits until an object no longer asks for that.
func (a *app) handOverTo(ctx context.Context, h handover, obj *v1alpha1.GeneratedSecret) error {
	if err := a.handOver(ctx, h); err != nil || len(h.copies) == 0 {
		return err
	}
	if err := a.change(ctx, obj, fields{}, nil); err != nil {
		return err
	}
	return a.await(ctx, obj, func() (bool, error) { return !asksForRestore(obj), nil })
}

func asksForRestore(obj *v1alpha1.GeneratedSecret) bool {
	return strings.Contains(conditions.GetMessage(obj, meta.ReadyCondition), "`holdfast restore")
}
