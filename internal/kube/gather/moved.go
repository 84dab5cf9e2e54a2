package gather

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// abroad returns the place in another namespace that spec.renamedFrom names, if that consents to the move.
// If the namespace has nothing of that name, as when it went in the same commit, its backup copies stand in.
func (g Gatherer) abroad(ctx context.Context, obj *v1alpha1.GeneratedSecret, source client.ObjectKey) ([]history.Place, error) {
	if g.Index.Confined() {
		return nil, nil
	}
	nobody := &v1alpha1.GeneratedSecret{}
	nobody.Namespace = source.Namespace
	live, err := g.FormerPlaces(ctx, nobody, source.Name)
	if err != nil {
		return nil, err
	}
	copies, err := g.copiesNamed(ctx, client.ObjectKey{Namespace: source.Namespace})
	if err != nil {
		return nil, err
	}
	place, found := history.Latest(live, source.Name)
	if !found {
		place, found = history.Latest(backup.Places(copies, func(c backupcopy.Copy) bool { return c.Secret == source.Name || c.Holder == source.Name }), source.Name)
	}
	if !found {
		return nil, nil
	}

	// What a rename has left behind has the values that are still in use, and a consent that may have been withdrawn since.
	lineage := place.Stored().Lineage
	names, err := g.Index.OfLineage(ctx, source.Namespace, lineage)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		other, err := Copies(ctx, g.Reader, client.ObjectKey{Namespace: source.Namespace, Name: name})
		if err != nil {
			return nil, err
		}
		live = append(live, other.Decoded())
	}
	place = history.LastOf(place, append(live, backup.Places(copies, func(c backupcopy.Copy) bool { return c.Lineage == lineage })...))
	holder, err := g.userOf(ctx, source.Namespace, place)
	if err != nil || !history.Consents(place.Stored(), holder, obj.Namespace) {
		return nil, err
	}
	abroad := history.Abroad(source, place.Stored())
	abroad.Released = holder == nil
	for _, c := range copies {
		if abroad.Released && c.Lineage == lineage && c.Secret == place.Name {
			abroad.ReleasedAt = when.Later(abroad.ReleasedAt, c.ReleasedAt)
		}
	}
	return []history.Place{abroad}, nil
}

// userOf returns the live object that declares a place, or nil. As for a reader it is read last, so that no value is seen with a consent that had been withdrawn.
func (g Gatherer) userOf(ctx context.Context, namespace string, place history.Place) (*v1alpha1.GeneratedSecret, error) {
	declaring, err := g.Index.Declaring(ctx, client.ObjectKey{Namespace: namespace, Name: place.Name})
	if err != nil {
		return nil, err
	}
	names := []string{place.Holder()}
	for _, obj := range declaring {
		names = append(names, obj.Name)
	}
	for _, name := range slices.Compact(names) {
		if user, err := g.Reader.Object(ctx, client.ObjectKey{Namespace: namespace, Name: name}); err != nil || user != nil && g.Index.Declares(user, place.Name) {
			return user, err
		}
	}
	return nil, nil
}
