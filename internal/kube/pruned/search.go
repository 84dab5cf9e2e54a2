package pruned

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// search reads a Secret that may have been deleted unseen. Flux applies before it prunes, so the Secret
// was usually still there at the object's own version. Another Kustomization may have pruned it earlier.
func (f *Finder) search(ctx context.Context, obj *v1alpha1.GeneratedSecret, key client.ObjectKey) (value.Pruned, error) {
	secret, err := f.at(ctx, key, versionOf(obj))
	if secret == nil && err == nil {
		secret, err = f.earlier(ctx, obj, key)
	}
	if secret == nil || !Matters(secret) {
		return value.Pruned{}, ignoreCompacted(err)
	}
	if ours, err := f.isOfThisNamespace(ctx, key.Namespace, secret.CreationTimestamp); !ours {
		return value.Pruned{}, err
	}
	return value.Pruned{Secret: secret}, nil
}

// earlier returns a Secret as it last was before an object's version, or nil.
func (f *Finder) earlier(ctx context.Context, obj *v1alpha1.GeneratedSecret, key client.ObjectKey) (*corev1.Secret, error) {
	s, err := f.surveyFor(ctx, obj)
	present := s.lastSeen(key.Name, versionOf(obj))
	if present == 0 || err != nil {
		return nil, err
	}
	return lastVersion(present, versionOf(obj), func(version int64) (*corev1.Secret, error) { return f.at(ctx, key, version) })
}

// surveyFor returns one that began at an object's version or shortly before. A later one would take long steps just where it matters.
func (f *Finder) surveyFor(ctx context.Context, obj *v1alpha1.GeneratedSecret) (survey, error) {
	commit, from := fmt.Sprint(obj.Namespace, " ", obj.CreationTimestamp.Truncate(time.Minute).Unix()), versionOf(obj)
	for {
		if known, ok := f.surveys.Get(commit); ok && known.(survey).from <= from {
			return known.(survey), nil
		}
		_, err, _ := f.surveying.Do(commit, func() (any, error) {
			s, err := takeSurvey(from, func(version int64) (sets.Set[string], error) { return f.namesAt(ctx, obj.Namespace, version) })
			if err == nil {
				f.surveys.Add(commit, s, compacted)
			}
			return nil, err
		})
		if err != nil {
			return survey{}, err
		}
	}
}

// namesAt returns the Secrets that a namespace had at a version of the cluster, as far as they matter.
func (f *Finder) namesAt(ctx context.Context, namespace string, version int64) (sets.Set[string], error) {
	list, names := secrets.MetadataList(), sets.New[string]()
	err := f.listAt(ctx, list, namespace, version, client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("type", string(v1alpha1.RecordType))})
	for _, item := range list.Items {
		if Matters(&corev1.Secret{ObjectMeta: item.ObjectMeta}) {
			names.Insert(item.Name)
		}
	}
	return names, err
}

// survey has the names of a namespace's Secrets at some versions of the cluster, of which from is the last.
type survey struct {
	from  int64
	names map[int64]sets.Set[string]
}

// takeSurvey looks back from a version in growing steps, for as far as there is history.
// It can miss a Secret that existed for fewer versions than have passed since.
func takeSurvey(from int64, namesAt func(version int64) (sets.Set[string], error)) (survey, error) {
	const firstStep = 8
	s := survey{from, map[int64]sets.Set[string]{}}
	// The last steps are shortened, so that a young cluster is searched to its beginning too.
	for version, step := from, int64(firstStep); ; version, step = max(version-step, version/2), step*2 {
		names, err := namesAt(version)
		if err != nil {
			return s, ignoreCompacted(err)
		}
		s.names[version] = names
	}
}

// lastSeen returns the last version before another at which a Secret was seen, or 0.
func (s survey) lastSeen(name string, before int64) (last int64) {
	for version, names := range s.names {
		if version < before && names.Has(name) {
			last = max(last, version)
		}
	}
	return last
}
