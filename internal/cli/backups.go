package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// copySummary is a backup copy as get shows it.
type copySummary struct {
	Namespace string       `json:"namespace"`
	Secret    string       `json:"secret"`
	State     backup.State `json:"state"`
	Lineage   string       `json:"lineage"`
	CreatedAt metav1.Time  `json:"createdAt"`
}

const copyHeader = "NAMESPACE\tBACKUP COPY OF\tSTATE\tLINEAGE\tAGE"

func (s copySummary) row() []string {
	return []string{s.Namespace, s.Secret, string(s.State), s.Lineage, since(s.CreatedAt)}
}

// summariseCopies returns the backup copies that no object uses, as far as the caller may see them.
func (a *app) summariseCopies(ctx context.Context, cluster *survey.Cluster) ([]copySummary, error) {
	all, err := cluster.Backups(ctx, a.home)
	list := []copySummary{}
	for _, c := range all.Copies {
		present, err := cluster.NamespaceUID(ctx, c.Namespace)
		if err != nil {
			return nil, err
		}
		if state := backup.StateOf(c, present); state != backup.Current {
			list = append(list, copySummary{c.Namespace, c.Secret, state, c.Lineage, c.Object.CreationTimestamp})
		}
	}
	return list, err
}

// backups is survey.Cluster.Backups for a command that cannot do without them.
func (a *app) backups(ctx context.Context, cluster *survey.Cluster) (survey.Backups, error) {
	switch all, err := cluster.Backups(ctx, a.home); {
	case err != nil:
		return all, err
	case all.Forbidden:
		return all, errors.New("only an administrator can do this: it takes the right to read and write the Secrets of the backup namespace, and to read those of the controller's")
	case all.Namespace == "":
		return all, fmt.Errorf("the controller in namespace %q has no backup namespace that it trusts; see its log, or pass --controller-namespace", a.home)
	default:
		return all, nil
	}
}

// ofOneHistory returns the copies of a lineage or, with "", all of them if they have the same.
// A namespace that has been created several times may have left one set of values each time.
func ofOneHistory(copies []backupcopy.Copy, lineage string) ([]backupcopy.Copy, error) {
	var choices []string
	for _, c := range copies {
		choices = append(choices, fmt.Sprintf("%s (%s old)", c.Lineage, since(c.Object.CreationTimestamp)))
	}
	chosen := slices.DeleteFunc(slices.Clone(copies), func(c backupcopy.Copy) bool { return !strings.HasPrefix(c.Lineage, lineage) })
	if len(copies) > 0 && (len(chosen) == 0 || slices.ContainsFunc(chosen, func(c backupcopy.Copy) bool { return c.Lineage != chosen[0].Lineage })) {
		return nil, fmt.Errorf("the backup copies of Secret %s/%s have the lineages %s; choose one with `holdfast restore %[2]s -n %[1]s --lineage`", copies[0].Namespace, copies[0].Secret, strings.Join(choices, ", "))
	}
	return chosen, nil
}

// recallFromBackup returns the values that a Secret has only in a backup copy, or nil if the caller sees none.
func (a *app) recallFromBackup(ctx context.Context, name string) (*record.Record, error) {
	cluster := a.scope(false)
	all, err := cluster.Backups(ctx, a.home)
	copies, choiceErr := ofOneHistory(all.Named(client.ObjectKey{Namespace: a.namespace, Name: name}), "")
	if err = cmp.Or(err, choiceErr); err != nil {
		return nil, err
	}
	return lastRecord(ctx, cluster, copies)
}

// lastRecord returns the record in the last of some copies of one lineage, or nil if none can be read.
func lastRecord(ctx context.Context, cluster *survey.Cluster, copies []backupcopy.Copy) (*record.Record, error) {
	copies, err := cluster.Whole(ctx, copies)
	places := backup.Places(copies, func(c backupcopy.Copy) bool { return backup.PlaceOf(c).Stored() != nil })
	if len(places) == 0 {
		return nil, err
	}
	return history.LastOf(places[0], places).Stored(), nil
}

// notFrom returns those of some copies that come from another namespace than the one with a UID.
func notFrom(copies []backupcopy.Copy, present types.UID) []backupcopy.Copy {
	return slices.DeleteFunc(slices.Clone(copies), func(c backupcopy.Copy) bool { return c.NamespaceUID == present })
}

// forgetOnlyCopies is for a name under which the namespace has nothing to forget, for a cause. That is the error unless there are copies that no object uses.
func (a *app) forgetOnlyCopies(ctx context.Context, all survey.Backups, name string, cause error) error {
	present, err := a.scope(false).NamespaceUID(ctx, a.namespace)
	key := client.ObjectKey{Namespace: a.namespace, Name: name}
	copies := notFrom(all.Named(key), present)
	switch {
	case err != nil:
		return err
	case !errors.Is(cause, errNotKept) && !errors.Is(cause, errNotReleased):
		return cause
	case all.Forbidden:
		return fmt.Errorf("%w; only an administrator can see or forget the backup copies from an earlier namespace of this name", cause)
	case errors.Is(cause, errNotKept):
		copies = append(copies, slices.DeleteFunc(all.Of(key), func(c backupcopy.Copy) bool { return c.NamespaceUID != present })...)
	}
	if len(copies) == 0 {
		return cause
	}
	var list []string
	for _, c := range copies {
		list = append(list, forgettingCopy(c))
	}
	if err := a.confirm(ctx, append(list, "an object that waits for them then generates new values")...); err != nil {
		return err
	}
	if err := a.deleteCopies(ctx, copies); err != nil {
		return err
	}
	a.say(success, "forgot %d backup copies from namespace %q", len(copies), a.namespace)
	return nil
}

func forgettingCopy(c backupcopy.Copy) string {
	return fmt.Sprintf("the backup copy of Secret %s/%s, which was first made %s ago, will be deleted, and any value that only it has will be lost for good", c.Namespace, c.Secret, since(c.Object.CreationTimestamp))
}

func (a *app) deleteCopies(ctx context.Context, copies []backupcopy.Copy) error {
	for _, c := range copies {
		if err := client.IgnoreNotFound(a.client.Delete(ctx, c.Object, client.Preconditions{UID: &c.Object.UID})); err != nil {
			return err
		}
	}
	return nil
}
