package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// commit is one Kustomization's next apply, on its way through a World.
type commit struct {
	*World
	cluster     *survey.Cluster
	inventories survey.Inventories
	backups     survey.Backups
	secrets     []*metav1.PartialObjectMetadata

	applier inventory.Ref
	// account is the ServiceAccount that it applies as, and home the controller's namespace.
	account, home string
	built         map[object.ObjMetadata]*unstructured.Unstructured
	secretive     map[*unstructured.Unstructured]bool
	// deleted has each object that would be, with the reason.
	deleted map[object.ObjMetadata]string
	// touched has the Secrets that would change or go, and toSettle the objects to look at.
	touched  map[key]bool
	toSettle map[key]bool
	changes  []Change
}

// Commit returns what would happen to Secrets if a Kustomization applied the given objects.
func Commit(ctx context.Context, cluster *survey.Cluster, k *kustomizev1.Kustomization, built *Built, home string) ([]Change, error) {
	c := &commit{
		cluster: cluster, home: home, account: k.Spec.ServiceAccountName, secretive: built.Secretive, applier: inventory.Ref{Kind: kustomizev1.KustomizationKind, Namespace: k.Namespace, Name: k.Name},
		built: map[object.ObjMetadata]*unstructured.Unstructured{}, deleted: map[object.ObjMetadata]string{}, touched: map[key]bool{}, toSettle: map[key]bool{},
	}
	for _, u := range built.Objects {
		if namespaced, err := cluster.Client.IsObjectNamespaced(u); err == nil && !namespaced {
			u.SetNamespace("")
		}
		c.built[object.UnstructuredToObjMetadata(u)] = u
	}
	if err := c.survey(ctx, k); err != nil {
		return nil, err
	}
	if refused, err := c.apply(ctx, k.Spec.Force); err != nil || refused {
		return Sort(c.changes), err // Flux then applies nothing, and prunes nothing.
	}
	for _, step := range []func(context.Context) error{c.noteChildren, c.prune, c.removeObjects, c.removeSecrets, c.settle, c.noteSharedEntries} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return Sort(c.changes), nil
}

func (c *commit) survey(ctx context.Context, k *kustomizev1.Kustomization) (err error) {
	c.cluster.Fallback = append(c.cluster.Fallback, k.Namespace)
	ids := slices.Collect(maps.Keys(c.built))
	if k.Status.Inventory != nil {
		for _, entry := range k.Status.Inventory.Entries {
			id, _ := object.ParseObjMetadata(entry.ID) // Old ones may not parse.
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		if id.Namespace != "" {
			c.cluster.Fallback = append(c.cluster.Fallback, id.Namespace)
		}
	}

	c.World = &World{Objects: map[key]*v1alpha1.GeneratedSecret{}, Appliers: c.appliersAfter, Labels: c.labelsAfter, Copies: c.copiesNamed, Shelf: c.shelf, Pruned: map[key]*corev1.Secret{}}
	c.Load = func(ctx context.Context, secret key) (history.Place, error) {
		return c.cluster.Place(ctx, secret.Namespace, secret.Name)
	}
	objects, err := c.cluster.Objects(ctx)
	for _, obj := range objects {
		c.Objects[client.ObjectKeyFromObject(obj)] = obj
	}
	if err == nil {
		c.inventories, err = c.cluster.Inventories(ctx)
	}
	if err == nil {
		c.backups, err = c.cluster.Backups(ctx, c.home)
	}
	if err == nil {
		c.secrets, err = c.cluster.Secrets(ctx, false)
	}
	if err == nil {
		c.Holders, err = c.cluster.Places(ctx, c.secrets)
	}
	return err
}

func secretID(secret key) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: inventory.SecretKind, Namespace: secret.Namespace, Name: secret.Name}
}

func objectID(name key) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: inventory.GeneratedSecretKind, Namespace: name.Namespace, Name: name.Name}
}

func namespaceID(name string) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: inventory.NamespaceKind, Name: name}
}

func keyOf(id object.ObjMetadata) key { return key{Namespace: id.Namespace, Name: id.Name} }

func (c *commit) appliersAfter(secret key) (names []string) {
	for _, applier := range c.inventories.Appliers[secretID(secret)] {
		if applier.Ref != c.applier && c.deleted[applierID(applier.Ref)] == "" {
			names = append(names, applier.Ref.String())
		}
	}
	if c.built[secretID(secret)] != nil {
		names = append(names, c.applier.String())
	}
	return names
}

func (c *commit) labelsAfter(ctx context.Context, namespace string) (map[string]string, error) {
	labels := map[string]string{corev1.LabelMetadataName: namespace}
	live, err := c.cluster.Metadata(ctx, namespaceID(namespace))
	if live != nil {
		maps.Copy(labels, live.Labels)
	}
	if u := c.built[namespaceID(namespace)]; u != nil {
		maps.Copy(labels, u.GetLabels())
	}
	return labels, err
}

func (c *commit) add(action Action, secret key, name, format string, args ...any) {
	c.changes = append(c.changes, Change{action, secret.Namespace, secret.Name, name, fmt.Sprintf(format, args...)})
}

// missingBackend returns the problem of an object whose backend is known not to be there afterwards.
func (c *commit) missingBackend(ctx context.Context, obj *v1alpha1.GeneratedSecret) *unready.Problem {
	for _, ref := range provider.Requests.BackendsOf(obj) {
		id := objectID(key{Namespace: obj.Namespace, Name: ref.Name})
		if id.GroupKind.Kind = cmp.Or(ref.Kind, v1alpha1.SecretBackendKind); ref.Kind == v1alpha1.ClusterSecretBackendKind {
			id.Namespace = ""
		}
		live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: id.GroupKind.Kind}}
		if c.built[id] == nil && (c.deleted[id] != "" || apierrors.IsNotFound(c.cluster.Client.Get(ctx, keyOf(id), live))) {
			return &unready.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: ref.String() + " would not exist"}
		}
	}
	return nil
}

// readers returns the objects that read a Secret.
func (c *commit) readers(secret key) (names []key) {
	for name, obj := range c.Objects {
		if slices.Contains(spec.SecretsOf(obj), secret) {
			names = append(names, name)
		}
	}
	return names
}

// settle reconciles the applied objects, and all others that a change reaches.
func (c *commit) settle(ctx context.Context) error {
	reach := func(secret key) {
		for _, name := range c.readers(secret) {
			c.toSettle[name] = true
		}
	}
	for secret := range c.touched {
		if reach(secret); c.Owner(secret) != nil {
			c.toSettle[client.ObjectKeyFromObject(c.Owner(secret))] = true
		}
	}
	for done := map[key]bool{}; len(done) < len(c.toSettle); {
		for _, name := range slices.SortedFunc(maps.Keys(c.toSettle), func(a, b key) int { return cmp.Compare(a.String(), b.String()) }) {
			if done[name] {
				continue
			}
			if done[name] = true; c.Objects[name] == nil {
				continue
			}
			outcome, err := c.Settle(ctx, name)
			if err != nil {
				return err
			}
			if outcome.Problem != nil && c.secretive[c.built[objectID(name)]] {
				outcome.Problem.Message = withheld
			}
			outcome.Problem = cmp.Or(outcome.Problem, c.missingBackend(ctx, outcome.Object))
			c.changes = append(c.changes, outcome.Changes()...)
			// Its consent may have changed even if its data has not.
			if outcome.Changed() || outcome.Object.Generation != outcome.Object.Status.ObservedGeneration {
				reach(key{Namespace: name.Namespace, Name: outcome.Object.SecretName()})
				reach(key{Namespace: name.Namespace, Name: outcome.Object.Status.Published.SecretName}) // A rename leaves that one unshared.
			}
		}
	}
	return nil
}
