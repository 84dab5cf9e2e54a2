package backends

import (
	"errors"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backends/aws"
	"github.com/holdfast-dev/holdfast/internal/backends/azure"
	"github.com/holdfast-dev/holdfast/internal/backends/connect"
	"github.com/holdfast-dev/holdfast/internal/backends/gcp"
	"github.com/holdfast-dev/holdfast/internal/backends/kubernetes"
	"github.com/holdfast-dev/holdfast/internal/backends/vault"
)

// Store returns the definition of a backend's store, with no I/O. An error names the field that is wrong.
func Store(spec *v1alpha1.SecretBackendSpec) (*connect.Definition, error) {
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
	}
	return nil, errors.New("spec names no store")
}
