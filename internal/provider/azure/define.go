// Package azure keeps entries in Azure Key Vault.
package azure

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"github.com/fluxcd/pkg/auth"
	fluxazure "github.com/fluxcd/pkg/auth/azure"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the store.
var Provider = connect.Provider{
	Field:  "azureKeyVault",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.AzureKeyVault != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.AzureKeyVault) },
}

var (
	// clouds is an allow-list, because the server at the address says which token it wants.
	clouds = map[string]cloud.Configuration{
		"vault.azure.net":         cloud.AzurePublic,
		"vault.azure.cn":          cloud.AzureChina,
		"vault.usgovcloudapi.net": cloud.AzureGovernment,
	}
	vaultAddress = regexp.MustCompile(`^https://[-a-z0-9]+\.([.a-z]+)$`)
	checkKey     = connect.Matching(`^[-a-zA-Z0-9]{1,127}$`, "1 to 127 letters, digits and hyphens")
)

func define(spec v1alpha1.AzureKeyVault) (*connect.Definition, error) {
	address, _ := connect.Address(spec.Address, false)
	address = strings.TrimSuffix(address, ":443")
	match := vaultAddress.FindStringSubmatch(address)
	if match == nil || clouds[match[1]].ActiveDirectoryAuthorityHost == "" {
		return nil, errors.New("spec.azureKeyVault.address must be https://<name>.vault.azure.net, or its like in Azure China or Azure Government")
	}
	domain := match[1]

	d := &connect.Definition{Location: "azure " + address, Separator: "--", CheckKey: checkKey}
	switch {
	case spec.Auth.ServiceAccountRef != nil:
		d.ServiceAccounts = []v1alpha1.ObjectRef{*spec.Auth.ServiceAccountRef}
	case spec.Auth.ClientSecret != nil:
		d.Secrets = []v1alpha1.ObjectRef{spec.Auth.ClientSecret.SecretRef.ObjectRef}
	default:
		return nil, errors.New("spec.azureKeyVault.auth names no way to log in")
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		httpClient, err := env.HTTPClient(ctx, nil)
		if err != nil {
			return nil, err
		}
		// No retries: each attempt at a write adds a version.
		options := azcore.ClientOptions{Transport: httpClient, Cloud: clouds[domain], Retry: policy.RetryOptions{MaxRetries: -1}}
		token := connect.NewLogin(func(ctx context.Context) (azcore.AccessToken, time.Duration, error) {
			token, err := login(ctx, env, spec.Auth, options, fmt.Sprintf("https://%s/.default", domain))
			return token, time.Until(token.ExpiresOn), err
		})
		client, err := azsecrets.NewClient(address, credential{token}, &azsecrets.ClientOptions{ClientOptions: options})
		return &store{client: client, token: credential{token}}, err
	}
	return d, nil
}

func login(ctx context.Context, env connect.Env, how v1alpha1.AzureAuth, options azcore.ClientOptions, scope string) (azcore.AccessToken, error) {
	if how.ServiceAccountRef != nil {
		token, err := env.WorkloadIdentity(ctx, fluxazure.Provider{}, *how.ServiceAccountRef, auth.WithScopes(scope))
		if err != nil {
			return azcore.AccessToken{}, err
		}
		return token.(*fluxazure.Token).AccessToken, nil
	}

	secret, err := env.Secret(ctx, how.ClientSecret.SecretRef)
	if err != nil {
		return azcore.AccessToken{}, err
	}
	var token azcore.AccessToken
	app, err := azidentity.NewClientSecretCredential(how.ClientSecret.TenantID, how.ClientSecret.ClientID, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	if err == nil {
		token, err = app.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	}
	if err != nil {
		return token, connect.LoginError(err, "Microsoft Entra ID gave no token; check tenantID, clientID and the secret")
	}
	return token, nil
}

// credential gives the SDK the one token for the vault, whatever scope a challenge names.
type credential struct {
	*connect.Login[azcore.AccessToken]
}

func (c credential) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return c.Get(ctx)
}
