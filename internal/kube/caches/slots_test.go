package caches

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestSharersAreFoundWhateverTheirSize(t *testing.T) {
	keeping := func(name string, first, count int) *v1alpha1.GeneratedSecret {
		obj := &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		obj.Spec.Stores, obj.Spec.Values = []v1alpha1.Store{{BackendRef: v1alpha1.BackendRef{Name: "vault"}, Key: "app"}}, map[string]v1alpha1.Value{}
		for i := range count {
			obj.Spec.Values[fmt.Sprint("v", first+i)] = v1alpha1.Value{UUID: &v1alpha1.UUID{}}
		}
		return obj
	}
	large, small, apart := keeping("large", 0, 200), keeping("small", 7, 1), keeping("apart", 500, 1)
	require.Len(t, indexSlots(large), 1)

	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	cache := fake.NewClientBuilder().WithScheme(scheme).WithIndex(large, bySlot, indexSlots).WithObjects(large, small, apart, keeping("larger", 199, 256)).Build()
	for obj, want := range map[*v1alpha1.GeneratedSecret][]string{large: {"larger", "small"}, small: {"large", "larger"}, apart: {"large", "larger"}} {
		found, err := PossibleSharers(t.Context(), cache, obj)
		require.NoError(t, err)
		var names []string
		for _, other := range found {
			names = append(names, other.Name)
		}
		require.ElementsMatch(t, want, names, obj.Name)
	}
}
