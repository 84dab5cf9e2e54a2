package sim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

const storeName, issuerName = "store", "issuer"

// services is what lies outside the clusters: a store with compare-and-set, and an issuer.
type services struct {
	// down has the services, and the keys of the store, that do not answer.
	down map[string]bool
	// throttled is true if the next revocation is to be told to slow down.
	throttled bool
	entries   map[string]backend.Entry
	tokens    map[string]token // By ID, until revoked.
}

type token struct {
	secret  string
	cluster *cluster
	expires time.Time // Or zero.
}

func (t token) expired() bool { return !t.expires.IsZero() && !time.Now().Before(t.expires) }

func backendObjects() []*v1alpha1.SecretBackend {
	login := &v1alpha1.SecretKeyRef{ObjectRef: v1alpha1.ObjectRef{Name: "login"}, Key: "token"}
	store, issuer := &v1alpha1.SecretBackend{ObjectMeta: named(storeName)}, &v1alpha1.SecretBackend{ObjectMeta: named(issuerName)}
	store.Spec.Vault = &v1alpha1.Vault{Address: "https://127.0.0.1", Auth: v1alpha1.VaultAuth{TokenSecretRef: login}}
	issuer.Spec.Grafana = &v1alpha1.Grafana{Address: "https://127.0.0.1", Auth: v1alpha1.GrafanaAuth{TokenSecretRef: login}}
	return []*v1alpha1.SecretBackend{store, issuer}
}

// define keeps the definitions of Vault and Grafana, and connects them to the services.
func (p *process) define(spec *v1alpha1.SecretBackendSpec) (*connect.Definition, error) {
	d, err := provider.Define(spec)
	must(err)
	d.Secrets, d.Open = nil, func(context.Context, connect.Env) (backend.Client, error) { return serviceClient{p}, nil }
	return d, nil
}

// serviceClient is a backend.Store and a backend.Issuer.
type serviceClient struct{ *process }

var errDown = backend.Errorf(backend.Unavailable, "the service is down")

func (c serviceClient) ifUp(service string, do func() error) func() error {
	return func() error {
		if c.world.down[service] {
			return errDown
		}
		return do()
	}
}

func (serviceClient) Check(context.Context) error { return nil }

func (c serviceClient) Read(ctx context.Context, query backend.Query) (found backend.Entry, err error) {
	err = c.read(ctx, "read "+query.Key, c.ifUp(storeName, func() error {
		if c.world.down[query.Key] {
			return errDown
		}
		if found = c.world.entries[query.Key]; found.Version == "" {
			return backend.Errorf(backend.NotFound, "does not exist")
		}
		return nil
	}))
	return found, err
}

func (c serviceClient) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	refusal := func() error { return fmt.Errorf("no room for %s", entry.Value) }
	decidedAfter := c.looked // The write may have waited in the pool.
	err := c.write(ctx, "write "+key, refusal, c.ifUp(storeName, func() error {
		before := c.world.entries[key]
		if c.world.down[key] {
			return errDown
		}
		if before.Version != expected {
			return backend.Errorf(backend.Conflict, "has changed")
		}
		entry = c.world.put(key, entry.Value)
		c.world.model.decidedAfter = decidedAfter
		c.world.model.stored(c.cluster, before.Value, entry.Value)
		return nil
	}))
	return entry, err
}

func (w *world) put(key string, value []byte) backend.Entry {
	w.writes++
	w.entries[key] = backend.Entry{Value: value, Version: strconv.Itoa(w.writes), Time: time.Now().Add(w.setBack)}
	return w.entries[key]
}

// properties returns those of a store's entry, which may be empty.
func properties(entry []byte) map[string]string {
	all := map[string]string{}
	if len(entry) > 0 {
		must(json.Unmarshal(entry, &all))
	}
	return all
}

// editStore sets one property by hand, and leaves its mark as it is.
func (w *world) editStore(key, name string) {
	all := properties(w.entries[key].Value)
	all[name] = w.invent("stored-by-hand")
	entry, err := json.Marshal(all)
	must(err)
	w.put(key, entry)
	w.model.storeEdited(key, name, all[name])
}

func (c serviceClient) Prepare(ctx context.Context, _ backend.Credential) (string, error) {
	return "handle", c.read(ctx, "prepare", c.ifUp(issuerName, func() error { return nil }))
}

func refuse() error { return backend.Errorf(backend.Denied, "is not allowed") }

func (c serviceClient) Issue(ctx context.Context, credential backend.Credential) (issued backend.Issued, err error) {
	err = c.write(ctx, "issue "+credential.ID, refuse, c.ifUp(issuerName, func() error {
		issued.Secret = []byte(rand.Text())
		if c.world.git.setting.has(withExpiring) {
			issued.Expires = time.Now().Add(lifetime)
		}
		c.world.writes++
		c.world.model.issuing(credential.ID, string(issued.Secret))
		c.world.tokens[credential.ID] = token{string(issued.Secret), c.cluster, issued.Expires}
		return nil
	}))
	return issued, err
}

func (c serviceClient) Verify(ctx context.Context, credential backend.Credential) error {
	return c.read(ctx, "verify "+credential.ID, c.ifUp(issuerName, func() error {
		if token, live := c.world.tokens[credential.ID]; !live || token.expired() {
			return backend.Errorf(backend.NotFound, "does not exist")
		}
		return nil
	}))
}

func (c serviceClient) Revoke(ctx context.Context, credential backend.Credential) error {
	return c.write(ctx, "revoke "+credential.ID, refuse, c.ifUp(issuerName, func() error {
		if c.world.throttled {
			c.world.throttled = false
			return &backend.Error{Kind: backend.Throttled, Message: "too many requests", RetryAfter: 2 * time.Minute}
		}
		if token, live := c.world.tokens[credential.ID]; live {
			c.world.writes++
			c.world.model.revoking(c.cluster, token)
			delete(c.world.tokens, credential.ID)
		}
		return nil
	}))
}
