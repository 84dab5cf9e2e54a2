package spec

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func storing(t *testing.T, name, values, stores string) *v1alpha1.GeneratedSecret {
	obj := &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{values: {"+values+"}, stores: ["+stores+"]}"), &obj.Spec))
	return obj
}

func TestSharedEntries(t *testing.T) {
	const (
		password, token = "password: {password: {}}", "token: {uuid: {}}"
		app             = "{backendRef: {name: vault}, key: app}"
	)
	only := func(value string) string { return "{backendRef: {name: vault}, key: app, value: " + value + "}" }
	for name, tc := range map[string]struct {
		values, stores, otherValues, otherStores string
		want                                     []string
	}{
		"one name":            {password + ", " + token, app, password, app, []string{"password"}},
		"another source":      {password, app, "password: {existing: {}, hidden: true}", app, []string{"password"}},
		"the default kind":    {password, app, password, "{backendRef: {kind: SecretBackend, name: vault}, key: app}", []string{"password"}},
		"a mirror":            {password, "{backendRef: {name: vault}, key: own}, " + app, password, app, []string{"password"}},
		"another case":        {password, app, password, "{backendRef: {name: vault}, key: App}", []string{"password"}},
		"single values":       {password, only("password"), token, only("token"), []string{"password"}},
		"equal single values": {password, only("password"), password, only("password"), []string{"password"}},
		"a part of a value":   {"tls: {certificate: {commonName: a}}", app, "tls.key: {keyPair: {}}", app, []string{"tls.key"}},

		"other names":      {password, app, token, app, nil},
		"another key":      {password, app, password, "{backendRef: {name: vault}, key: other}", nil},
		"another backend":  {password, app, password, "{backendRef: {kind: ClusterSecretBackend, name: vault}, key: app}", nil},
		"a value not kept": {password, app, password + ", " + token, only("token"), nil},
		"a reader":         {password, app, token + ", password: {fromSecret: {name: a}}", app, nil},
		"no store":         {password, app, "password: {fromStore: {backendRef: {name: vault}, key: app, property: password}}", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := noProviders.SharedEntries([]*v1alpha1.GeneratedSecret{storing(t, "b", tc.otherValues, tc.otherStores), storing(t, "a", tc.values, tc.stores)})
			if tc.want == nil {
				require.Empty(t, warnings)
				return
			}
			require.Equal(t, SharedEntry{`key "app" of SecretBackend/vault`, tc.want, []string{"b"}}, warnings[types.NamespacedName{Namespace: "shop", Name: "a"}])
			require.Equal(t, []string{"a"}, warnings[types.NamespacedName{Namespace: "shop", Name: "b"}].Others)
		})
	}

	t.Run("another namespace, or one that is being deleted", func(t *testing.T) {
		elsewhere, going := storing(t, "b", password, app), storing(t, "c", password, app)
		elsewhere.Namespace, going.DeletionTimestamp = "bank", new(metav1.Now())
		require.Empty(t, noProviders.SharedEntries([]*v1alpha1.GeneratedSecret{storing(t, "a", password, app), elsewhere, going}))
	})

	t.Run("a newcomer to a crowd changes no other warning", func(t *testing.T) {
		var crowd []*v1alpha1.GeneratedSecret
		for i := range 10 {
			crowd = append(crowd, storing(t, fmt.Sprint("app-", i), password, app))
		}
		after := noProviders.SharedEntries(crowd)
		require.Len(t, after, 10)
		delete(after, types.NamespacedName{Namespace: "shop", Name: "app-9"})
		require.Equal(t, noProviders.SharedEntries(crowd[:9]), after)
	})
}
