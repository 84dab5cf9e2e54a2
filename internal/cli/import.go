package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/export"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

func (a *app) importRecords() *cobra.Command {
	var identity, path string
	cmd := &cobra.Command{
		Use: "import --identity FILE -f FILE", Short: "Put exported records into a cluster", Args: cobra.NoArgs,
		Long: "Put exported records into a cluster, before Flux applies their objects. It creates missing namespaces, and with -n takes only that\n" +
			"namespace's records. It never overwrites a value: where a live one differs, that Secret is left alone, the exported\n" +
			"values are set aside for `holdfast resolve --take backup`, and the exit code is 3.",
		Example: "  holdfast import --identity key.txt -f holdfast.age",
		RunE:    a.online(func(ctx context.Context, _ []string) error { return a.importFile(ctx, identity, path) }),
	}
	cmd.Flags().StringVarP(&identity, "identity", "i", "", "The file of an age identity that the export was encrypted to.")
	cmd.Flags().StringVarP(&path, "filename", "f", "", "The export, or - for standard input.")
	required(cmd, "identity", "filename")
	return cmd
}

func (a *app) open(identityPath, path string) ([]export.Item, error) {
	key, err := os.ReadFile(filepath.Clean(identityPath))
	if err != nil {
		return nil, errors.New("--identity must name a file that can be read") // It may be the key itself, so it is not quoted.
	}
	identities, err := age.ParseIdentities(bytes.NewReader(key))
	if err != nil {
		return nil, fmt.Errorf("%s is not an unencrypted age identity file", identityPath)
	}
	in := a.input
	if path != "-" {
		file, err := os.Open(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	items, err := export.Open(in, identities...)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return items, nil
}

func (a *app) importFile(ctx context.Context, identity, path string) error {
	items, err := a.open(identity, path)
	if err != nil {
		return err
	}
	if only := *a.kube.Namespace; only != "" {
		if items = slices.DeleteFunc(items, func(item export.Item) bool { return item.Namespace != only }); len(items) == 0 {
			return fmt.Errorf("the export has nothing of namespace %q", only)
		}
	}
	code, failed := exitFound, 0
	for _, item := range items {
		if err := a.putRecord(ctx, item.Namespace, item.Record, history.Import, "imported"); err != nil {
			failed++
			a.say(failure, "Secret %s/%s: %s", item.Namespace, item.Record.Secret, err)
			if _, conflict := errors.AsType[exit](err); !conflict {
				code = exitFailed
			}
		} else if len(item.Record.CredentialIDs()) > 0 {
			a.say(warning, "it has issued credentials; if the old cluster is gone, run `holdfast claim %s -n %s` once that is Ready", item.Record.Holder, item.Namespace)
		}
	}
	if failed > 0 {
		return exitf(code, "%d of %d records were not imported", failed, len(items))
	}
	return nil
}

// putRecord adds a record's values to its place in a namespace, as merge says. done says what that is called.
func (a *app) putRecord(ctx context.Context, to string, r *record.Record, merge func(history.Place, *record.Record, time.Time) (*record.Record, error), done string) error {
	place, err := a.scope(false).Place(ctx, to, r.Secret)
	if err != nil {
		return err
	}
	next, err := merge(place, r, time.Now())
	if err != nil {
		if next != nil {
			if err := (writer.Writer{Records: a.client}).Store(ctx, to, place.Record, next); err != nil {
				return err
			}
		}
		return exit{exitFound, err}
	} else if next == nil {
		a.say(success, "Secret %s/%s has these values, or newer ones", to, r.Secret)
		return nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: to}}
	if apierrors.IsNotFound(a.client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)) {
		a.say(action, "creating namespace %s", to)
		if err := client.IgnoreAlreadyExists(a.client.Create(ctx, namespace)); err != nil {
			return err
		}
	}
	if err := (writer.Writer{Records: a.client}).Store(ctx, to, place.Record, next); err != nil {
		return err
	}
	a.say(success, "%s the record of Secret %s/%s", done, to, r.Secret)
	return nil
}
