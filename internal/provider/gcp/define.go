// Package gcp keeps entries in Google Cloud Secret Manager.
package gcp

import (
	"context"
	"errors"
	"net/http"
	"time"

	fluxgcp "github.com/fluxcd/pkg/auth/gcp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
	secretmanager "google.golang.org/api/secretmanager/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the store.
var Provider = connect.Provider{
	Field:  "gcpSecretManager",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.GCPSecretManager != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.GCPSecretManager) },
}

var checkKey = connect.Matching(`^[-_a-zA-Z0-9]{1,255}$`, "1 to 255 letters, digits, hyphens and underscores")

func define(spec v1alpha1.GCPSecretManager) (*connect.Definition, error) {
	d := &connect.Definition{Location: "gcp " + spec.Project, Separator: "--", CheckKey: checkKey}
	switch {
	case spec.Auth.ServiceAccountRef != nil:
		d.ServiceAccounts = []v1alpha1.ObjectRef{*spec.Auth.ServiceAccountRef}
	case spec.Auth.KeySecretRef != nil:
		d.Secrets = []v1alpha1.ObjectRef{spec.Auth.KeySecretRef.ObjectRef}
	default:
		return nil, errors.New("spec.gcpSecretManager.auth names no way to log in")
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		httpClient, err := env.HTTPClient(ctx, nil)
		if err != nil {
			return nil, err
		}
		token := connect.NewLogin(func(ctx context.Context) (*oauth2.Token, time.Duration, error) {
			token, err := login(ctx, env, spec.Auth, httpClient)
			if err != nil {
				return nil, 0, err
			}
			return token, time.Until(token.Expiry), nil
		})
		// Given a client, the SDK looks for no credentials of its own.
		service, err := secretmanager.NewService(ctx, option.WithHTTPClient(&http.Client{Transport: bearer{token, httpClient.Transport}}))
		if err != nil {
			return nil, err
		}
		return &store{secrets: service.Projects.Secrets, project: "projects/" + spec.Project, token: token}, nil
	}
	return d, nil
}

func login(ctx context.Context, env connect.Env, how v1alpha1.GCPAuth, httpClient *http.Client) (*oauth2.Token, error) {
	if how.ServiceAccountRef != nil {
		token, err := env.WorkloadIdentity(ctx, fluxgcp.Provider{}, *how.ServiceAccountRef)
		if err != nil {
			return nil, err
		}
		return &token.(*fluxgcp.Token).Token, nil
	}

	key, err := env.Secret(ctx, *how.KeySecretRef)
	if err != nil {
		return nil, err
	}
	// Only this type: the others can name a file, a program or a URL to take the controller's identity from.
	config, err := google.JWTConfigFromJSON([]byte(key), secretmanager.CloudPlatformScope)
	if err != nil {
		return nil, backend.Errorf(backend.Rejected, `the key is not JSON of type "service_account"`)
	}
	config.TokenURL = google.JWTTokenURL
	// The token source sends its request without the context.
	bounded := &http.Client{Transport: httpClient.Transport, Timeout: 10 * time.Second}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, bounded)).Token()
	if err != nil {
		return nil, connect.LoginError(err, "Google gave no token; check the service account's key")
	}
	return token, nil
}

// bearer is oauth2.Transport with a login that obeys the request's context.
type bearer struct {
	token *connect.Login[*oauth2.Token]
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := b.token.Get(request.Context())
	if err != nil {
		return nil, err
	}
	return (&oauth2.Transport{Source: oauth2.StaticTokenSource(token), Base: b.next}).RoundTrip(request)
}
