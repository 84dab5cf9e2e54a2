package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	catalogue "github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

const (
	secretStoreKind  = "SecretStore"
	clusterStoreKind = "ClusterSecretStore"
)

type storeRef struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

type storeSpec struct {
	Provider   fields      `json:"provider"`
	Conditions []condition `json:"conditions"`
	// These say who serves the store and how patiently, not what is in it.
	Controller      string `json:"controller"`
	RefreshInterval any    `json:"refreshInterval"`
	RetrySettings   fields `json:"retrySettings"`
}

// store is a SecretStore or ClusterSecretStore, and the backend of the same name that replaces it.
type store struct {
	outcome
	spec       v1alpha1.ClusterSecretBackendSpec
	definition *connect.Definition
	conditions []condition
	// provided is true if the user has written the backend.
	provided bool
}

type stores []*store

func (s *store) shared() bool { return s.kind == clusterStoreKind }

func (s *store) backend() id {
	if s.shared() {
		return id{v1alpha1.ClusterSecretBackendKind, "", s.name}
	}
	return id{v1alpha1.SecretBackendKind, s.namespace, s.name}
}

func (s *store) backendRef() v1alpha1.BackendRef {
	return v1alpha1.BackendRef{Kind: unlessDefault(s.backend().kind, v1alpha1.SecretBackendKind), Name: s.name}
}

func (s *store) manifest() *unstructured.Unstructured {
	if s.shared() {
		return manifest(s.backend(), s.spec)
	}
	return manifest(s.backend(), s.spec.SecretBackendSpec)
}

func convertStores(ctx context.Context, inputs catalog) (all stores) {
	for _, in := range inputs.with(roleStore) {
		s := &store{outcome: outcome{input: in}}
		if err := s.convert(ctx); err != nil {
			s = &store{outcome: outcome{input: in}}
			if !s.useProvided(inputs) {
				s.skipped = fmt.Errorf("%w; write %s by hand and add it to the input", err, s.backend())
			}
		}
		all = append(all, s)
	}
	return all
}

func (s *store) convert(ctx context.Context) error {
	if s.unusable != nil {
		return s.unusable
	}
	spec, err := decode[storeSpec]("spec", s.object.Object["spec"])
	if err != nil {
		return err
	}
	names := sortedKeys(spec.Provider)
	if len(names) != 1 {
		return errors.New("it does not have exactly one provider")
	} else if providers[names[0]] == nil {
		return fmt.Errorf("Holdfast has no backend for the provider %q", names[0])
	}
	if err := providers[names[0]](s, spec.Provider[names[0]]); err != nil {
		return err
	}
	// A shared backend's rules are not known yet, so this checks the rest.
	if err := schema.Validate(ctx, manifest(id{v1alpha1.SecretBackendKind, s.namespace, s.name}, s.spec.SecretBackendSpec)); err != nil {
		return refused(err)
	}
	if s.definition, err = catalogue.Define(&s.spec.SecretBackendSpec); err != nil {
		return refused(err)
	}
	for _, ref := range slices.Concat(s.definition.Secrets, s.definition.ServiceAccounts) {
		if s.shared() && ref.Namespace == "" {
			return fmt.Errorf("it looks for %q in each user's namespace, and a ClusterSecretBackend has one credential", ref.Name)
		} else if !s.shared() && ref.Namespace != "" && ref.Namespace != cmp.Or(s.namespace, ref.Namespace) {
			return fmt.Errorf("its credential %q is in another namespace", ref.Name)
		}
	}
	s.conditions = spec.Conditions
	return nil
}

// useProvided takes a backend of the same name from the input, so that the store's users convert in full.
func (s *store) useProvided(inputs catalog) bool {
	in, err := inputs.with(roleBackend).find(s.backend())
	if err == nil {
		s.spec, err = decode[v1alpha1.ClusterSecretBackendSpec]("spec", in.object.Object["spec"])
	}
	if err == nil {
		s.definition, err = catalogue.Define(&s.spec.SecretBackendSpec)
	}
	if s.provided = err == nil && s.definition.CheckKey != nil; s.provided {
		s.notef("%s at %s is taken to hold the same entries", in, in.places[0])
	}
	return s.provided
}

// find returns the converted store that a reference names.
func (all stores) find(ref storeRef, namespace string) (*store, error) {
	s, err := lookUp(all, scoped(cmp.Or(ref.Kind, secretStoreKind), namespace, ref.Name), func(s *store) id { return s.id })
	if err == nil && s.skipped != nil {
		return nil, fmt.Errorf("%s is skipped", s)
	}
	return s, err
}
