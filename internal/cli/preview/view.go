package preview

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
)

// view shows a World to the controller's code for gathering facts. It is both a gather.Reader and a gather.Index.
type view struct{ world *World }

func (w *World) gatherer() gather.Gatherer {
	return gather.Gatherer{Reader: view{w}, Index: view{w}, Backups: w.Copies}
}

func (v view) Secret(ctx context.Context, secret key) (*corev1.Secret, error) {
	place, err := v.world.Place(ctx, secret)
	return place.Secret, err
}

func (v view) Record(ctx context.Context, secret key) (*corev1.Secret, error) {
	place, err := v.world.Place(ctx, secret)
	return place.Record, err
}

// Object returns one that has been settled with the status that it would then have, which readers of its Secret go by.
func (v view) Object(_ context.Context, name key) (*v1alpha1.GeneratedSecret, error) {
	obj, outcome := v.world.Objects[name], v.world.outcomes[name]
	if obj != nil && outcome != nil && outcome.status != nil {
		obj = obj.DeepCopy()
		obj.Status.Published, obj.Status.Values = outcome.status.Published, outcome.status.Values
	}
	return obj, nil
}

func (v view) NamespaceLabels(ctx context.Context, name string) (map[string]string, error) {
	return v.world.Labels(ctx, name)
}

// Confirm never fails, because nothing changes a World while facts are gathered.
func (view) Confirm(context.Context, client.Object) error { return nil }

func (v view) HeldBy(_ context.Context, holder key, _ sets.Set[string]) (names []string, _ error) {
	for secret, name := range v.world.Holders {
		if secret.Namespace == holder.Namespace && name == holder.Name {
			names = append(names, secret.Name)
		}
	}
	return names, nil
}

// OfLineage returns all of the namespace's Secrets that Holdfast keeps.
func (v view) OfLineage(_ context.Context, namespace, _ string) (names []string, _ error) {
	for secret := range v.world.Holders {
		if secret.Namespace == namespace {
			names = append(names, secret.Name)
		}
	}
	return names, nil
}

// Declares goes by the spec alone. An object that names another Secret now would have
// left its former one by the time that it matters, whatever its status still says.
func (view) Declares(obj *v1alpha1.GeneratedSecret, secret string) bool {
	return obj.SecretName() == secret
}

// Declaring returns only the object that would get the Secret, if several declare it.
func (v view) Declaring(_ context.Context, secret key) ([]v1alpha1.GeneratedSecret, error) {
	if owner := v.world.Owner(secret); owner != nil {
		return []v1alpha1.GeneratedSecret{*owner}, nil
	}
	return nil, nil
}

// SecretAppliers reports no apply as under way, because a World is the state after Flux has applied the commit.
func (v view) SecretAppliers(secret key) ([]string, time.Time) {
	return v.world.Appliers(secret), time.Time{}
}

func (view) Confined() bool { return false }
