package backends

import (
	"errors"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backends/aws"
	"github.com/holdfast-dev/holdfast/internal/backends/azure"
	"github.com/holdfast-dev/holdfast/internal/backends/connect"
	"github.com/holdfast-dev/holdfast/internal/backends/gcp"
	"github.com/holdfast-dev/holdfast/internal/backends/grafana"
	"github.com/holdfast-dev/holdfast/internal/backends/kubernetes"
	"github.com/holdfast-dev/holdfast/internal/backends/plugin"
	"github.com/holdfast-dev/holdfast/internal/backends/postgres"
	"github.com/holdfast-dev/holdfast/internal/backends/vault"
)

// Define returns the definition of a backend, with no I/O. An error names the field that is wrong.
func Define(spec *v1alpha1.SecretBackendSpec) (*connect.Definition, error) {
	switch {
	case spec.Vault != nil:
		return vault.Define(*spec.Vault)
	case spec.AzureKeyVault != nil:
		return azure.Define(*spec.AzureKeyVault)
	case spec.AWSSecretsManager != nil:
		return aws.Define(*spec.AWSSecretsManager)
	case spec.GCPSecretManager != nil:
		return gcp.Define(*spec.GCPSecretManager)
	case spec.Kubernetes != nil:
		return kubernetes.Define(*spec.Kubernetes)
	case spec.Grafana != nil:
		return grafana.Define(*spec.Grafana)
	case spec.Postgres != nil:
		return postgres.Define(*spec.Postgres)
	case spec.Plugin != nil:
		return plugin.Define(*spec.Plugin)
	}
	return nil, errors.New("spec names no service")
}
