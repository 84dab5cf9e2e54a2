// Package grafana issues tokens of Grafana service accounts.
package grafana

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Source is the source that this backend serves, and the rest are its parameters.
const (
	Source = "grafanaToken"

	Role           = "role"
	ServiceAccount = "serviceAccount"
	secondsToLive  = "secondsToLive"
)

// Parameters returns the parameters for a value.
func Parameters(spec v1alpha1.GrafanaToken) (map[string]string, error) {
	parameters := map[string]string{ServiceAccount: spec.ServiceAccount, Role: spec.Role}
	if spec.Lifetime != "" {
		lifetime, err := spec.Lifetime.Parse()
		if err != nil || lifetime < 3*time.Second {
			return nil, errors.New("lifetime must be a duration from 3s to 36500d")
		}
		parameters[secondsToLive] = strconv.Itoa(int(lifetime.Seconds()))
	}
	_, err := wants(parameters)
	return parameters, err
}

func wants(parameters map[string]string) (connect.Wants, error) {
	name := parameters[ServiceAccount]
	if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return connect.Wants{}, errors.New("serviceAccount must be a name on one line, with no space around it")
	}
	if !slices.Contains([]string{"None", "Viewer", "Editor", "Admin"}, parameters[Role]) {
		return connect.Wants{}, errors.New("role must be None, Viewer, Editor or Admin")
	}
	return connect.Wants{Account: name, Role: parameters[Role]}, nil
}

// Define describes the issuer.
func Define(spec v1alpha1.Grafana) (*connect.Definition, error) {
	address, err := connect.Address(spec.Address, spec.Insecure)
	if err != nil {
		return nil, fmt.Errorf("spec.grafana.address %w", err)
	}
	proof := spec.Auth.TokenSecretRef
	switch {
	case spec.Auth.Basic != nil:
		proof = &spec.Auth.Basic.PasswordSecretRef
	case proof == nil:
		return nil, errors.New("spec.grafana.auth names no way to log in")
	case spec.OrgID != 0:
		return nil, errors.New("spec.grafana.orgID works only with basic auth; a token has its own organisation")
	}
	d := &connect.Definition{
		Location: fmt.Sprintf("grafana %s %d", address, spec.OrgID), Separator: "--", Sources: []string{Source}, Wants: wants,
		Secrets: []v1alpha1.ObjectRef{proof.ObjectRef},
	}
	if spec.CASecretRef != nil {
		d.Secrets = append(d.Secrets, spec.CASecretRef.ObjectRef)
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		secret, err := env.Secret(ctx, *proof)
		if err != nil {
			return nil, err
		}
		header := http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}}
		if basic := spec.Auth.Basic; basic != nil {
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(basic.Username+":"+secret)))
		}
		if spec.OrgID != 0 {
			header.Set("X-Grafana-Org-Id", fmt.Sprint(spec.OrgID))
		}
		client, err := env.HTTPClient(ctx, spec.CASecretRef)
		return &issuer{api: api{client, address + "/api", header}, declaredOrg: int64(spec.OrgID), shared: env.Namespace == ""}, err
	}
	return d, nil
}
