package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

const (
	namespace = "shop"
	file      = "apps/shop/database.yaml"

	manifest = `apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: database
spec:
  values:
    password:
      password: {}
`
	namespaceManifest = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: " + namespace + "\n"
	rotated           = manifest + "      rotation: {revision: 1}\n"
)

var key = client.ObjectKey{Namespace: namespace, Name: "database"}

// story is the demo's script. Each step does something and checks what follows.
type story struct {
	*cluster.Cluster
	repo     *cluster.Repo
	cli      string
	password string
}

func (s *story) tell(ctx context.Context) error {
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Commit a declaration. There is nothing secret in it.", s.declare},
		{"Flux applies it, and Holdfast makes the Secret.", s.firstValue},
		{"A second Kustomization with a nested path applies the same file. The two fight over its labels.", s.overlap},
		{"The file is removed from Git, and Flux prunes the object.", s.prune},
		{"The removal is reverted.", s.revert},
		{"Someone deletes the Secret.", s.deleteSecret},
		{"Someone deletes the whole namespace. Flux applies it again.", s.deleteNamespace},
		{"Ask for a new password with `rotation: {revision: 1}`, and see what that would do before committing it.", s.plan},
		{"Commit it.", s.rotate},
	} {
		fmt.Printf("\n%d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	fmt.Println("\nThe password changed once, when a commit asked for it.")
	return nil
}

func say(format string, args ...any) { fmt.Printf("   "+format+"\n", args...) }

// kustomization returns one in Flux's namespace that applies to the application's.
func kustomization(name, path string) *kustomizev1.Kustomization {
	k := cluster.Kustomization(cluster.Namespace, name, path)
	k.Spec.TargetNamespace = namespace
	return k
}

func (s *story) declare(ctx context.Context) error {
	fmt.Println()
	for line := range strings.Lines(manifest) {
		say("   %s", strings.TrimRight(line, "\n"))
	}
	if err := errors.Join(
		s.Client.Create(ctx, s.repo.Source(cluster.Namespace, pollInterval)),
		s.Client.Create(ctx, kustomization("apps", "./apps")),
	); err != nil {
		return err
	}
	return s.commit(ctx, "Declare the database password", cluster.Files{file: manifest, "apps/shop/.keep": "\n", "apps/namespace.yaml": namespaceManifest})
}

func (s *story) firstValue(ctx context.Context) error {
	obj, err := s.awaitReady(ctx)
	if err != nil {
		return err
	}
	if s.password, err = s.read(ctx); err != nil {
		return err
	}
	say("The password is %s, made at %.17s.", s.password, obj.Status.Values[0].Source.Revision)
	return nil
}

func (s *story) overlap(ctx context.Context) error {
	nested := kustomization("shop", "./apps/shop")
	nested.Spec.DeletionPolicy = kustomizev1.DeletionPolicyOrphan
	if err := s.Client.Create(ctx, nested); err != nil {
		return err
	}
	var obj v1alpha1.GeneratedSecret
	for _, name := range []string{"shop", "apps", "shop", "apps"} {
		if _, err := s.Sync(ctx, cluster.Namespace, name); err != nil {
			return err
		}
		if err := s.Client.Get(ctx, key, &obj); err != nil {
			return err
		}
		if got := obj.Labels["kustomize.toolkit.fluxcd.io/name"]; got != name {
			return fmt.Errorf("the labels name %q, not %q", got, name)
		}
		say("The labels now name %q.", name)
	}
	if err := cluster.Await(ctx, func() error {
		if err := s.Client.Get(ctx, key, &obj); err != nil || conditions.IsTrue(&obj, v1alpha1.OverlapCondition) {
			return err
		}
		return errors.New("no Overlap condition")
	}); err != nil {
		return err
	}
	if err := s.holdfast(ctx, "overlap", "doctor"); err != nil {
		return err
	}
	if err := s.Client.Delete(ctx, nested); err != nil {
		return err
	}
	return errors.Join(s.awaitGone(ctx, nested), s.same(ctx))
}

func (s *story) prune(ctx context.Context) error {
	if err := s.commit(ctx, "Remove the declaration", cluster.Files{file: ""}); err != nil {
		return err
	}
	obj := &v1alpha1.GeneratedSecret{}
	obj.Namespace, obj.Name = key.Namespace, key.Name
	if err := s.awaitGone(ctx, obj); err != nil {
		return err
	}
	say("The GeneratedSecret is gone. The Secret is not.")
	return s.same(ctx)
}

func (s *story) revert(ctx context.Context) error {
	if err := s.commit(ctx, "Bring the declaration back", cluster.Files{file: manifest}); err != nil {
		return err
	}
	if _, err := s.awaitReady(ctx); err != nil {
		return err
	}
	say("A new GeneratedSecret is Ready.")
	return s.same(ctx)
}

func (s *story) deleteSecret(ctx context.Context) error {
	secret := &corev1.Secret{}
	secret.Namespace, secret.Name = key.Namespace, key.Name
	if err := s.Client.Delete(ctx, secret); err != nil {
		return err
	}
	if err := cluster.Await(ctx, func() error { return s.Client.Get(ctx, key, secret) }); err != nil {
		return err
	}
	say("Holdfast has put it back from its record.")
	return s.same(ctx)
}

func (s *story) deleteNamespace(ctx context.Context) error {
	deleted := &corev1.Namespace{}
	deleted.Name = namespace
	if err := cmp.Or(s.Client.Delete(ctx, deleted), s.awaitGone(ctx, deleted)); err != nil {
		return err
	}
	say("The object, the Secret and its record are gone.")
	if err := s.holdfast(ctx, "NamespaceGone", "get", "-n", namespace); err != nil {
		return err
	}
	if _, err := s.Sync(ctx, cluster.Namespace, "apps"); err != nil {
		return err
	}
	if _, err := s.awaitReady(ctx); err != nil {
		return err
	}
	say("Holdfast has put the record back from its backup copy.")
	return s.same(ctx)
}

func (s *story) plan(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(s.repo.Dir, file), []byte(rotated), 0o600); err != nil {
		return err
	}
	return s.holdfast(ctx, "rotated", "plan", "--kustomization", "apps", "--path", ".")
}

// holdfast shows a run of the CLI in the repository, which must say what is expected.
func (s *story) holdfast(ctx context.Context, expected string, args ...string) error {
	cmd := exec.CommandContext(ctx, s.cli, args...)
	cmd.Dir, cmd.Env = s.repo.Dir, []string{"KUBECONFIG=" + s.Kubeconfig}
	out, err := cmd.CombinedOutput()
	fmt.Println()
	say("$ holdfast %s", strings.Join(args, " "))
	for line := range strings.Lines(string(out) + "\n") {
		say("%s", strings.TrimRight(line, "\n"))
	}
	if !strings.Contains(string(out), expected) {
		return errors.Join(fmt.Errorf("holdfast %s did not report %q", args[0], expected), err)
	}
	return nil
}

func (s *story) rotate(ctx context.Context) error {
	if err := s.commit(ctx, "Rotate the database password", cluster.Files{file: rotated}); err != nil {
		return err
	}
	obj, err := s.awaitReady(ctx)
	if err != nil {
		return err
	}
	password, err := s.read(ctx)
	if err != nil {
		return err
	}
	if version := obj.Status.Values[0].Version; password == s.password || version != 2 {
		return fmt.Errorf("expected one rotation, but the value is at version %d", version)
	}
	say("The password is now %s.", password)
	return nil
}

// commit returns once Flux has applied the commit.
func (s *story) commit(ctx context.Context, message string, files cluster.Files) error {
	commit, err := s.repo.Commit(ctx, message, files)
	if err != nil {
		return err
	}
	if err := s.Fetch(ctx, cluster.Namespace, commit); err != nil {
		return err
	}
	k, err := s.Sync(ctx, cluster.Namespace, "apps")
	if err == nil && !conditions.IsReady(k) {
		err = fmt.Errorf("Flux could not apply the commit: %s", conditions.GetMessage(k, "Ready"))
	}
	return err
}

func (s *story) awaitReady(ctx context.Context) (*v1alpha1.GeneratedSecret, error) {
	obj := &v1alpha1.GeneratedSecret{}
	return obj, cluster.Await(ctx, func() error {
		if err := s.Client.Get(ctx, key, obj); err != nil || conditions.IsReady(obj) && obj.Status.ObservedGeneration == obj.Generation {
			return err
		}
		return fmt.Errorf("not Ready: %s", conditions.GetMessage(obj, "Ready"))
	})
}

func (s *story) awaitGone(ctx context.Context, obj client.Object) error {
	return cluster.Await(ctx, func() error {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s still exists", obj.GetName()), err)
		}
		return nil
	})
}

func (s *story) read(ctx context.Context) (string, error) {
	var secret corev1.Secret
	err := s.Client.Get(ctx, key, &secret)
	return string(secret.Data["password"]), err
}

func (s *story) same(ctx context.Context) error {
	password, err := s.read(ctx)
	if err != nil {
		return err
	}
	if password != s.password {
		return fmt.Errorf("the password changed to %s", password)
	}
	say("The password is still %s.", password)
	return nil
}
