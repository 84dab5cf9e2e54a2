// Command dist builds what a release consists of. Run it from the top of the checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/holdfast-dev/holdfast/internal/cli/install"
)

var (
	out       = flag.String("out", "dist", "The folder to write to.")
	image     = flag.String("image", "holdfast-controller", "The image's name, without a tag.")
	version   = flag.String("version", "", "The version, and the image's tag. Default: what git describe says.")
	platforms = flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "The platforms to build for.")
	push      = flag.Bool("push", false, "Push the image, with the credentials of docker login.")
	trimpath  = flag.Bool("trimpath", true, "Leave this machine's paths out of the binaries.")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *version == "" {
		described, err := exec.CommandContext(ctx, "git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil {
			return fmt.Errorf("git cannot tell the version, so pass -version: %w", err)
		}
		*version = strings.TrimSpace(string(described))
	}
	repository, err := name.NewRepository(*image)
	if err != nil {
		return fmt.Errorf("-image must be a name with no tag: %w", err)
	}
	// A name with no registry would mean Docker Hub.
	if *push && !strings.HasPrefix(*image, repository.RegistryStr()+"/") && !strings.HasPrefix(*image, "docker.io/") {
		return errors.New("to push, name the registry, as in IMAGE=registry.example.com/holdfast-controller")
	}
	if err := writeManifests(*image + ":" + *version); err != nil {
		return err
	}

	controllers := map[string]string{} // By architecture.
	for platform := range strings.SplitSeq(*platforms, ",") {
		system, architecture, _ := strings.Cut(platform, "/")
		folder, err := build(ctx, system, architecture)
		if err != nil {
			return err
		}
		if system == "linux" {
			controllers[architecture] = filepath.Join(folder, controller)
		}
	}
	index, err := writeImage(filepath.Join(*out, "image"), controllers)
	if err != nil || !*push {
		return err
	}
	fmt.Println("Pushing", repository.Tag(*version))
	return remote.WriteIndex(repository.Tag(*version), index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func writeManifests(image string) error {
	files, err := install.Component(image)
	if err != nil {
		return err
	}
	failures := []error{os.MkdirAll(filepath.Join(*out, "holdfast"), 0o755), os.WriteFile(filepath.Join(*out, "install.yaml"), files[install.ManifestName], 0o644)}
	for file, text := range files {
		failures = append(failures, os.WriteFile(filepath.Join(*out, "holdfast", file), text, 0o644))
	}
	return errors.Join(failures...)
}

// build builds every command for a platform, and returns their folder.
func build(ctx context.Context, system, architecture string) (string, error) {
	folder := filepath.Join(*out, system+"-"+architecture)
	fmt.Println("Building", folder)
	cmd := exec.CommandContext(ctx, "go", "build", fmt.Sprint("-trimpath=", *trimpath), "-o", folder+"/",
		"-ldflags=-s -w -X github.com/holdfast-dev/holdfast/internal/version.set="+*version, "./cmd/...")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
	return folder, cmd.Run()
}
