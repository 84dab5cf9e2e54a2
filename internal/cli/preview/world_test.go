package preview

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// declaring returns an object with the value "token", as a copy from another Secret or, with "", as a new UUID.
func declaring(name, from string) *v1alpha1.GeneratedSecret {
	value := v1alpha1.Value{UUID: &v1alpha1.UUID{}}
	if from != "" {
		value = v1alpha1.Value{FromSecret: &v1alpha1.FromSecret{SecretSource: v1alpha1.SecretSource{Name: from}}}
	}
	return &v1alpha1.GeneratedSecret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec:       v1alpha1.GeneratedSecretSpec{Values: map[string]v1alpha1.Value{"token": value}},
	}
}

func settled(t *testing.T, w *World, name string) *Outcome {
	outcome, err := w.Settle(t.Context(), key{Namespace: "shop", Name: name})
	require.NoError(t, err)
	return outcome
}

func TestAnObjectIsSettledAfterThoseThatItReadsFrom(t *testing.T) {
	w := Offline([]*v1alpha1.GeneratedSecret{declaring("a", "b"), declaring("b", "c"), declaring("c", "")})
	first := settled(t, w, "a")
	require.Nil(t, first.Problem)
	require.Equal(t, settled(t, w, "c").Is.Data["token"], first.Is.Data["token"])
}

func TestEveryMemberOfACycleReportsIt(t *testing.T) {
	w := Offline([]*v1alpha1.GeneratedSecret{declaring("a", "b"), declaring("b", "a")})
	require.Contains(t, settled(t, w, "a").Problem.Message, "shop/a -> shop/b -> shop/a")
	require.Contains(t, settled(t, w, "b").Problem.Message, "shop/b -> shop/a -> shop/b")
}

func TestAHolderIsARivalOnlyWhileItsSpecNamesTheSecret(t *testing.T) {
	successor := declaring("b", "")
	successor.Spec.Secret.Name = "a"
	w := Offline([]*v1alpha1.GeneratedSecret{declaring("a", ""), successor})
	holder := settled(t, w, "a").Object
	holder.Status.Published.SecretName = "a"
	for secret, rival := range map[string]string{"a": "a", "elsewhere": ""} {
		holder.Spec.Secret.Name = secret
		place, err := w.gatherer().Place(t.Context(), successor, "a")
		require.NoError(t, err)
		require.Equal(t, rival, place.Rival)
	}
}
