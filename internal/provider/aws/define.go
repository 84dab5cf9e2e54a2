// Package aws keeps entries in AWS Secrets Manager.
package aws

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/fluxcd/pkg/auth"
	fluxaws "github.com/fluxcd/pkg/auth/aws"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the store.
var Provider = connect.Provider{
	Field:  "awsSecretsManager",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.AWSSecretsManager != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.AWSSecretsManager) },
}

// With no colon, a key cannot be an ARN, which would name an entry in a second way.
var checkKey = connect.Matching(`^[-/_+=.@a-zA-Z0-9]{1,512}$`, "a name, not an ARN: letters, digits and any of / _ + = . @ -")

func define(spec v1alpha1.AWSSecretsManager) (_ *connect.Definition, err error) {
	var endpoint *string
	if spec.Endpoint != "" {
		if spec.Endpoint, err = connect.Address(spec.Endpoint, spec.Insecure); err != nil {
			return nil, fmt.Errorf("spec.awsSecretsManager.endpoint %w", err)
		}
		endpoint = &spec.Endpoint
	}

	d := &connect.Definition{Location: "aws " + spec.Region + " " + spec.Endpoint, Separator: "/", CheckKey: checkKey}
	switch {
	case spec.Auth.ServiceAccountRef != nil:
		d.ServiceAccounts = []v1alpha1.ObjectRef{*spec.Auth.ServiceAccountRef}
	case spec.Auth.AccessKey != nil:
		d.Secrets = []v1alpha1.ObjectRef{spec.Auth.AccessKey.IDRef.ObjectRef, spec.Auth.AccessKey.SecretRef.ObjectRef}
	default:
		return nil, errors.New("spec.awsSecretsManager.auth names no way to log in")
	}

	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		httpClient, err := env.HTTPClient(ctx, nil)
		if err != nil {
			return nil, err
		}
		credentials := connect.NewLogin(func(ctx context.Context) (aws.Credentials, time.Duration, error) { return login(ctx, env, spec) })
		// The SDK's retries stay on: every write carries a token that makes it idempotent.
		client := secretsmanager.New(secretsmanager.Options{
			Region: spec.Region, BaseEndpoint: endpoint, HTTPClient: httpClient, Credentials: aws.CredentialsProviderFunc(credentials.Get),
		})
		return &store{client: client, credentials: credentials}, nil
	}
	return d, nil
}

func login(ctx context.Context, env connect.Env, spec v1alpha1.AWSSecretsManager) (c aws.Credentials, _ time.Duration, err error) {
	if key := spec.Auth.AccessKey; key != nil {
		if c.AccessKeyID, err = env.Secret(ctx, key.IDRef); err == nil {
			c.SecretAccessKey, err = env.Secret(ctx, key.SecretRef)
		}
		return c, 0, err
	}
	token, err := env.WorkloadIdentity(ctx, fluxaws.Provider{}, *spec.Auth.ServiceAccountRef, auth.WithSTSRegion(spec.Region))
	if err != nil {
		return c, 0, err
	}
	session := token.(*fluxaws.Credentials)
	c.AccessKeyID, c.SecretAccessKey, c.SessionToken = aws.ToString(session.AccessKeyId), aws.ToString(session.SecretAccessKey), aws.ToString(session.SessionToken)
	return c, token.GetDuration(), nil
}
