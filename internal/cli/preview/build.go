package preview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
)

// Built is what a Kustomization would apply.
type Built struct {
	Objects []*unstructured.Unstructured
	// Secretive has those into which a value of a Secret was substituted. An error about one could quote that.
	Secretive map[*unstructured.Unstructured]bool
}

// Build returns what a Kustomization would apply from a checkout, still encrypted where it is.
// dir is the top of the checkout, or the Kustomization's path in it. ignore is its source's spec.ignore.
func Build(ctx context.Context, c client.Client, k *unstructured.Unstructured, spec *kustomizev1.Kustomization, dir string, ignore *string) (*Built, error) {
	path := filepath.Join("/", spec.Spec.Path)
	root, err := rootOf(dir, path)
	if err != nil {
		return nil, err
	}
	// Flux writes a kustomization.yaml, so it gets a copy.
	copied, err := os.MkdirTemp("", "holdfast-plan-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(copied) }()
	objects, err := build(ctx, c, k, spec, root, copied, path, ignore)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), copied, root))
	}
	return objects, nil
}

const withheld = "the details are withheld, because a value of a Secret is substituted into it"

func rootOf(dir, path string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, root := range []string{dir, strings.TrimSuffix(dir, path)} {
		if info, err := os.Stat(filepath.Join(root, path)); err == nil && info.IsDir() {
			return filepath.EvalSymlinks(root)
		}
	}
	return "", fmt.Errorf("%s neither is nor has the Kustomization's path .%s; if the commit removes that, Flux fails and prunes nothing", dir, path)
}

func build(ctx context.Context, c client.Client, k *unstructured.Unstructured, spec *kustomizev1.Kustomization, root, copied, path string, ignore *string) (*Built, error) {
	built, secrets := &Built{Secretive: map[*unstructured.Unstructured]bool{}}, map[string]string{}
	if _, err := kustomize.LoadVariables(kustomize.ContextWithSecretVarsCollector(ctx, func(found map[string]string) { maps.Copy(secrets, found) }), c, *k); err != nil {
		return nil, err
	}
	if err := copyAsArtifact(root, copied, ignore); err != nil {
		return nil, err
	}
	dir := filepath.Join(copied, path)
	if _, err := kustomize.NewGenerator(copied, *k).WriteFile(dir); err != nil {
		return nil, err
	}
	resources, err := kustomize.SecureBuild(copied, dir, true)
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		before := resource.MustYaml()
		secretive := slices.ContainsFunc(slices.Collect(maps.Keys(secrets)), func(name string) bool { return strings.Contains(before, name) })
		if spec.Spec.PostBuild != nil {
			always := spec.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways
			if _, err := kustomize.SubstituteVariables(ctx, c, *k, resource, kustomize.SubstituteWithAlways(always)); err != nil {
				if secretive {
					err = errors.New("the result is not valid; " + withheld)
				}
				return nil, fmt.Errorf("substituting in %s %s: %w", resource.GetKind(), resource.GetName(), err)
			}
		}
		text, err := resource.AsYAML()
		if err != nil {
			return nil, err
		}
		documents, err := manifests.Parse(resource.GetKind()+" "+resource.GetName(), text)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			built.Objects, built.Secretive[d.Unstructured] = append(built.Objects, d.Unstructured), secretive
		}
	}
	return built, nil
}

// copyAsArtifact copies the files that source-controller would put in an artifact.
func copyAsArtifact(root, to string, ignore *string) error {
	domain := strings.Split(root, string(filepath.Separator))
	patterns, err := sourceignore.LoadIgnorePatterns(root, domain)
	if err != nil {
		return err
	}
	if ignore != nil {
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(*ignore), domain)...)
	}
	ignored := sourceignore.NewDefaultMatcher(patterns, domain)
	if len(patterns) > 0 { // Any rule of its own takes the place of Flux's, but for those about version control.
		ignored = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(domain), patterns...))
	}
	checkout := os.DirFS(root)
	return fs.WalkDir(checkout, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		case !entry.Type().IsRegular() || ignored.Match(append(slices.Clip(domain), strings.Split(path, "/")...), false):
			return nil
		}
		text, err := fs.ReadFile(checkout, path)
		return errors.Join(err, os.WriteFile(filepath.Join(to, path), text, 0o600))
	})
}
