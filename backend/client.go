package backend

import (
	"context"
)

// A Client is a connection to a service: a Store, an Issuer, a GeneratorService, or several of them.
type Client interface {
	// Check reports whether the service can be reached and accepts the credential.
	Check(ctx context.Context) error
}

// A GeneratorService runs Generators in another process.
type GeneratorService interface {
	Client

	// Generate returns a new value from the Generator that the parameters describe.
	Generate(ctx context.Context, parameters map[string]string) ([]byte, error)
}
