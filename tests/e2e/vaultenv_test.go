package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-dev/holdfast/tests/cluster"
)

var (
	sharedVault = sync.OnceValues(func() (*cluster.Vault, error) { return shared.StartVault(ctx) })
	sharedMoto  = sync.OnceValues(func() (string, error) { return shared.StartMoto(ctx) })
)

// vault is a test's folder in a real Vault, reached over TLS through a proxy that counts and can interfere.
type vault struct {
	*cluster.Vault
	e      *env
	front  *httptest.Server
	folder string

	mu        sync.Mutex
	requests  []string
	intercept interceptor
}

// interceptor handles a request in Vault's place. Calling forward passes it on.
type interceptor func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter))

// withVault declares SecretBackend "vault", with a token that may read and write the folder.
func (e *env) withVault() *vault {
	server, err := sharedVault()
	e.NoError(err)
	return e.withVaultAt(server)
}

func (e *env) withVaultAt(server *cluster.Vault) *vault {
	target, err := url.Parse(server.Address())
	e.NoError(err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.ErrorLog = log.New(io.Discard, "", 0)

	v := &vault{Vault: server, e: e, folder: e.ns}
	v.front = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v.mu.Lock()
		v.requests = append(v.requests, r.Method+" "+r.URL.Path)
		intercept := v.intercept
		v.mu.Unlock()
		if forward := func(w http.ResponseWriter) { upstream.ServeHTTP(w, r) }; intercept == nil {
			forward(w)
		} else {
			intercept(w, r, forward)
		}
	}))
	v.front.Config.ErrorLog = upstream.ErrorLog
	v.front.StartTLS()
	e.t.Cleanup(func() { v.front.CloseClientConnections(); v.front.Close() })

	v.allow("create", "read", "update")
	v.connect(e)
	return v
}

// allow sets the policy, named after the folder, that the test's logins have.
func (v *vault) allow(capabilities ...string) {
	v.e.NoError(v.Sys().PutPolicy(v.folder, fmt.Sprintf(`path "secret/data/%s/*" { capabilities = ["%s"] }`, v.folder, strings.Join(capabilities, `", "`))))
}

func (v *vault) token() string {
	token, err := v.Auth().Token().Create(&api.TokenCreateRequest{Policies: []string{v.folder}})
	v.e.NoError(err)
	return token.Auth.ClientToken
}

func (v *vault) connect(e *env) {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: v.front.Certificate().Raw})
	e.createSecret("vault", keys{"token": v.token() + "\n", "ca.crt": string(ca)})
	e.apply(v.backend("vault", "auth: {tokenSecretRef: {name: vault, key: token}}"))
}

func (v *vault) backend(name, settings string) string {
	return backendManifest(name, fmt.Sprintf("vault: {address: %s, caSecretRef: {name: vault, key: ca.crt}, %s}", v.front.URL, settings))
}

func backendManifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: holdfast.dev/v1alpha1\nkind: SecretBackend\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func (v *vault) interfere(intercept interceptor) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.intercept = intercept
}

// count returns the number of requests so far whose method and path have the text.
func (v *vault) count(text string) (n int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, request := range v.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

// awaitReads waits until a key has been read n more times.
func (v *vault) awaitReads(key string, n int) {
	v.e.t.Helper()
	request := "GET /v1/secret/data/" + v.key(key)
	goal := v.count(request) + n
	v.e.await(func() error {
		if got := v.count(request); got < goal {
			return fmt.Errorf("%d of %d reads", got, goal)
		}
		return nil
	})
}

func (v *vault) key(name string) string { return v.folder + "/" + name }

func (v *vault) kv() *api.KVv2 { return v.KVv2("secret") }

func (v *vault) put(key string, data map[string]any) {
	v.e.t.Helper()
	_, err := v.kv().Put(ctx, v.key(key), data)
	v.e.NoError(err)
}

func (v *vault) read(key string) (data map[string]any, version int) {
	v.e.t.Helper()
	secret, err := v.kv().Get(ctx, v.key(key))
	v.e.NoError(err)
	return secret.Data, secret.VersionMetadata.Version
}

// holds requires an entry to be at a version, and to have these properties.
func (v *vault) holds(key string, version int, properties keys) {
	v.e.t.Helper()
	data, current := v.read(key)
	v.e.Equal(version, current, "the version in Vault")
	for name, value := range properties {
		v.e.Equal(value, data[name])
	}
}

// at is the part of a spec that names a key in the folder.
func (v *vault) at(key string) string { return "backendRef: {name: vault}, key: " + v.key(key) }

// stored is a spec with one password that is kept under a key.
func (v *vault) stored(key string, revision int) string {
	return fmt.Sprintf(`{interval: 1s, values: {password: {password: {}, rotation: {revision: %d}}}, stores: [{%s}]}`, revision, v.at(key))
}
