// Package provider lists the outside services that Holdfast can use. Each has a package below this one.
package provider

import (
	"errors"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider/aws"
	"github.com/holdfast-dev/holdfast/internal/provider/azure"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
	"github.com/holdfast-dev/holdfast/internal/provider/gcp"
	"github.com/holdfast-dev/holdfast/internal/provider/grafana"
	"github.com/holdfast-dev/holdfast/internal/provider/kubernetes"
	"github.com/holdfast-dev/holdfast/internal/provider/plugin"
	"github.com/holdfast-dev/holdfast/internal/provider/postgres"
	"github.com/holdfast-dev/holdfast/internal/provider/vault"
)

var errNoService = errors.New("spec names no service")

// Define returns the definition of a backend, with no I/O. An error names the field that is wrong.
func Define(spec *v1alpha1.SecretBackendSpec) (*connect.Definition, error) {
	switch {
	case spec.Vault != nil:
		return named("vault")(vault.Define(*spec.Vault))
	case spec.AzureKeyVault != nil:
		return named("azureKeyVault")(azure.Define(*spec.AzureKeyVault))
	case spec.AWSSecretsManager != nil:
		return named("awsSecretsManager")(aws.Define(*spec.AWSSecretsManager))
	case spec.GCPSecretManager != nil:
		return named("gcpSecretManager")(gcp.Define(*spec.GCPSecretManager))
	case spec.Kubernetes != nil:
		return named("kubernetes")(kubernetes.Define(*spec.Kubernetes))
	case spec.Grafana != nil:
		return named("grafana")(grafana.Define(*spec.Grafana))
	case spec.Postgres != nil:
		return named("postgres")(postgres.Define(*spec.Postgres))
	case spec.Plugin != nil:
		return named("plugin")(plugin.Define(*spec.Plugin))
	}
	return nil, errNoService
}

func named(service string) func(*connect.Definition, error) (*connect.Definition, error) {
	return func(d *connect.Definition, err error) (*connect.Definition, error) {
		if d != nil {
			d.Service = service
		}
		return d, err
	}
}

// Requests is the spec.Catalogue of the built-in providers.
var Requests spec.Catalogue = func(v v1alpha1.Value) (requests []spec.Request) {
	if s := v.GrafanaToken; s != nil {
		parameters, err := grafana.Parameters(*s)
		requests = append(requests, spec.Request{
			Source: grafana.Source, Backend: s.BackendRef, Parameters: parameters, Issued: true, Account: grafana.ServiceAccount, Adjustable: grafana.Role, Invalid: err,
		})
	}
	if s := v.PostgresUser; s != nil {
		parameters, err := postgres.Parameters(*s)
		requests = append(requests, spec.Request{
			Source: postgres.Source, Backend: s.BackendRef, Parameters: parameters, Issued: true, TakesTurns: true, Details: []string{postgres.Username}, Invalid: err,
		})
	}
	if s := v.PluginValue; s != nil {
		requests = append(requests, spec.Request{Source: plugin.ValueSource, Backend: s.BackendRef, Parameters: s.Parameters})
	}
	if s := v.PluginCredential; s != nil {
		requests = append(requests, spec.Request{Source: plugin.CredentialSource, Backend: s.BackendRef, Parameters: s.Parameters, Issued: true})
	}
	return requests
}
