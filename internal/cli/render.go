package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
	"github.com/holdfast-dev/holdfast/internal/cli/preview"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// fromFiles returns a RunE for a command that reads manifests and needs no cluster.
func (a *app) fromFiles(cmd *cobra.Command, run func(context.Context, []manifests.Document) error) *cobra.Command {
	var paths []string
	cmd.Flags().StringArrayVarP(&paths, "filename", "f", nil, "A file or a folder of YAML or JSON, or - for standard input. It may be repeated.")
	required(cmd, "filename")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		documents, err := manifests.Read(paths, a.input)
		if err != nil {
			return err
		}
		return run(cmd.Context(), documents)
	}
	return cmd
}

func (a *app) render() *cobra.Command {
	cmd := &cobra.Command{
		Use: "render -f FILE", Short: "Validate manifests offline, and show the Secrets that they give",
		Long: "Validate Holdfast's manifests as the API server and the controller would, and print each Secret with throw-away values.\n" +
			"What comes from a store, an issuer or a Secret that is not in the files is a placeholder, and a certificate whose CA is not in them\n" +
			"is self-signed. Other kinds are ignored. It needs no cluster, and does not run kustomize.",
		Example: "  holdfast render -f config/samples/application.yaml\n  kustomize build apps | holdfast render -f - -o table",
	}
	a.formats(cmd, "yaml", "json", "table")
	return a.fromFiles(cmd, a.renderAll)
}

func (a *app) renderAll(ctx context.Context, documents []manifests.Document) error {
	var objects []*v1alpha1.GeneratedSecret
	from, ours, invalid := map[client.ObjectKey]manifests.Document{}, 0, 0
	refuse := func(d manifests.Document, cause any) {
		invalid++
		a.say(failure, "%s: %s %s: %s", d.Where(), d.GetKind(), d.GetName(), cause)
	}
	for _, d := range documents {
		if !strings.Contains(d.GetAPIVersion(), "holdfast") && d.GetKind() != v1alpha1.GeneratedSecretKind {
			continue
		}
		ours++
		obj, err := check(ctx, d, cmp.Or(*a.kube.Namespace, metav1.NamespaceDefault))
		switch {
		case err != nil:
			refuse(d, err)
		case obj == nil:
		case from[client.ObjectKeyFromObject(obj)].File != "":
			refuse(d, "it is also declared at "+from[client.ObjectKeyFromObject(obj)].Where()+"; render one of them, or give each its namespace")
		default:
			objects, from[client.ObjectKeyFromObject(obj)] = append(objects, obj), d
		}
	}
	if ours == 0 {
		return exitf(exitFound, "there is no manifest of Holdfast's in the input")
	}

	world, secrets := preview.Offline(objects), []*corev1.Secret{}
	for _, name := range sortedNames(from) {
		outcome, err := world.Settle(ctx, name)
		if err != nil {
			return err
		}
		if outcome.Problem != nil {
			refuse(from[name], outcome.Problem.Reason+": "+outcome.Problem.Message)
		} else {
			secrets = append(secrets, shown(outcome, cmp.Or(from[name].GetNamespace(), *a.kube.Namespace)))
		}
	}
	if err := a.printSecrets(secrets); err != nil || invalid == 0 {
		return err
	}
	return exitf(exitFound, "%d of %d manifests would fail", invalid, ours)
}

// check validates a manifest, and returns it if it is a GeneratedSecret.
func check(ctx context.Context, d manifests.Document, namespace string) (*v1alpha1.GeneratedSecret, error) {
	if err := schema.Validate(ctx, d.Unstructured); err != nil {
		return nil, err
	}
	u := d.DeepCopy()
	if u.SetNamespace(cmp.Or(u.GetNamespace(), namespace)); u.GetKind() == v1alpha1.ClusterSecretBackendKind {
		u.SetNamespace("")
	}
	switch u.GetKind() {
	case v1alpha1.GeneratedSecretKind:
		return preview.Applied(u, nil)
	case v1alpha1.SecretBackendKind, v1alpha1.ClusterSecretBackendKind:
		var backend v1alpha1.SecretBackend
		text, _ := u.MarshalJSON() // It came from JSON.
		if err := json.Unmarshal(text, &backend); err != nil {
			return nil, err
		}
		definition, err := provider.Define(&backend.Spec)
		if err != nil {
			return nil, err
		}
		return nil, definition.CheckRefs(u.GetNamespace())
	}
	return nil, nil
}

// shown returns a Secret as the user declared it, with text as text.
func shown(outcome *preview.Outcome, namespace string) *corev1.Secret {
	declared := outcome.Object.Spec.Secret
	secret := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: outcome.Is.Name, Labels: declared.Labels, Annotations: declared.Annotations},
		Type:       outcome.Is.Type, Immutable: outcome.Is.Immutable, Data: map[string][]byte{}, StringData: map[string]string{},
	}
	for key, data := range outcome.Is.Data {
		if utf8.Valid(data) {
			secret.StringData[key] = string(data)
		} else {
			secret.Data[key] = data
		}
	}
	return secret
}

func (a *app) printSecrets(secrets []*corev1.Secret) error {
	if a.output == "yaml" {
		a.printf("# Throw-away values. Do not apply this.\n")
		return printDocuments(a.out, secrets)
	}
	return a.print(fields{"apiVersion": "v1", "kind": "List", "items": secrets}, func() {
		var rows [][]string
		for _, s := range secrets {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(s.Data)), maps.Keys(s.StringData))
			rows = append(rows, []string{s.Namespace, s.Name, fmt.Sprint(s.Type), strings.Join(slices.Sorted(slices.Values(keys)), ", ")})
		}
		a.table("NAMESPACE\tSECRET\tTYPE\tKEYS", rows)
	})
}
