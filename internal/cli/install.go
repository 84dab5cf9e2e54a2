package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/install"
)

func (a *app) install() *cobra.Command {
	var export bool
	var image, dir string
	cmd := &cobra.Command{
		Use: "install --export", Short: "Write the manifests that install Holdfast", Args: cobra.NoArgs,
		Long: "Print the manifests that install Holdfast into flux-system. With --dir, write them as a kustomize component, which also adds\n" +
			"Holdfast's kinds to Flux's Alert CRD. It applies nothing: commit the result.",
		Example: "  holdfast install --export --image registry.example.com/holdfast-controller:v1 --dir clusters/prod/flux-system/holdfast",
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := install.Component(image)
			switch {
			case !export:
				return exitf(exitUsage, "install only writes manifests; pass --export")
			case err != nil:
				return exit{exitUsage, err}
			case !cmd.Flags().Changed("image"):
				a.say(warning, "no image is published; pass --image, or replace %q with kustomize", image)
			}
			if dir == "" {
				return a.write("-", files[install.ManifestName])
			}
			return a.writeComponent(dir, files)
		},
	}
	cmd.Flags().BoolVar(&export, "export", false, "Write the manifests.")
	cmd.Flags().StringVar(&image, "image", v1alpha1.ControllerName, "The controller's image.")
	cmd.Flags().StringVar(&dir, "dir", "", "The folder to write the component to, new or from an earlier export.")
	return cmd
}

func (a *app) writeComponent(dir string, files map[string][]byte) error {
	there, _ := os.ReadDir(dir) // It need not exist.
	has := func(name string) bool {
		return slices.ContainsFunc(there, func(entry os.DirEntry) bool { return entry.Name() == name })
	}
	if len(there) > 0 && (!has("alerts.yaml") || !has(install.ManifestName)) {
		return errors.New(dir + " has other files, and its kustomization.yaml would be replaced; name a folder for Holdfast alone")
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := a.write(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	a.say(success, "wrote the component; list %s under `components` in flux-system's kustomization.yaml", filepath.Base(dir))
	return nil
}
