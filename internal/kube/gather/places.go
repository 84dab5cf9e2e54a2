package gather

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// Copies reads a Secret and then its record. Writes go the other way round, so
// a record is never seen to be behind its Secret unless it really is.
func Copies(ctx context.Context, reader SecretReader, secret client.ObjectKey) (place history.Place, err error) {
	place.Name = secret.Name
	if place.Secret, err = reader.Secret(ctx, secret); err != nil {
		return place, err
	}
	place.Record, err = reader.Record(ctx, secret)
	return place, err
}

// Place reads a Secret of an object's namespace and its record, and finds out whether another object holds them. The place is decoded.
func (g Gatherer) Place(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string) (history.Place, error) {
	place, err := Copies(ctx, g.Reader, client.ObjectKey{Namespace: obj.Namespace, Name: name})
	if err != nil {
		return place, err
	}
	if place = place.Decoded(); place.MayBeTorn() {
		if err := g.Reader.Confirm(ctx, place.Secret); err != nil {
			return place, err
		}
	}
	place.Rival, err = g.rival(ctx, obj, place)
	return place, err
}

// rival returns the name of another object that holds the place and still declares it.
func (g Gatherer) rival(ctx context.Context, obj *v1alpha1.GeneratedSecret, place history.Place) (string, error) {
	name := place.Holder()
	if name == "" || name == obj.Name {
		return "", nil
	}
	holder, err := g.Reader.Object(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: name})
	if holder == nil || !g.Index.Declares(holder, place.Name) {
		return "", err
	}
	return name, nil
}

// FormerPlaces reads the places other than the target that may hold the object's values.
func (g Gatherer) FormerPlaces(ctx context.Context, obj *v1alpha1.GeneratedSecret, renamedFrom string) ([]history.Place, error) {
	names := sets.New(obj.SecretName(), obj.Status.Published.SecretName, renamedFrom)
	for holder := range sets.New(obj.Name, renamedFrom).Delete("") {
		held, err := g.Index.HeldBy(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: holder}, names)
		if err != nil {
			return nil, err
		}
		names.Insert(held...)
		copies, err := g.copiesNamed(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: holder})
		if err != nil {
			return nil, err
		}
		for _, c := range copies {
			if c.Holder == holder {
				names.Insert(c.Secret)
			}
		}
	}

	var places []history.Place
	for _, name := range sets.List(names.Delete("", obj.SecretName())) {
		place, err := g.Place(ctx, obj, name)
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}

func (g Gatherer) copiesNamed(ctx context.Context, name client.ObjectKey) ([]backupcopy.Copy, error) {
	if g.Backups == nil {
		return nil, nil
	}
	return g.Backups(ctx, name)
}
