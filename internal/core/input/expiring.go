package input

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
)

// FollowExpiring is for the last good Secret. It follows only the sources whose copies would expire. All that is read
// from one of them is followed, or none, so that no pair is split. The readings are for the present spec's values.
func FollowExpiring(d draft.Draft, neighbours Neighbours, readings map[string]ask.Reading, present map[string]v1alpha1.Value) (draft.Draft, stage.Needs) {
	fetched, needs := FromSecrets(d, neighbours)
	bySource := map[string][]string{}
	for _, name := range d.Spec.Where(d.Spec.IsRead) {
		from := d.Spec.Parts[name].FromStore
		if from == nil {
			bySource[sourceOf(d, name).String()] = append(bySource[sourceOf(d, name).String()], name)
			continue
		}
		bySource[from.BackendRef.String()] = append(bySource[from.BackendRef.String()], name)
		if equality.Semantic.DeepEqual(from, present[name].FromStore) && readings[name].Problem == nil {
			fetched[name], _ = extract(from, readings[name])
		}
	}

	wouldExpire := func(name string) bool { return neighbours.wouldExpire(d, name) }
	cannotFollow := func(name string) bool {
		return len(fetched[name]) == 0 || d.Spec.IsLocked(name) && !bytes.Equal(fetched[name], d.Entry(name).Data)
	}
	e := d.Edit()
	for _, source := range dict.Keys(bySource) {
		if names := bySource[source]; slices.ContainsFunc(names, wouldExpire) && !slices.ContainsFunc(names, cannotFollow) {
			for _, name := range names {
				_ = take(e, name, fetched[name]) // With no lock in the way, only a lack of room can refuse it.
			}
		}
	}
	return e.Draft, needs
}

// wouldExpire reports whether a copied value is a certificate, or comes from an object that has anything with an end.
func (all Neighbours) wouldExpire(d draft.Draft, name string) bool {
	if certificate.Is(d.Entry(name).Data) {
		return true
	}
	if d.Spec.Parts[name].FromSecret == nil {
		return false
	}
	owner := all.Secrets[sourceOf(d, name)].Owner
	return owner != nil && slices.ContainsFunc(owner.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Credential != "" || !v.ExpiresAt.IsZero() })
}
