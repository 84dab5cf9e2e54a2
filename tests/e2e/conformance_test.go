package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/backend/conformance"
	"github.com/holdfast-dev/holdfast/internal/backends"
	"github.com/holdfast-dev/holdfast/internal/backends/connect"
)

// conform runs the suite on a backend whose credentials are in Secret "cloud",
// and whose refused ones are in Secret "wrong".
func (e *env) conform(spec string, transport *http.Transport, suite conformance.Store) {
	open := func(spec string) func(*testing.T) backend.Store {
		return func(t *testing.T) backend.Store {
			var parsed v1alpha1.SecretBackendSpec
			require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &parsed))
			definition, err := backends.Store(&parsed)
			require.NoError(t, err)
			require.Equal(t, suite.Fields, definition.Fields)
			store, err := definition.Open(t.Context(), connect.Env{Client: e.c.Client, Namespace: e.ns, Transport: transport})
			require.NoError(t, err)
			return store
		}
	}
	suite.Open, suite.OpenRefused = open(spec), open(strings.ReplaceAll(spec, "name: cloud", "name: wrong"))
	suite.Run(e.t)
}

func (e *env) kubeconfig(user string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}], users: [{name: u, user: {%s}}]}`,
		e.c.Config.Host, base64.StdEncoding.EncodeToString(e.c.Config.CAData), user)
}

func TestConformance(t *testing.T) {
	t.Run("vault", func(t *testing.T) {
		t.Parallel()
		e := newEnv(t, shared)
		v := e.withVault()
		e.createSecret("cloud", keys{"token": v.Token()})
		e.createSecret("wrong", keys{"token": "wrong"})
		e.conform("vault: {insecure: true, address: "+v.Address()+", auth: {tokenSecretRef: {name: cloud, key: token}}}", connect.NewTransport(), conformance.Store{
			Fields: true, KeepsVersions: true, Delete: func(t *testing.T, key string) { require.NoError(t, v.kv().Delete(ctx, key)) },
		})
	})
	t.Run("kubernetes", func(t *testing.T) {
		t.Parallel()
		e := newEnv(t, shared)
		e.createSecret("cloud", keys{"config": e.kubeconfig("token: " + e.account("remote", "edit"))})
		e.createSecret("wrong", keys{"config": e.kubeconfig("token: wrong")})
		e.conform("kubernetes: {namespace: "+e.ns+", kubeConfigSecretRef: {name: cloud, key: config}}", connect.NewTransport(), conformance.Store{Fields: true})
	})
	t.Run("azure", func(t *testing.T) {
		e, c := withClouds(t)
		e.conform(azureStatic, c.Transport, conformance.Store{KeepsVersions: true, Delete: func(_ *testing.T, key string) { c.Azure.Delete(key) }})
	})
	t.Run("aws", func(t *testing.T) {
		e, c := withClouds(t)
		e.conform(awsStatic, c.Transport, conformance.Store{KeepsVersions: true, Delete: func(t *testing.T, key string) {
			c.AWS.Call(t, "DeleteSecret", map[string]any{"SecretId": key})
		}})
	})
	t.Run("gcp", func(t *testing.T) {
		e, c := withClouds(t)
		e.conform(gcpStatic, c.Transport, conformance.Store{KeepsVersions: true, Delete: func(_ *testing.T, key string) { c.GCP.Disable(key) }})
	})
}
