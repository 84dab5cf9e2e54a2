package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/cli/preview"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
)

func (a *app) plan() *cobra.Command {
	var name, path string
	cmd := &cobra.Command{
		Use: "plan --kustomization NAME --path DIR", Short: "Show what a checkout would do to Secrets", Args: cobra.NoArgs,
		Long: "Build a checkout as the Kustomization would, and run the controller's planner on the result and the live records. It writes nothing,\n" +
			"calls no backend, and exits with 3 if anything would be lost or blocked. The Kustomization is looked for in the namespace of the\n" +
			"context and then, unless -n is given, in flux-system.",
		Example: "  holdfast plan --kustomization apps --path .\n  holdfast plan --kustomization apps --path . -o markdown > comment.md",
		RunE:    a.online(func(ctx context.Context, _ []string) error { return a.planCommit(ctx, name, path) }),
	}
	cmd.Flags().StringVar(&name, "kustomization", "", "The name of the Flux Kustomization.")
	cmd.Flags().StringVar(&path, "path", "", "The top of the checkout, or the Kustomization's folder in it.")
	required(cmd, "kustomization", "path")
	_ = cmd.RegisterFlagCompletionFunc("kustomization", a.completing(func() client.ObjectList { return &kustomizev1.KustomizationList{} })) // The flag exists.
	a.formats(cmd, "table", "markdown", "json", "yaml")
	return cmd
}

func (a *app) planCommit(ctx context.Context, name, path string) error {
	u, k, cluster := &unstructured.Unstructured{}, &kustomizev1.Kustomization{}, a.scope(true)
	u.SetGroupVersionKind(kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind))
	err := a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, u)
	if (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) && *a.kube.Namespace == "" {
		err = a.client.Get(ctx, client.ObjectKey{Namespace: "flux-system", Name: name}, u)
	}
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; name its namespace with -n", err)
	}
	if err = cmp.Or(err, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, k)); err != nil {
		return err
	}
	if k.Spec.KubeConfig != nil {
		return fmt.Errorf("Kustomization %s/%s applies to another cluster, which plan cannot follow", k.Namespace, name)
	}

	a.say(action, "building Kustomization %s/%s from %s", k.Namespace, name, path)
	built, err := preview.Build(ctx, a.client, u, k, path, a.ignoreRules(ctx, cluster, k))
	if err != nil {
		return err
	}
	changes, err := preview.Commit(ctx, cluster, k, built, a.home)
	if err != nil {
		return err
	}
	counts := map[preview.Action]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	verdict := fmt.Sprintf("%d lost, %d blocked, %d other", counts[preview.Lost], counts[preview.Blocked], len(changes)-counts[preview.Lost]-counts[preview.Blocked])
	result := struct {
		Changes []preview.Change `json:"changes"`
		Unseen  []string         `json:"unseen,omitempty"`
	}{append([]preview.Change{}, changes...), cluster.Unseen}
	if err := a.print(result, func() { a.printChanges(k.Namespace+"/"+name, verdict, changes, cluster) }); err != nil {
		return err
	}
	if counts[preview.Lost]+counts[preview.Blocked] > 0 {
		return errors.Join(exitf(exitFound, "%s", verdict), unseen(cluster))
	}
	if len(cluster.Unseen) == 0 {
		a.say(success, "%s", verdict)
	}
	return unseen(cluster)
}

// ignoreRules returns the spec.ignore of a Kustomization's source.
func (a *app) ignoreRules(ctx context.Context, cluster *survey.Cluster, k *kustomizev1.Kustomization) *string {
	source, ref := &unstructured.Unstructured{}, k.Spec.SourceRef
	source.SetGroupVersionKind(sourcev1.GroupVersion.WithKind(ref.Kind))
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, k.Namespace), Name: ref.Name}, source); apierrors.IsForbidden(err) {
		cluster.Unseen = append(cluster.Unseen, "the ignore rules of "+ref.String())
	}
	if rules, set, _ := unstructured.NestedString(source.Object, "spec", "ignore"); set {
		return &rules
	}
	return nil
}

func (a *app) printChanges(kustomization, verdict string, changes []preview.Change, cluster *survey.Cluster) {
	var rows [][]string
	for _, c := range changes {
		rows = append(rows, []string{string(c.Action), c.Namespace + "/" + c.Secret, c.Key, c.Detail})
	}
	if a.output != "markdown" {
		if len(rows) > 0 {
			a.table("ACTION\tSECRET\tKEY\tDETAIL", rows)
		}
		return
	}
	a.printf("### Secrets of Kustomization %s: %s\n", markdown(kustomization), verdict)
	if len(rows) > 0 {
		a.printf("\n| Action | Secret | Key | Detail |\n|---|---|---|---|\n")
	}
	for i, row := range rows {
		if changes[i].Action == preview.Lost || changes[i].Action == preview.Blocked {
			row[0] = "**" + row[0] + "**"
		}
		a.printf("| %s | %s | %s | %s |\n", row[0], markdown(row[1]), markdown(row[2]), markdown(row[3]))
	}
	if err := unseen(cluster); err != nil {
		a.printf("\n> %s\n", markdown(err.Error()))
	}
}

// markdown keeps text from being read as markup, a link or a mention.
func markdown(text string) string {
	return strings.NewReplacer("|", "&#124;", "_", `\_`, "*", `\*`, "`", "\\`", "[", `\[`, `\`, `\\`, "<", "&lt;", "&", "&amp;", "@", "@&#8203;").Replace(oneLine(text))
}
