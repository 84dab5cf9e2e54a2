// Package gather collects the facts that the planner decides on. The controller gathers them from a
// cluster and `holdfast plan` from a model of one, so both see an object in the same way.
package gather

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// SecretReader reads the two copies of a Secret's values. Each method takes the name of the Secret, and returns nil for a copy that is absent.
type SecretReader interface {
	Secret(ctx context.Context, secret client.ObjectKey) (*corev1.Secret, error)
	Record(ctx context.Context, secret client.ObjectKey) (*corev1.Secret, error)
}

// Reader reads what a decision rests on. Each call may be a request, so their order and their number matter.
type Reader interface {
	SecretReader
	// Object returns a GeneratedSecret, or nil if there is none of that name.
	Object(ctx context.Context, name client.ObjectKey) (*v1alpha1.GeneratedSecret, error)
	// NamespaceLabels returns the labels of a namespace.
	NamespaceLabels(ctx context.Context, name string) (map[string]string, error)
	// Confirm fails if an object has changed since it was read. A Reader that cannot tell returns nil.
	Confirm(ctx context.Context, read client.Object) error
}

// Index finds out what there is to read. It may be behind the Reader.
type Index interface {
	// HeldBy returns the names of the Secrets whose record or stamp an object wrote. It may leave out those that are known.
	HeldBy(ctx context.Context, holder client.ObjectKey, known sets.Set[string]) ([]string, error)
	// OfLineage returns the names of the Secrets in a namespace whose records may have a lineage.
	OfLineage(ctx context.Context, namespace, lineage string) ([]string, error)
	// Declares reports whether an object counts as declaring a Secret of its namespace.
	Declares(obj *v1alpha1.GeneratedSecret, secret string) bool
	// Declaring returns the objects that declare a Secret, sorted by name. The slice is the caller's, but the objects must not be changed.
	Declaring(ctx context.Context, secret client.ObjectKey) ([]v1alpha1.GeneratedSecret, error)
	// NamespaceLabels returns the labels of a namespace.
	NamespaceLabels(ctx context.Context, name string) (map[string]string, error)
	// SecretAppliers names the Flux objects that list a Secret. applyBegan is when one of them began an apply that is still under way.
	SecretAppliers(secret client.ObjectKey) (names []string, applyBegan time.Time)
	// Confined reports whether only one namespace can be seen.
	Confined() bool
}

// Gatherer builds facts from a cluster, or from a model of one.
type Gatherer struct {
	Reader Reader
	Index  Index
	// Backups, unless nil, returns a namespace's backup copies that have a name as that of their Secret or of its object, or with no name all.
	Backups func(ctx context.Context, name client.ObjectKey) ([]backupcopy.Copy, error)
}

// Facts returns what the cluster has to say about an object. The caller adds its own settings and what backends say.
func (g Gatherer) Facts(ctx context.Context, obj *v1alpha1.GeneratedSecret) (facts plan.Facts, err error) {
	facts = plan.Facts{Catalogue: provider.Requests, Object: obj, Now: time.Now(), Nonce: string(uuid.NewUUID())}
	facts.SecretAppliers, facts.SecretApplyBegan = g.Index.SecretAppliers(client.ObjectKey{Namespace: obj.Namespace, Name: obj.SecretName()})
	if last := obj.Status.Published.SecretName; last != "" && last != obj.SecretName() {
		facts.FormerAppliers, _ = g.Index.SecretAppliers(client.ObjectKey{Namespace: obj.Namespace, Name: last})
	}
	if facts.Target, err = g.Place(ctx, obj, obj.SecretName()); err != nil {
		return facts, err
	}
	// Once acted on, renamedFrom is not looked at again, so it costs nothing to leave in.
	renamedFrom := obj.Spec.RenamedFrom
	if history.RenameDone(obj, facts.Target) {
		renamedFrom = ""
	}
	var moved []history.Place
	if source, moves := history.MovedFrom(obj); moves && renamedFrom != "" {
		if moved, err = g.abroad(ctx, obj, source); err != nil {
			return facts, err
		}
	}
	if strings.Contains(renamedFrom, "/") {
		renamedFrom = ""
	}
	if facts.Former, err = g.FormerPlaces(ctx, obj, renamedFrom); err != nil {
		return facts, err
	}
	facts.Former = append(facts.Former, moved...)
	facts.Neighbours, err = g.neighbours(ctx, obj)
	return facts, err
}
