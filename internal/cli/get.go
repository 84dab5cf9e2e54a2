package cli

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// summary is a GeneratedSecret as get and describe show it.
type summary struct {
	Namespace       string             `json:"namespace"`
	Name            string             `json:"name"`
	Secret          string             `json:"secret"`
	Ready           bool               `json:"ready"`
	Reason          string             `json:"reason"`
	Suspended       bool               `json:"suspended,omitempty"`
	BackupNamespace string             `json:"backupNamespace,omitempty"`
	Conditions      []metav1.Condition `json:"conditions,omitempty"`
	Values          []valueSummary     `json:"values"`
	// These need the record, so only describe has them.
	Undeclared []string          `json:"undeclared,omitempty"`
	SetAside   []asideSummary    `json:"setAside,omitempty"`
	PublicKeys map[string]string `json:"publicKeys,omitempty"`
}

type valueSummary struct {
	v1alpha1.ValueStatus `json:",inline"`
	Store                string `json:"store,omitempty"`
}

// released is a Secret whose values Holdfast keeps, and that no object declares.
type released struct {
	Namespace string `json:"namespace"`
	Secret    string `json:"secret"`
	Holder    string `json:"lastWrittenFor,omitempty"`
}

func summarise(obj *v1alpha1.GeneratedSecret) summary {
	s := summary{
		Namespace: obj.Namespace, Name: obj.Name, Secret: obj.SecretName(), Suspended: obj.Spec.Suspend, Conditions: obj.Status.Conditions, BackupNamespace: obj.Status.BackupNamespace,
		Ready: conditions.IsReady(obj), Reason: conditions.GetReason(obj, meta.ReadyCondition), Values: []valueSummary{},
	}
	if obj.Status.ObservedGeneration != obj.Generation {
		s.Ready, s.Reason = false, meta.ProgressingReason
	}
	stores := provider.Requests.Of(obj).Whereabouts()
	for _, value := range obj.Status.Values {
		s.Values = append(s.Values, valueSummary{value, stores[value.Name]})
	}
	return s
}

func (s summary) state() string {
	switch {
	case s.Suspended:
		return "Suspended"
	case s.Ready:
		return "Ready"
	}
	return s.Reason
}

const valueHeader = "VALUE\tORIGIN\tAGE\tNEXT ROTATION\tSTORE\tGIT REVISION"

var longDigest = regexp.MustCompile(`([0-9a-f]{8})[0-9a-f]{32,}$`)

func (v valueSummary) row() []string {
	return []string{v.Name, string(v.Origin), since(v.CreatedAt), fromNow(v.NextRotation), v.Store, longDigest.ReplaceAllString(v.Source.Revision, "$1")}
}

func (a *app) get() *cobra.Command {
	var value string
	var aside string
	var previous bool
	cmd := &cobra.Command{
		Use: "get [NAME]", Short: "List values, and released Secrets", Args: cobra.MaximumNArgs(1),
		Long: "List each value with its origin, age, next rotation, store and Git revision. With no name, also list the released Secrets:\n" +
			"those whose values Holdfast keeps though no object declares them. An administrator also sees the backup copies that no object uses.",
		Example: "  holdfast get -A\n  holdfast get shop --value db_password\n  holdfast get shop --value db_password --previous",
		RunE: a.online(func(ctx context.Context, args []string) error {
			switch {
			case len(args) == 1 && a.allNamespaces, (value != "" || aside != "") && (len(args) == 0 || a.output != "table"):
				return exitf(exitUsage, "--value and --set-aside need a name and take no --output, and --all-namespaces takes no name")
			case previous && value == "":
				return exitf(exitUsage, "--previous needs --value")
			case aside != "":
				return a.printAside(ctx, args[0], aside)
			case value != "":
				return a.printValue(ctx, args[0], value, previous)
			}
			return a.list(ctx, args)
		}),
	}
	cmd.Flags().StringVar(&value, "value", "", "Print this one value as it is, even if it is hidden, undeclared or released.")
	cmd.Flags().StringVar(&aside, "set-aside", "", "Print the set-aside bytes that describe lists under this `number`.")
	cmd.Flags().BoolVar(&previous, "previous", false, "With --value, print what it was before its last change.")
	cmd.MarkFlagsMutuallyExclusive("value", "set-aside")
	cmd.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "List all namespaces.")
	a.formats(cmd, "table", "json", "yaml")
	return a.aboutOne(cmd)
}

func (a *app) list(ctx context.Context, names []string) (err error) {
	result := struct {
		GeneratedSecrets []summary     `json:"generatedSecrets"`
		Released         []released    `json:"released"`
		BackupCopies     []copySummary `json:"backupCopies,omitempty"`
	}{GeneratedSecrets: []summary{}, Released: []released{}}
	cluster, objects := a.scope(a.allNamespaces), make([]*v1alpha1.GeneratedSecret, 1)
	if len(names) == 1 {
		objects[0], err = a.object(ctx, names[0])
	} else if objects, err = cluster.Objects(ctx); err == nil && len(cluster.Unseen) == 0 {
		if result.Released, err = releasedIn(ctx, cluster, objects); err == nil {
			result.BackupCopies, err = a.summariseCopies(ctx, cluster)
		}
	}
	if err != nil {
		return err
	}
	var values, releases, copies [][]string
	for _, obj := range objects {
		s := summarise(obj)
		result.GeneratedSecrets = append(result.GeneratedSecrets, s)
		for _, value := range s.Values {
			values = append(values, append([]string{s.Namespace, s.Name, s.state()}, value.row()...))
		}
		if len(s.Values) == 0 {
			values = append(values, append([]string{s.Namespace, s.Name, s.state()}, valueSummary{}.row()...))
		}
	}
	for _, r := range result.Released {
		releases = append(releases, []string{r.Namespace, r.Secret, r.Holder})
	}
	for _, c := range result.BackupCopies {
		copies = append(copies, c.row())
	}
	return cmp.Or(a.print(result, func() {
		if len(values) > 0 {
			a.table("NAMESPACE\tNAME\tSTATE\t"+valueHeader, values)
		} else if len(cluster.Unseen) == 0 {
			a.say(success, "no GeneratedSecrets in %s", cmp.Or(cluster.Namespace, "any namespace"))
		}
		if len(releases) > 0 {
			a.printf("\n")
			a.table("NAMESPACE\tRELEASED SECRET\tLAST WRITTEN FOR", releases)
		}
		if len(copies) > 0 {
			a.printf("\n")
			a.table(copyHeader, copies)
		}
	}), unseen(cluster))
}

func releasedIn(ctx context.Context, cluster *survey.Cluster, objects []*v1alpha1.GeneratedSecret) ([]released, error) {
	holders, err := cluster.Holders(ctx)
	for _, obj := range objects {
		delete(holders, client.ObjectKey{Namespace: obj.Namespace, Name: obj.SecretName()})
	}
	list := []released{}
	for _, key := range sortedNames(holders) {
		list = append(list, released{key.Namespace, key.Name, holders[key]})
	}
	return list, err
}

func sortedNames[V any](m map[client.ObjectKey]V) []client.ObjectKey {
	return slices.SortedFunc(maps.Keys(m), func(a, b client.ObjectKey) int { return cmp.Compare(a.String(), b.String()) })
}
