package input

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Neighbours is what an object's fromSecret and signedBySecret fields lead to.
type Neighbours struct {
	// Secrets has an entry for each of spec.SecretsOf. It may leave out one whose namespace gives no consent.
	Secrets map[types.NamespacedName]Neighbour
	// Labels are those of the object's namespace.
	Labels map[string]string
	// Confined is true if the controller sees no other namespace.
	Confined bool
	// Cycle, if set, leads from the object through those that it reads from, back to itself.
	Cycle []string
}

// Miss is why a key of another Secret cannot be read.
type Miss struct {
	*unready.Problem
	// Unpublished is true if the key is there, and its own object has yet to set it right.
	Unpublished bool
}

const notAsPublished = "is not as its GeneratedSecret published it, which has yet to write it, or to undo or follow an edit"

// Read returns a key of another Secret. Without consent, the answer does not depend on what exists.
func (all Neighbours) Read(d draft.Draft, source v1alpha1.SecretSource, key string) ([]byte, *Miss) {
	reader, catalogue := d.Object.Namespace, d.Spec.Catalogue
	name := spec.SecretName(source, reader)
	n, crossNamespace := all.Secrets[name], name.Namespace != reader
	miss := func(reason, why string) *Miss {
		return &Miss{unready.Because(reason, "%s %s", prose.SecretKey(source, key), why), why == notAsPublished}
	}
	switch {
	case crossNamespace && all.Confined:
		return nil, miss(v1alpha1.AccessDeniedReason, "is out of reach of a controller that watches one namespace")
	case crossNamespace && (n.Owner == nil || !tenancy.SharesKey(n.Owner.Spec.ShareWith, reader, all.Labels, key) || catalogue.Hides(n.Owner, key)):
		return nil, miss(v1alpha1.AccessDeniedReason, fmt.Sprintf("is not shared with namespace %q, if it exists; its GeneratedSecret must list that in spec.shareWith", reader))
	case n.Secret == nil:
		return nil, miss(v1alpha1.KeyNotFoundReason, "is missing, as there is no such Secret")
	case slices.Contains(ownership.ReservedTypes, n.Secret.Type):
		return nil, miss(v1alpha1.AccessDeniedReason, fmt.Sprintf("is in a Secret of type %s, which Holdfast does not read", n.Secret.Type))
	}
	data, usable := ownership.Value(n.Secret, key)
	switch {
	case !usable:
		return nil, miss(v1alpha1.KeyNotFoundReason, "is missing, empty or SOPS ciphertext")
	case n.Owner != nil && !n.published(catalogue, key, crossNamespace), crossNamespace && !n.sharedAsPublished(reader, all.Labels, key):
		return nil, miss(v1alpha1.KeyNotFoundReason, notAsPublished)
	}
	return data, nil
}

// ReadInput is Read for a derivation. An optional input that is absent has no bytes, and is no Miss.
func (all Neighbours) ReadInput(d draft.Draft, in spec.Input) ([]byte, *Miss) {
	data, miss := all.Read(d, *in.Secret, in.Key)
	if miss != nil && in.Optional && !miss.Unpublished {
		return nil, nil
	}
	return data, miss
}

func sourceOf(d draft.Draft, name string) types.NamespacedName {
	return spec.SecretName(d.Spec.Parts[name].FromSecret.SecretSource, d.Object.Namespace)
}

// FromSecrets reads every fromSecret value, and sees that every CA in another Secret can be read.
func FromSecrets(d draft.Draft, all Neighbours) (fetched Fetched, needs stage.Needs) {
	fetched = Fetched{}
	if all.Cycle != nil {
		needs.Stop(stage.Changes, &unready.Problem{Reason: v1alpha1.InvalidSpecReason, Shared: true, Message: fmt.Sprintf(
			"spec.values: GeneratedSecrets read from each other, in the cycle %s; declare the values that they have in common in an object of their own", prose.FirstFew(all.Cycle, " -> "))})
		return fetched, needs
	}
	failures, unsettled := map[string][]string{}, map[types.NamespacedName]bool{}
	fail := func(name string, problem *unready.Problem) {
		failures[problem.Reason] = append(failures[problem.Reason], fmt.Sprintf("%q: %s", d.Spec.Parts[name].Of, problem.Message))
	}
	copies := d.Spec.Where(func(name string) bool { return d.Spec.Parts[name].FromSecret != nil })
	for _, name := range copies {
		data, miss := all.Read(d, d.Spec.Parts[name].FromSecret.SecretSource, d.Spec.SourceKey(name))
		fetched[name] = data
		if miss != nil || all.mayRollBack(d, name, data) {
			unsettled[sourceOf(d, name)] = true
		}
		if miss != nil && !miss.Unpublished {
			fail(name, miss.Problem)
		}
	}
	// While a Secret is not as it was published, the copies that the record has stand for it. All of them do, so that no pair is split.
	for _, name := range copies {
		if !unsettled[sourceOf(d, name)] {
			continue
		}
		delete(fetched, name)
		needs.Wake(d.Now.Add(time.Minute), d.Now) // A change of its record alone wakes no reader.
		if held := d.Entry(name); len(failures) == 0 && (held.Lost() || held.Recipe != Recipe(d.Spec, name)) {
			fail(name, unready.Because(v1alpha1.KeyNotFoundReason, "Secret %q %s", d.Spec.Parts[name].FromSecret.Name, notAsPublished))
		}
	}
	for _, name := range d.Spec.Derived {
		for _, in := range d.Spec.Parts[name].Inputs {
			if in.Secret == nil {
				continue
			}
			if _, miss := all.ReadInput(d, in); miss != nil {
				fail(name, miss.Problem)
			}
		}
	}
	for _, reason := range dict.Keys(failures) {
		needs.Stop(stage.Changes, unready.Because(reason, "%s", prose.FirstFew(slices.Compact(slices.Sorted(slices.Values(failures[reason]))), "; ")))
	}
	return fetched, needs
}

// mayRollBack reports whether a source has gone back to bytes from before a value's present ones, and its object has yet to say that it published them.
func (all Neighbours) mayRollBack(d draft.Draft, name string, data []byte) bool {
	n, held := all.Secrets[sourceOf(d, name)], d.Entry(name)
	if n.Owner == nil || n.Owner.Status.Published.SecretUID == n.Secret.UID || held.Lost() || bytes.Equal(data, held.Data) {
		return false
	}
	stamped := cmp.Or(n.place().Copies().Stamp, &record.Stamp{}).Values[d.Spec.SourceKey(name)]
	return bytes.Equal(data, held.Previous) || stamped.Version > 0 && !stamped.CreatedAt.After(held.CreatedAt) && held.Recipe == Recipe(d.Spec, name)
}
