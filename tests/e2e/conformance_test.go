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
	catalogue "github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// opener returns a way to open a backend as the controller does.
func opener[T backend.Client](e *env, spec string, transport *http.Transport) func(*testing.T) T {
	return func(t *testing.T) T {
		var parsed v1alpha1.SecretBackendSpec
		require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &parsed))
		definition, err := catalogue.Define(&parsed)
		require.NoError(t, err)
		client, err := definition.Open(t.Context(), connect.Env{Client: e.c.Client, Namespace: e.ns, Transport: transport})
		require.NoError(t, err)
		return client.(T)
	}
}

// conform runs the suite on a store whose credentials are in Secret "cloud",
// and whose refused ones are in Secret "wrong".
func (e *env) conform(spec string, transport *http.Transport, suite conformance.Store) {
	suite.Open = opener[backend.Store](e, spec, transport)
	suite.OpenRefused = opener[backend.Store](e, strings.ReplaceAll(spec, "name: cloud", "name: wrong"), transport)
	suite.Run(e.t)
}

func (e *env) conformIssuer(p provider, parameters func(string) keys) {
	spec, err := yaml.Marshal(get(e, &v1alpha1.SecretBackend{ObjectMeta: e.meta("issuer")}).Spec)
	e.NoError(err)
	conformance.Issuer{Open: opener[backend.Issuer](e, string(spec), connect.NewTransport()), Parameters: parameters, Works: func(_ *testing.T, issued backend.Issued) bool {
		return p.works(keys{"cred": string(issued.Secret), "cred.username": issued.Details["username"]})
	}}.Run(e.t)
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
	t.Run("grafana", func(t *testing.T) {
		t.Parallel()
		e := newEnv(t, shared)
		p, _, _ := e.withGrafana(directly)
		e.conformIssuer(p, func(name string) keys { return keys{"serviceAccount": name, "role": "Viewer"} })
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		e := newEnv(t, shared)
		p, _ := e.withPostgres(nil)
		e.conformIssuer(p, func(name string) keys { return keys{"role": name, "name": name} })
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
