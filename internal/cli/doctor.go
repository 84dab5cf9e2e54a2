package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast-dev/holdfast/internal/cli/doctor"
)

// fewObjects is how many objects of one finding the text shows.
const fewObjects = 5

func (a *app) doctor() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Find what puts Secrets at risk", Args: cobra.NoArgs,
		Long: "Find overlapping Kustomizations, objects that Flux changes run after run, Secrets that a prune would destroy, values with no copy\n" +
			"outside the cluster, backup copies that fail, likely moves, and credentials that are not revoked. It works with or without Holdfast installed, reads only the metadata\n" +
			"of Secrets, looks at all namespaces unless -n is given, and exits with 3 if it has a warning.",
		Example: "  holdfast doctor\n  holdfast doctor -n shop -o json",
		RunE: a.online(func(ctx context.Context, _ []string) error {
			cluster := a.scope(a.allNamespaces || *a.kube.Namespace == "")
			findings, err := doctor.Examine(ctx, cluster, a.home)
			if err != nil {
				return err
			}
			warnings := 0
			for _, finding := range findings {
				if finding.Severity == doctor.Warning {
					warnings++
				}
			}
			if err := a.print(struct {
				Findings []doctor.Finding `json:"findings"`
				Unseen   []string         `json:"unseen,omitempty"`
			}{findings, cluster.Unseen}, func() { a.printFindings(findings, verbose) }); err != nil {
				return err
			}
			if warnings > 0 {
				return errors.Join(exitf(exitFound, "warnings: %d", warnings), unseen(cluster))
			}
			if len(cluster.Unseen) == 0 {
				a.say(success, "nothing needs attention")
			}
			return unseen(cluster)
		}),
	}
	cmd.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "Look at all namespaces, even with -n.")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "List every object of a finding, not just the first few.")
	a.formats(cmd, "text", "json", "yaml")
	return cmd
}

func (a *app) printFindings(findings []doctor.Finding, verbose bool) {
	for _, finding := range findings {
		a.printf("%s [%s] %s\n", finding.Severity, finding.Check, finding.Cause)
		for i, object := range finding.Objects {
			if i == fewObjects && !verbose {
				a.printf("    and %d more\n", len(finding.Objects)-i)
				break
			}
			a.printf("    %s\n", object)
		}
		a.printf("  Remedy: %s\n\n", finding.Remedy)
	}
}
