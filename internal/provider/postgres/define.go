// Package postgres issues PostgreSQL logins.
package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the issuer.
var Provider = connect.Provider{
	Field:   "postgres",
	IsSet:   func(s *v1alpha1.SecretBackendSpec) bool { return s.Postgres != nil },
	Define:  func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.Postgres) },
	Sources: []connect.Source{{Field: "postgresUser", Request: userRequest}},
}

// The parameters of a login.
const (
	roleParameter = "role"
	nameParameter = "name"
)

// maxIdentifier is the length in bytes past which the server silently shortens a name.
const maxIdentifier = 63

// usernameDetail is the detail that has the name of the login.
const usernameDetail = "username"

func userRequest(v v1alpha1.Value) *spec.Request {
	if v.PostgresUser == nil {
		return nil
	}
	parameters, err := parametersOf(*v.PostgresUser)
	return &spec.Request{Backend: v.PostgresUser.BackendRef, Parameters: parameters, Issued: true, TakesTurns: true, Details: []string{usernameDetail}, Invalid: err}
}

func parametersOf(settings v1alpha1.PostgresUser) (map[string]string, error) {
	parameters := map[string]string{roleParameter: settings.Role, nameParameter: cmp.Or(settings.Name, settings.Role)}
	_, err := wants(parameters)
	return parameters, err
}

func wants(parameters map[string]string) (connect.Wants, error) {
	role, name := parameters[roleParameter], parameters[nameParameter]
	switch {
	case role == "" || name == "" || role != strings.TrimSpace(role) || name != strings.TrimSpace(name) || strings.ContainsFunc(role+name, unicode.IsControl):
		return connect.Wants{}, errors.New("role and name must be on one line, with no space around them")
	case len(role) > maxIdentifier || len(logins(parameters)[0]) > maxIdentifier:
		return connect.Wants{}, errors.New("role must be at most 63 bytes, and name, which defaults to it, at most 61")
	case role == logins(parameters)[0] || role == logins(parameters)[1]:
		return connect.Wants{}, errors.New("role is the name of one of the two logins; choose another name")
	}
	return connect.Wants{Account: name, Role: role, RoleIsNamed: true}, nil
}

func logins(parameters map[string]string) [2]string {
	return [2]string{parameters[nameParameter] + "_a", parameters[nameParameter] + "_b"}
}

func define(settings v1alpha1.Postgres) (*connect.Definition, error) {
	address, _ := connect.Address("https://"+strings.TrimSpace(settings.Address), false)
	u, _ := url.Parse(address)
	var port uint16
	_, err := fmt.Sscanf(cmp.Or(u.Port(), "5432"), "%d", &port)
	if address == "" || u.Path != "" || err != nil {
		return nil, errors.New("spec.postgres.address must be a host or host:port, and not a metadata service's")
	}
	d := &connect.Definition{
		Location: fmt.Sprintf("postgres %s %d", u.Hostname(), port), Separator: "_", Wants: wants,
		Secrets: []v1alpha1.ObjectRef{settings.Auth.PasswordSecretRef.ObjectRef},
	}
	if settings.CASecretRef != nil {
		d.Secrets = append(d.Secrets, settings.CASecretRef.ObjectRef)
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		// Parsing takes defaults from the environment. Each that matters is replaced below.
		config, err := pgx.ParseConfig("host=localhost sslmode=disable")
		if err != nil {
			return nil, err
		}
		config.Host, config.Port, config.Fallbacks, config.DialFunc = u.Hostname(), port, nil, env.Transport.DialContext
		config.Database, config.User = cmp.Or(settings.Database, "postgres"), settings.Auth.Username
		config.RuntimeParams = map[string]string{"application_name": "holdfast", "client_encoding": "UTF8"}
		config.DefaultQueryExecMode = pgx.QueryExecModeExec // Works behind a pooler too.
		config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
			frontend := pgproto3.NewFrontend(r, w)
			frontend.SetMaxBodyLen(connect.MaxReply)
			return frontend
		}
		if config.Password, err = env.Secret(ctx, settings.Auth.PasswordSecretRef); err != nil {
			return nil, err
		}
		if !settings.Insecure {
			config.TLSConfig = &tls.Config{ServerName: config.Host, MinVersion: tls.VersionTLS12}
			config.TLSConfig.RootCAs, err = env.Roots(ctx, settings.CASecretRef)
		}
		return &issuer{config}, err
	}
	return d, nil
}
