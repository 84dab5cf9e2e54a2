// Package install builds the manifests that install Holdfast, for a given image.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/holdfast-dev/holdfast/config"
)

// ManifestName is the file of a Component that holds the Manifest.
const ManifestName = "holdfast.yaml"

// Manifest returns config/default as one file.
func Manifest(image string) ([]byte, error) {
	if _, err := name.ParseReference(image); err != nil {
		return nil, fmt.Errorf("%q is not the name of an image, such as registry.example.com/holdfast-controller:v1", image)
	}
	memory := filesys.MakeFsInMemory()
	err := fs.WalkDir(config.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := config.Files.ReadFile(path)
		text = bytes.ReplaceAll(text, []byte("image: holdfast-controller\n"), fmt.Appendf(nil, "image: %q\n", image))
		return errors.Join(err, memory.WriteFile("/"+path, text))
	})
	if err != nil {
		return nil, err
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/default")
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// Component returns the files of config/bootstrap, with the Manifest in place of the folders that it refers to.
func Component(image string) (map[string][]byte, error) {
	manifest, err := Manifest(image)
	component, componentErr := config.Files.ReadFile("bootstrap/kustomization.yaml")
	alerts, alertsErr := config.Files.ReadFile("bootstrap/alerts.yaml")
	_, component, _ = bytes.Cut(component, []byte("\n")) // Its comment is about the original.
	return map[string][]byte{
		"kustomization.yaml": bytes.Replace(component, []byte("../default"), []byte(ManifestName), 1),
		"alerts.yaml":        alerts,
		ManifestName:         manifest,
	}, errors.Join(err, componentErr, alertsErr)
}
