package controllers

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

func namespaceMetadata() *metav1.PartialObjectMetadata {
	return metadataOf("v1", "Namespace")
}

// gatherNeighbours reads the other Secrets that the object names, and the consent to that.
func (r *GeneratedSecretReconciler) gatherNeighbours(ctx context.Context, v view, obj *v1alpha1.GeneratedSecret) (n plan.Neighbours, err error) {
	names := plan.SecretsOf(obj)
	if len(names) == 0 {
		return n, nil
	}
	n = plan.Neighbours{Secrets: map[client.ObjectKey]plan.Neighbour{}, Confined: !r.Backends.ClusterScoped}
	for _, name := range names {
		candidates, err := r.sharing(ctx, name, obj.Namespace)
		if err != nil {
			return n, err
		}
		// Without consent nothing is read, so not even an error depends on what is there.
		if len(candidates) > 0 || name.Namespace == obj.Namespace {
			if n.Secrets[name], err = v.neighbour(ctx, name, candidates, name.Namespace != obj.Namespace); err != nil {
				return n, err
			}
		}
		if len(candidates) > 0 && name.Namespace != obj.Namespace {
			if n.Labels, err = namespaceLabels(ctx, v, obj.Namespace); err != nil {
				return n, err
			}
		}
	}
	n.Cycle, err = r.cycleFrom(ctx, obj, obj, map[client.ObjectKey]bool{})
	return n, err
}

// neighbour reads a Secret, its record and then its owner. So a value that was published after consent was withdrawn is never seen with that consent.
func (v view) neighbour(ctx context.Context, name client.ObjectKey, candidates []v1alpha1.GeneratedSecret, abroad bool) (n plan.Neighbour, err error) {
	if n.Secret, err = v.secret(ctx, name.Namespace, name.Name); err != nil {
		return n, err
	}
	if len(candidates) == 0 {
		return n, nil
	}
	if n.Record, err = v.secret(ctx, name.Namespace, record.Name(name.Name)); err != nil {
		return n, err
	}
	holder := plan.Holder(plan.Place{Secret: n.Secret, Record: n.Record})
	i := slices.IndexFunc(candidates, func(c v1alpha1.GeneratedSecret) bool { return holder == "" || c.Name == holder })
	// Consent is the holder's to give. Within a namespace none is needed, and an object that is about to take over will undo edits too.
	if i < 0 && abroad {
		return n, nil
	}
	i = max(i, 0)
	owner := &v1alpha1.GeneratedSecret{}
	if err = v.Get(ctx, client.ObjectKeyFromObject(&candidates[i]), owner); err == nil && declares(owner, name.Name) {
		n.Owner = owner
	}
	return n, client.IgnoreNotFound(err)
}

// declares includes the Secret that an object still looks after while its rename is held up.
func declares(obj *v1alpha1.GeneratedSecret, secret string) bool {
	return (obj.SecretName() == secret || obj.Status.Published.SecretName == secret) && obj.DeletionTimestamp.IsZero()
}

func namespaceLabels(ctx context.Context, reader client.Reader, name string) (map[string]string, error) {
	namespace := namespaceMetadata()
	err := reader.Get(ctx, client.ObjectKey{Name: name}, namespace)
	return namespace.Labels, client.IgnoreNotFound(err)
}

// sharing returns the cached objects that declare a Secret and let a namespace read it. They must not be changed.
func (r *GeneratedSecretReconciler) sharing(ctx context.Context, secret client.ObjectKey, reader string) (_ []v1alpha1.GeneratedSecret, err error) {
	var labels map[string]string
	if secret.Namespace != reader {
		if !r.Backends.ClusterScoped {
			return nil, nil
		}
		if labels, err = namespaceLabels(ctx, r.Backends.Cache, reader); err != nil {
			return nil, err
		}
	}
	var list v1alpha1.GeneratedSecretList
	err = r.Backends.Cache.List(ctx, &list, client.InNamespace(secret.Namespace), inPlace(secret.Name), client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b v1alpha1.GeneratedSecret) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(obj v1alpha1.GeneratedSecret) bool {
		return !declares(&obj, secret.Name) || secret.Namespace != reader && !tenancy.Shares(obj.Spec.ShareWith, reader, labels)
	}), err
}

// cycleFrom returns a path of reads from one object to the goal, or nil. It crosses namespaces only with consent.
func (r *GeneratedSecretReconciler) cycleFrom(ctx context.Context, from, goal *v1alpha1.GeneratedSecret, seen map[client.ObjectKey]bool) ([]string, error) {
	here := client.ObjectKeyFromObject(from)
	seen[here] = true
	for _, secret := range plan.SecretsOf(from) {
		owners, err := r.sharing(ctx, secret, from.Namespace)
		if err != nil {
			return nil, err
		}
		for i := range owners {
			next := client.ObjectKeyFromObject(&owners[i])
			if next == client.ObjectKeyFromObject(goal) {
				return []string{here.String(), next.String()}, nil
			}
			if seen[next] {
				continue
			}
			if rest, err := r.cycleFrom(ctx, &owners[i], goal, seen); rest != nil || err != nil {
				return append([]string{here.String()}, rest...), err
			}
		}
	}
	return nil, nil
}
