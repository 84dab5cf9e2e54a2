package tenancy_test

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// However keys are spelled, no two namespaces can write the same entry.
func TestNoTwoNamespacesShareAnEntry(t *testing.T) {
	account := &v1alpha1.ObjectRef{Name: "a"}
	asIs := func(key string) string { return key }
	for name, store := range map[string]struct {
		spec v1alpha1.SecretBackendSpec
		// entry is which entry the store takes a key to mean.
		entry func(string) string
	}{
		"vault":      {v1alpha1.SecretBackendSpec{Vault: &v1alpha1.Vault{Address: "https://v", Auth: v1alpha1.VaultAuth{JWT: &v1alpha1.VaultRole{}}}}, path.Clean},
		"azure":      {v1alpha1.SecretBackendSpec{AzureKeyVault: &v1alpha1.AzureKeyVault{Address: "https://v.vault.azure.net", Auth: v1alpha1.AzureAuth{ServiceAccountRef: account}}}, strings.ToLower},
		"aws":        {v1alpha1.SecretBackendSpec{AWSSecretsManager: &v1alpha1.AWSSecretsManager{Auth: v1alpha1.AWSAuth{ServiceAccountRef: account}}}, asIs},
		"gcp":        {v1alpha1.SecretBackendSpec{GCPSecretManager: &v1alpha1.GCPSecretManager{Auth: v1alpha1.GCPAuth{ServiceAccountRef: account}}}, path.Clean},
		"kubernetes": {v1alpha1.SecretBackendSpec{Kubernetes: &v1alpha1.KubernetesStore{}}, strings.NewReplacer("/", ".").Replace},
	} {
		definition, err := provider.Define(&store.spec)
		require.NoError(t, err)
		rng, writers := rand.New(rand.NewPCG(4, 0)), map[string]string{}
		namespaces, pieces := []string{"a", "b", "ab", "a-b", "a--b"}, []string{"a", "b", "A", "-", "--", "/", ".", "/../"}
		for range 50000 {
			namespace := namespaces[rng.IntN(len(namespaces))]
			key := namespace
			for range 1 + rng.IntN(5) {
				key += pieces[rng.IntN(len(pieces))]
			}
			if definition.CheckKey(key) == nil && tenancy.Allow(v1alpha1.Tenancy{}, definition.Separator, namespace, key, true) == nil {
				if other, taken := writers[store.entry(key)]; taken {
					require.Equal(t, other, namespace, "%s: %s", name, key)
				}
				writers[store.entry(key)] = namespace
			}
		}
		require.Greater(t, len(writers), 100, name)
	}
}

func TestSharedPathsAreReadOnlyAndEndAtASeparator(t *testing.T) {
	rules := v1alpha1.Tenancy{SharedPaths: []string{"shared/", "certs/root"}}
	for key, readable := range map[string]bool{"shared/smtp": true, "certs/root": true, "certs/root/2": true, "shared2/x": false, "certs/root2": false, "certs": false} {
		require.Equal(t, readable, tenancy.Allow(rules, "/", "shop", key, false) == nil, key)
		require.Error(t, tenancy.Allow(rules, "/", "shop", key, true))
	}
}
