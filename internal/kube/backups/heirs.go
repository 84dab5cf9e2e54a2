package backups

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// deepest is how many namespaces up a chain of sponsors is followed.
const deepest = 3

// inherits reports whether a namespace is the heir of the earlier one of its name that had a UID.
func (k *Keeper) inherits(ctx context.Context, here *metav1.PartialObjectMetadata, obj *v1alpha1.GeneratedSecret, earlier types.UID) (bool, error) {
	stored, err := secret(ctx, k.Client, k.Namespace, backupcopy.NoteName(here.Name, earlier))
	note, noted := backupcopy.ReadNote(stored)
	if !noted {
		return false, err
	}
	var objects []metav1.Object
	if obj != nil {
		objects = append(objects, obj)
	}
	standing, err := k.Describe(ctx, here, objects)
	return standing.Inherits(note.Sponsors, k.Home), err
}

// tookName reports whether an earlier namespace of this one's name had sponsors, and this one is not its heir.
func (k *Keeper) tookName(ctx context.Context, here *metav1.PartialObjectMetadata, obj *v1alpha1.GeneratedSecret) (bool, error) {
	held, err := k.List(ctx, caches.CopiesFrom(here.Name))
	for i := range held {
		if note, _ := backupcopy.ReadNote(&held[i]); len(note.Sponsors) > 0 && note.UID != here.UID {
			if inherits, err := k.inherits(ctx, here, obj, note.UID); !inherits {
				return true, err
			}
		}
	}
	return false, err
}

// Describe returns, from the caches, a namespace with the Flux objects that apply it or some of its GeneratedSecrets.
func (k *Keeper) Describe(ctx context.Context, namespace metav1.Object, objects []metav1.Object) (backup.Namespace, error) {
	return k.describe(ctx, namespace, objects, deepest)
}

func (k *Keeper) describe(ctx context.Context, namespace metav1.Object, objects []metav1.Object, depth int) (backup.Namespace, error) {
	n := backup.Namespace{Name: namespace.GetName(), UID: namespace.GetUID(), CreatedAt: namespace.GetCreationTimestamp().Time}
	if depth == 0 {
		return n, nil
	}
	acknowledged := map[inventory.Applier]bool{}
	note := func(kind schema.GroupKind, o metav1.Object) {
		for _, applier := range k.Appliers(kind, o.GetNamespace(), o.GetName()) {
			if applier.Namespace != n.Name {
				acknowledged[applier] = acknowledged[applier] || applier.Labelled(o)
			}
		}
	}
	note(inventory.NamespaceKind, namespace)
	for _, obj := range objects {
		note(inventory.GeneratedSecretKind, obj)
	}
	described := map[string]backup.Namespace{}
	for applier, is := range acknowledged {
		if _, done := described[applier.Namespace]; !done {
			in, err := NamespaceIn(ctx, k.Caches.Objects, applier.Namespace)
			if err == nil {
				described[applier.Namespace], err = k.describe(ctx, in, nil, depth-1)
			}
			if err != nil {
				return n, err
			}
		}
		if in := described[applier.Namespace]; in.UID != "" {
			n.Appliers = append(n.Appliers, backup.Applier{In: in, Account: applier.Account, AppliedAt: applier.AppliedAt, Acknowledged: is})
		}
	}
	return n, nil
}
