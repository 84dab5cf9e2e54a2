// Package backends maps the API's sources to the packages that implement them.
package backends

import (
	"errors"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backends/password"
	"github.com/holdfast-dev/holdfast/internal/backends/randbytes"
	"github.com/holdfast-dev/holdfast/internal/backends/uuid"
)

// Generator returns the generator of a value, or nil if its source generates
// nothing in this process. An error means that the value is declared wrongly.
func Generator(v v1alpha1.Value) (backend.Generator, error) {
	type source struct {
		field string
		set   bool
		build func() (backend.Generator, error)
	}
	var chosen []source
	for _, s := range []source{
		{"password", v.Password != nil, func() (backend.Generator, error) { return password.New(*v.Password) }},
		{"bytes", v.Bytes != nil, func() (backend.Generator, error) { return randbytes.New(*v.Bytes) }},
		{"uuid", v.UUID != nil, func() (backend.Generator, error) { return uuid.Generator{}, nil }},
		{"existing", v.Existing != nil, nil},
		{"fromStore", v.FromStore != nil, nil},
		{"grafanaToken", v.GrafanaToken != nil, nil},
		{"postgresUser", v.PostgresUser != nil, nil},
		{"pluginValue", v.PluginValue != nil, nil},
		{"pluginCredential", v.PluginCredential != nil, nil},
	} {
		if s.set {
			chosen = append(chosen, s)
		}
	}
	switch {
	case len(chosen) == 0:
		return nil, errors.New("needs a source; one with no settings is written with braces, as in `password: {}`")
	case len(chosen) > 1:
		return nil, fmt.Errorf("has both %s and %s; keep one source", chosen[0].field, chosen[1].field)
	case chosen[0].build == nil:
		return nil, nil
	}
	generator, err := chosen[0].build()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", chosen[0].field, err)
	}
	return generator, nil
}
