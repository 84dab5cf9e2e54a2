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

// catalogue has every provider. Its order is that in which a message names the sources of a value that has several.
var catalogue = []connect.Provider{
	vault.Provider,
	azure.Provider,
	aws.Provider,
	gcp.Provider,
	kubernetes.Provider,
	grafana.Provider,
	postgres.Provider,
	plugin.Provider,
}

var errNoService = errors.New("spec names no service")

// Define returns the definition of a backend, with no I/O. An error names the field that is wrong.
func Define(backend *v1alpha1.SecretBackendSpec) (*connect.Definition, error) {
	for _, p := range catalogue {
		if !p.IsSet(backend) {
			continue
		}
		d, err := p.Define(backend)
		if err != nil {
			return nil, err
		}
		d.Service = p.Field
		for _, source := range p.Sources {
			d.Sources = append(d.Sources, source.Field)
		}
		return d, nil
	}
	return nil, errNoService
}

// Requests is the spec.Catalogue of the built-in providers. It allocates nothing for a value that no provider serves.
var Requests spec.Catalogue = func(v v1alpha1.Value) (requests []spec.Request) {
	for _, p := range catalogue {
		for _, source := range p.Sources {
			if request := source.Request(v); request != nil {
				request.Source = source.Field
				requests = append(requests, *request)
			}
		}
	}
	return requests
}
