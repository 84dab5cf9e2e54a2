package e2e

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/jackc/pgx/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/clouds"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

var sharedPostgres = sync.OnceValues(func() (*cluster.Postgres, error) { return shared.StartPostgres(ctx) })

// quickIssuing shortens the waits that follow a failure.
var quickIssuing = []string{"--issue-timeout=2s", "--revocation-timeout=2s"}

// provider is an issuer behind SecretBackend "issuer", whose admin credential is in Secret "admin".
type provider struct {
	// source is the source of a value for an account.
	source func(account string) string
	// works tries the value "cred" of a Secret's data.
	works func(data keys) bool
	// active counts an account's credentials.
	active func(account string) int
}

// around wraps each call to a provider. Unless it returns true, the caller gets no reply.
type around func(call func()) bool

func directly(call func()) bool { call(); return true }

func (e *env) withGrafana(wrap around) (provider, *clouds.Grafana, string) {
	grafana := clouds.NewGrafana()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		if !wrap(func() { grafana.ServeHTTP(answer, r) }) {
			// Half a reply, so that the HTTP client does not quietly try again.
			w.Header().Set("Content-Length", "100")
			return
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	e.t.Cleanup(server.Close)
	e.connectGrafana(server.URL)
	return provider{
		source: func(account string) string {
			return fmt.Sprintf("grafanaToken: {backendRef: {name: issuer}, serviceAccount: %q, role: Editor}", account)
		},
		works:  func(data keys) bool { return grafana.Accepts(data["cred"]) },
		active: func(account string) int { _, tokens := grafana.Account(account); return len(tokens) },
	}, grafana, server.URL
}

func (e *env) connectGrafana(url string) {
	e.createSecret("admin", keys{"token": clouds.GrafanaToken, "password": clouds.GrafanaPassword})
	e.apply(backendManifest("issuer", "grafana: {insecure: true, address: "+url+", auth: {tokenSecretRef: {name: admin, key: token}}}"))
}

// withPostgres logs in as a role that has only CREATEROLE. With no wrap, it uses TLS.
func (e *env) withPostgres(wrap around) (provider, *cluster.Postgres) {
	db, err := sharedPostgres()
	e.NoError(err)
	e.NoError(db.Exec(ctx, fmt.Sprintf(`CREATE ROLE "admin-%s" LOGIN CREATEROLE PASSWORD 'admin-password'`, e.ns)))
	e.createSecret("admin", keys{"password": "admin-password", "ca.crt": db.CA})
	transport := "address: " + db.Addr + ", caSecretRef: {name: admin, key: ca.crt}"
	if wrap != nil {
		transport = "insecure: true, address: " + e.postgresProxy(db.Addr, wrap)
	}
	e.apply(backendManifest("issuer", "postgres: {"+transport+", auth: {username: admin-"+e.ns+", passwordSecretRef: {name: admin, key: password}}}"))
	return provider{
		source: func(account string) string {
			return fmt.Sprintf("postgresUser: {backendRef: {name: issuer}, role: %q}", account)
		},
		works: func(data keys) bool {
			return db.As(ctx, data["cred.username"], data["cred"], func(*pgx.Conn) error { return nil }) == nil
		},
		active: func(account string) int {
			logins, err := db.Strings(ctx, "SELECT rolname FROM pg_roles WHERE rolcanlogin AND rolname IN ($1 || '_a', $1 || '_b')", account)
			e.NoError(err)
			return len(logins)
		},
	}, db
}

// postgresProxy wraps each COMMIT, which is the moment at which a call happens or does not.
func (e *env) postgresProxy(target string, wrap around) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	e.NoError(err)
	e.t.Cleanup(func() { _ = listener.Close() })
	serve := func(caller net.Conn) {
		defer func() { _ = caller.Close() }()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
		var committing atomic.Bool
		committed := make(chan []byte, 1)
		go func() {
			defer close(committed)
			_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
				if committing.Swap(false) {
					committed <- bytes.Clone(p)
					return len(p), nil
				}
				return caller.Write(p)
			}), server)
		}()
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if !bytes.Contains(p, []byte("commit\x00")) {
				return server.Write(p)
			}
			var reply []byte
			if !wrap(func() { committing.Store(true); _, _ = server.Write(p); reply = <-committed }) {
				return 0, io.EOF
			}
			_, err := caller.Write(reply)
			return len(p), err
		}), caller)
	}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go serve(caller)
		}
	}()
	return listener.Addr().String()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// spec declares the value "cred".
func (p provider) spec(account, rotation, more string) string {
	return fmt.Sprintf(`{values: {cred: {%s, rotation: {%s}}}, %s}`, p.source(account), rotation, more)
}

// credentials returns the states of a Secret's IssuedCredentials, by ID.
func (e *env) credentials(secret string) keys {
	var list v1alpha1.IssuedCredentialList
	e.NoError(e.c.Client.List(ctx, &list, client.InNamespace(e.ns)))
	states := keys{}
	for _, item := range list.Items {
		if item.Spec.SecretName == secret {
			states[item.Name] = conditions.GetReason(&item, meta.ReadyCondition)
		}
	}
	return states
}

// awaitCredentials waits until a Secret has IssuedCredentials in exactly these states.
func (e *env) awaitCredentials(secret string, want ...string) {
	e.t.Helper()
	slices.Sort(want)
	e.await(func() error {
		if got := e.credentials(secret); !slices.Equal(slices.Sorted(maps.Values(got)), want) {
			return fmt.Errorf("the credentials of %s are %v, not %v", secret, got, want)
		}
		return nil
	})
}

func (e *env) credentialRef(id string) *v1alpha1.IssuedCredential {
	return &v1alpha1.IssuedCredential{ObjectMeta: e.meta(id)}
}

// credentialID returns that of the value "cred" of the object "db".
func (e *env) credentialID() string {
	return valueStatus(e.ready("db"), "cred").Credential
}

// keepTrying plays an application. It reads the Secret, waits, and logs in with
// what it read, again and again. The function that it returns stops it and gives the count.
func (e *env) keepTrying(p provider, name string, late time.Duration) (stop func() int) {
	quit, done := make(chan struct{}), make(chan int)
	go func() {
		logins := 0
		defer func() { done <- logins }()
		for {
			secret, again := e.secretRef(name), e.secretRef(name)
			err := e.load(secret)
			select {
			case <-quit:
				return
			case <-time.After(late + 50*time.Millisecond):
			}
			if err != nil {
				continue
			}
			logins++
			// One that reads on time may lose a race with a rotation that has no grace period.
			if !p.works(dataOf(secret)) && (late > 0 || e.load(again) == nil && dataOf(again)["cred"] == dataOf(secret)["cred"]) {
				e.t.Errorf("the credential in Secret %s at version %s does not work", name, secret.ResourceVersion)
				return
			}
		}
	}()
	stop = sync.OnceValue(func() int { close(quit); return <-done })
	e.t.Cleanup(func() { stop() })
	return stop
}
