package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
	"github.com/holdfast-dev/holdfast/internal/cli/migrate"
)

func (a *app) migrate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "migrate -f FILE", Short: "Turn External Secrets and SOPS manifests into Holdfast's",
		Long: "Print manifests that take over the Secrets of External Secrets and SOPS with their live values, and say in which order to commit\n" +
			"them. What it does not understand becomes `existing` or is skipped, never a generator. It needs no cluster and decrypts nothing.",
		Example: "  holdfast migrate -f apps/shop > apps/shop/holdfast.yaml",
	}
	a.formats(cmd, "yaml", "json")
	return a.fromFiles(cmd, func(ctx context.Context, documents []manifests.Document) (err error) {
		result, objects := migrate.Convert(ctx, documents), []fields{}
		for _, u := range result.Objects {
			objects = append(objects, u.Object)
		}
		if a.output == "yaml" {
			err = printDocuments(a.out, objects)
		} else {
			err = a.print(fields{"apiVersion": "v1", "kind": "List", "items": objects}, nil)
		}
		for _, note := range result.Notes {
			a.say(warning, "%s: %s: %s", note.Where, note.Object, note.Text)
		}
		for _, note := range result.Skipped {
			a.say(failure, "%s: skipped %s: %s", note.Where, note.Object, note.Text)
		}
		for i, step := range result.Steps {
			a.say(action, "%d. %s", i+1, step)
		}
		switch {
		case err != nil:
			return err
		case len(result.Skipped) > 0:
			return exitf(exitIncomplete, "skipped: %d", len(result.Skipped))
		case len(objects) == 0:
			return exitf(exitIncomplete, "there is nothing of External Secrets or SOPS in the input")
		}
		return nil
	})
}
