// Package vault keeps entries in a KV version 2 engine of Vault or OpenBao.
package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the store.
var Provider = connect.Provider{
	Field:  "vault",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.Vault != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.Vault) },
}

func define(spec v1alpha1.Vault) (_ *connect.Definition, err error) {
	if spec.Address, err = connect.Address(spec.Address, spec.Insecure); err != nil {
		return nil, fmt.Errorf("spec.vault.address %w", err)
	}
	spec.Mount, spec.Namespace = cmp.Or(strings.Trim(spec.Mount, "/"), "secret"), strings.Trim(spec.Namespace, "/")
	d := &connect.Definition{
		Location: "vault " + spec.Address + " " + spec.Namespace + " " + spec.Mount, Fields: true, Separator: "/", CheckKey: checkPath,
	}
	how, err := methodOf(spec.Auth, d)
	if err != nil {
		return nil, err
	}
	for _, path := range [][2]string{{"mount", spec.Mount}, {"namespace", spec.Namespace}, {"auth: the mount", how.mount}} {
		if err := checkPath(path[1]); err != nil && path[1] != "" {
			return nil, fmt.Errorf("spec.vault.%s %w", path[0], err)
		}
	}
	if spec.CASecretRef != nil {
		d.Secrets = append(d.Secrets, spec.CASecretRef.ObjectRef)
	}
	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) { return open(ctx, env, spec, how) }
	return d, nil
}

// checkPath admits only paths that mean the same to Vault, to its client and to any proxy between them.
func checkPath(path string) error {
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || strings.HasSuffix(part, ".") || part != strings.TrimSpace(part) ||
			strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`%?#;\`, r) }) {
			return errors.New(`must be names joined by single slashes, none of them ending in a dot, starting or ending in a space, or holding % ? # ; \`)
		}
	}
	return nil
}

func open(ctx context.Context, env connect.Env, spec v1alpha1.Vault, how method) (backend.Client, error) {
	httpClient, err := env.HTTPClient(ctx, spec.CASecretRef)
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(&api.Config{Address: spec.Address, HttpClient: httpClient, MaxRetries: 0, DisableRedirects: true})
	if err != nil {
		return nil, err
	}
	// NewClient takes these from the controller's environment.
	client.ClearToken()
	client.SetHeaders(http.Header{api.RequestHeaderName: {"true"}})
	if spec.Namespace != "" {
		client.SetNamespace(spec.Namespace)
	}

	s := &store{client: client, mount: spec.Mount}
	s.token = connect.NewLogin(func(ctx context.Context) (string, time.Duration, error) { return s.login(ctx, env, how) })
	s.engine = connect.NewLogin(func(ctx context.Context) (struct{}, time.Duration, error) { return struct{}{}, 0, s.Check(ctx) })
	return s, nil
}
