package gather

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
)

// neighbours reads the other Secrets that the object names, and the consent to that.
func (g Gatherer) neighbours(ctx context.Context, obj *v1alpha1.GeneratedSecret) (n input.Neighbours, err error) {
	names := spec.SecretsOf(obj)
	if len(names) == 0 {
		return n, nil
	}
	n = input.Neighbours{Secrets: map[client.ObjectKey]input.Neighbour{}, Confined: g.Index.Confined()}
	for _, name := range names {
		candidates, err := g.Sharing(ctx, name, obj.Namespace)
		if err != nil {
			return n, err
		}
		// Without consent nothing is read, so not even an error depends on what is there.
		if len(candidates) > 0 || name.Namespace == obj.Namespace {
			if n.Secrets[name], err = g.neighbour(ctx, name, candidates, name.Namespace != obj.Namespace); err != nil {
				return n, err
			}
		}
		if len(candidates) > 0 && name.Namespace != obj.Namespace {
			if n.Labels, err = g.Reader.NamespaceLabels(ctx, obj.Namespace); err != nil {
				return n, err
			}
		}
	}
	n.Cycle, err = g.cycleFrom(ctx, obj, obj, map[client.ObjectKey]bool{})
	return n, err
}

// neighbour reads a Secret, its record and then its owner. So a value that was published after consent was withdrawn is never seen with that consent.
func (g Gatherer) neighbour(ctx context.Context, name client.ObjectKey, candidates []v1alpha1.GeneratedSecret, crossNamespace bool) (n input.Neighbour, err error) {
	if n.Secret, err = g.Reader.Secret(ctx, name); err != nil {
		return n, err
	}
	if len(candidates) == 0 {
		return n, nil
	}
	if n.Record, err = g.Reader.Record(ctx, name); err != nil {
		return n, err
	}
	holder := history.Place{Secret: n.Secret, Record: n.Record}.Holder()
	i := slices.IndexFunc(candidates, func(c v1alpha1.GeneratedSecret) bool { return holder == "" || c.Name == holder })
	// Consent is the holder's to give. Within a namespace none is needed, and an object that is about to take over will undo edits too.
	if i < 0 && crossNamespace {
		return n, nil
	}
	i = max(i, 0)
	owner, err := g.Reader.Object(ctx, client.ObjectKeyFromObject(&candidates[i]))
	if owner != nil && g.Index.Declares(owner, name.Name) {
		n.Owner = owner
	}
	return n, err
}

// Sharing returns the objects that declare a Secret and let a namespace read it. It asks only the Index. The objects must not be changed.
func (g Gatherer) Sharing(ctx context.Context, secret client.ObjectKey, reader string) ([]v1alpha1.GeneratedSecret, error) {
	if secret.Namespace == reader {
		return g.Index.Declaring(ctx, secret)
	}
	if g.Index.Confined() {
		return nil, nil
	}
	labels, err := g.Index.NamespaceLabels(ctx, reader)
	if err != nil {
		return nil, err
	}
	owners, err := g.Index.Declaring(ctx, secret)
	return slices.DeleteFunc(owners, func(obj v1alpha1.GeneratedSecret) bool { return !tenancy.Shares(obj.Spec.ShareWith, reader, labels) }), err
}

// cycleFrom returns a path of reads from one object to the goal, or nil. It crosses namespaces only with consent.
func (g Gatherer) cycleFrom(ctx context.Context, from, goal *v1alpha1.GeneratedSecret, seen map[client.ObjectKey]bool) ([]string, error) {
	here := client.ObjectKeyFromObject(from)
	seen[here] = true
	for _, secret := range spec.SecretsOf(from) {
		owners, err := g.Sharing(ctx, secret, from.Namespace)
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
			if rest, err := g.cycleFrom(ctx, &owners[i], goal, seen); rest != nil || err != nil {
				return append([]string{here.String()}, rest...), err
			}
		}
	}
	return nil, nil
}
