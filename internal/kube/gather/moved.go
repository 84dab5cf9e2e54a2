package gather

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
)

// abroad returns the place in another namespace that spec.renamedFrom names, if that consents to the move.
// If the namespace has nothing of that name, as when it went in the same commit, its backup copies stand in.
func (g Gatherer) abroad(ctx context.Context, obj *v1alpha1.GeneratedSecret, source client.ObjectKey) ([]history.Place, error) {
	if g.Index.Confined() {
		return nil, nil
	}
	nobody := &v1alpha1.GeneratedSecret{}
	nobody.Namespace = source.Namespace
	places, err := g.FormerPlaces(ctx, nobody, source.Name)
	if err != nil {
		return nil, err
	}
	places = slices.DeleteFunc(places, func(place history.Place) bool { return place.Stored() == nil })
	if len(places) == 0 {
		copies, err := g.copiesNamed(ctx, source)
		if err != nil {
			return nil, err
		}
		for _, c := range copies {
			places = append(places, backup.PlaceOf(c))
		}
	}
	place, found := history.Latest(places, source.Name)
	if !found {
		return nil, nil
	}
	// As for a reader, the holder is read last, so that no value is seen with a consent that had been withdrawn.
	holder, err := g.Reader.Object(ctx, client.ObjectKey{Namespace: source.Namespace, Name: place.Holder()})
	if holder != nil && !g.Index.Declares(holder, place.Name) {
		holder = nil
	}
	if err != nil || !history.Consents(place.Stored(), holder, obj.Namespace) {
		return nil, err
	}
	return []history.Place{history.Abroad(source, place.Stored())}, nil
}
