package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"github.com/holdfast-dev/holdfast/backend"
)

// apiKeys is a backend.Issuer. A key works for as long as a file holds it.
type apiKeys struct{ root *os.Root }

// keyFile has the namespace in it, so that no tenant can revoke another's key by its ID.
func keyFile(c backend.Credential) string { return "key_" + c.Namespace + "_" + c.ID }

func (a apiKeys) Check(ctx context.Context) error { return files(a).Check(ctx) }

func (a apiKeys) Prepare(context.Context, backend.Credential) (string, error) { return "", nil }

func (a apiKeys) Issue(ctx context.Context, c backend.Credential) (backend.Issued, error) {
	if err := ctx.Err(); err != nil {
		return backend.Issued{}, err
	}
	key := []byte(rand.Text())
	return backend.Issued{Secret: key, Details: map[string]string{"id": c.ID}}, a.root.WriteFile(keyFile(c), key, 0o600)
}

func (a apiKeys) Verify(_ context.Context, c backend.Credential) error {
	_, err := a.root.Stat(keyFile(c))
	if errors.Is(err, fs.ErrNotExist) {
		return backend.Errorf(backend.NotFound, "does not exist")
	}
	return err
}

func (a apiKeys) Revoke(_ context.Context, c backend.Credential) error {
	if err := a.root.Remove(keyFile(c)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
