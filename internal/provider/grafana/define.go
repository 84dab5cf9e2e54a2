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
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the issuer.
var Provider = connect.Provider{
	Field:   "grafana",
	IsSet:   func(s *v1alpha1.SecretBackendSpec) bool { return s.Grafana != nil },
	Define:  func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.Grafana) },
	Sources: []connect.Source{{Field: "grafanaToken", Request: tokenRequest}},
}

// The parameters of a token.
const (
	roleParameter    = "role"
	accountParameter = "serviceAccount"
	secondsToLive    = "secondsToLive"
)

func tokenRequest(v v1alpha1.Value) *spec.Request {
	if v.GrafanaToken == nil {
		return nil
	}
	parameters, err := parametersOf(*v.GrafanaToken)
	return &spec.Request{Backend: v.GrafanaToken.BackendRef, Parameters: parameters, Issued: true, Account: accountParameter, Adjustable: roleParameter, Invalid: err}
}

func parametersOf(settings v1alpha1.GrafanaToken) (map[string]string, error) {
	parameters := map[string]string{accountParameter: settings.ServiceAccount, roleParameter: settings.Role}
	if settings.Lifetime != "" {
		lifetime, err := settings.Lifetime.Parse()
		if err != nil || lifetime < 3*time.Second {
			return nil, errors.New("lifetime must be a duration from 3s to 36500d")
		}
		parameters[secondsToLive] = strconv.Itoa(int(lifetime.Seconds()))
	}
	_, err := wants(parameters)
	return parameters, err
}

func wants(parameters map[string]string) (connect.Wants, error) {
	name := parameters[accountParameter]
	if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return connect.Wants{}, errors.New("serviceAccount must be a name on one line, with no space around it")
	}
	if !slices.Contains([]string{"None", "Viewer", "Editor", "Admin"}, parameters[roleParameter]) {
		return connect.Wants{}, errors.New("role must be None, Viewer, Editor or Admin")
	}
	return connect.Wants{Account: name, Role: parameters[roleParameter]}, nil
}

func define(settings v1alpha1.Grafana) (*connect.Definition, error) {
	address, err := connect.Address(settings.Address, settings.Insecure)
	if err != nil {
		return nil, fmt.Errorf("spec.grafana.address %w", err)
	}
	proof := settings.Auth.TokenSecretRef
	switch {
	case settings.Auth.Basic != nil:
		proof = &settings.Auth.Basic.PasswordSecretRef
	case proof == nil:
		return nil, errors.New("spec.grafana.auth names no way to log in")
	case settings.OrgID != 0:
		return nil, errors.New("spec.grafana.orgID works only with basic auth; a token has its own organisation")
	}
	d := &connect.Definition{
		Location: fmt.Sprintf("grafana %s %d", address, settings.OrgID), Separator: "--", Wants: wants,
		Secrets: []v1alpha1.ObjectRef{proof.ObjectRef},
	}
	if settings.CASecretRef != nil {
		d.Secrets = append(d.Secrets, settings.CASecretRef.ObjectRef)
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		secret, err := env.Secret(ctx, *proof)
		if err != nil {
			return nil, err
		}
		header := http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}}
		if basic := settings.Auth.Basic; basic != nil {
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(basic.Username+":"+secret)))
		}
		if settings.OrgID != 0 {
			header.Set("X-Grafana-Org-Id", fmt.Sprint(settings.OrgID))
		}
		client, err := env.HTTPClient(ctx, settings.CASecretRef)
		return &issuer{api: api{client, address + "/api", header}, declaredOrg: int64(settings.OrgID), shared: env.Namespace == ""}, err
	}
	return d, nil
}
