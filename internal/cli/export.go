package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/export"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

func (a *app) export() *cobra.Command {
	var recipients []string
	var path string
	cmd := &cobra.Command{
		Use: "export --recipient AGE_RECIPIENT", Short: "Write an encrypted copy of the records", Args: cobra.NoArgs,
		Long: "Write the records of the namespace, or of all, encrypted with age. Hidden, undeclared, previous and released values are included.\n" +
			"An export that lacks a value exits with 4, and does not replace an existing file.",
		Example: "  holdfast export -A --recipient age1... -f holdfast.age",
		RunE:    a.online(func(ctx context.Context, _ []string) error { return a.exportRecords(ctx, recipients, path) }),
	}
	cmd.Flags().StringArrayVarP(&recipients, "recipient", "r", nil, "An age recipient to encrypt to. It may be repeated.")
	cmd.Flags().StringVarP(&path, "filename", "f", "-", "The file to write, or - for standard output.")
	cmd.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "Export all namespaces.")
	required(cmd, "recipient")
	return cmd
}

func (a *app) exportRecords(ctx context.Context, names []string, path string) error {
	recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(names, "\n")))
	if err != nil { // It may be an identity, so it is not quoted.
		return exitf(exitUsage, "--recipient must be a public key that starts with age1, as `age-keygen -y` prints it")
	}
	cluster := a.scope(a.allNamespaces)
	holders, err := cluster.Holders(ctx)
	if err != nil {
		return err
	}
	var items []export.Item
	var gaps []error
	exported := map[client.ObjectKey]*record.Record{}
	for _, name := range sortedNames(holders) {
		place, err := cluster.Place(ctx, name.Namespace, name.Name)
		if err != nil {
			return err
		}
		values, err := place.Values()
		if err != nil {
			gaps = append(gaps, exitf(exitIncomplete, "namespace %s: not exported: %s", name.Namespace, err))
		} else if values != nil {
			items = append(items, export.Item{Namespace: name.Namespace, Record: values})
			exported[name] = values
		}
	}
	objects, err := cluster.Objects(ctx)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if conditions.GetReason(obj, meta.ReadyCondition) == v1alpha1.AwaitingRestoreReason {
			gaps = append(gaps, exitf(exitIncomplete, "the values of GeneratedSecret %s/%s wait in a backup copy for `holdfast restore`, so they are not in this export", obj.Namespace, obj.Name))
		}
		values := exported[client.ObjectKey{Namespace: obj.Namespace, Name: obj.Status.Published.SecretName}]
		for _, value := range obj.Status.Values {
			if values == nil || values.Values[value.Name].Lost() {
				gaps = append(gaps, exitf(exitIncomplete, "%q of GeneratedSecret %s/%s is lost, so it is not in this export", value.Name, obj.Namespace, obj.Name))
			}
		}
	}
	incomplete := errors.Join(append(gaps, unseen(cluster))...)
	if _, err := os.Stat(path); incomplete != nil && path != "-" && err == nil {
		a.say(warning, "%s may have what this export lacks, so it stays; writing %[1]s.incomplete", path)
		path += ".incomplete"
	}
	if len(items) == 0 { // Not over an earlier export, by way of a wrong context.
		return cmp.Or(incomplete, fmt.Errorf("there are no records in %s", cmp.Or(cluster.Namespace, "any namespace")))
	}
	sealed, err := export.Seal(items, recipients...)
	if err == nil {
		err = a.write(path, sealed)
	}
	if err == nil {
		a.say(success, "exported the records of %d Secrets", len(items))
	}
	return cmp.Or(err, incomplete)
}
