// Package clouds stands in for Azure, Google Cloud, Grafana and the front of AWS, on loopback.
//
// The SDKs keep their real host names and reach the fakes through HTTPS_PROXY,
// so the controller needs no setting that exists only for tests. The proxy
// connects to nothing but the fakes.
package clouds

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// Clouds is one set of fakes.
type Clouds struct {
	Azure *Azure
	GCP   *GCP
	AWS   *AWS

	// Env and Transport lead a process or a client here.
	Env       []string
	Transport *http.Transport
}

// Start starts the fakes for the length of a test. moto is the URL of a moto server.
func Start(t *testing.T, moto string) *Clouds {
	c := &Clouds{Azure: newAzure(), GCP: newGCP(), AWS: newAWS(t, moto)}
	hosts := map[string]http.Handler{
		AzureHost: c.Azure.vault(), "login.microsoftonline.com": c.Azure.entra(),
		"secretmanager.googleapis.com": c.GCP.secretManager(), "oauth2.googleapis.com": c.GCP.tokens(), "sts.googleapis.com": c.GCP.tokens(),
		"secretsmanager.eu-west-1.amazonaws.com": c.AWS, "sts.eu-west-1.amazonaws.com": c.AWS,
	}
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(AzureHost, nil, slices.Collect(maps.Keys(hosts)))
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hosts[r.Host].ServeHTTP(w, r) }))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	proxy := httptest.NewServer(tunnelTo(server.Listener.Addr().String()))
	t.Cleanup(proxy.Close)

	roots, file := x509.NewCertPool(), filepath.Join(t.TempDir(), "roots.pem")
	roots.AppendCertsFromPEM(certPEM)
	require.NoError(t, os.WriteFile(file, certPEM, 0o600))
	c.Env = []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + file, "GCE_METADATA_HOST=127.0.0.1:1"}
	c.Transport = &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()}), TLSClientConfig: &tls.Config{RootCAs: roots}}
	return c
}

func tunnelTo(addr string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			http.Error(w, "only tunnels", http.StatusBadGateway)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}
}

// Faults are what a fake does wrong on request. Lock it to use it or the fake's other fields.
type Faults struct {
	sync.Mutex
	// Throttle is the number of coming requests to answer with 429.
	Throttle int
	// TooSoon counts requests that came before a Retry-After had passed.
	TooSoon int
	// LoseReplies is the number of coming writes of a value to carry out and not answer.
	LoseReplies int
	// Logins counts the tokens handed out.
	Logins int

	quietUntil time.Time
}

// throttled reports whether the request has been answered with 429.
func (f *Faults) throttled(w http.ResponseWriter) bool {
	if time.Now().Before(f.quietUntil) {
		f.TooSoon++
	}
	if f.Throttle == 0 {
		return false
	}
	f.Throttle, f.quietUntil = f.Throttle-1, time.Now().Add(2*time.Second)
	w.Header().Set("Retry-After", "2")
	w.WriteHeader(http.StatusTooManyRequests)
	return true
}

func (f *Faults) maybeLoseReply() {
	if f.LoseReplies > 0 {
		f.LoseReplies--
		panic(http.ErrAbortHandler)
	}
}

type object = map[string]any

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

// claims reads a JWT without checking its signature.
func claims(jwt string) (c struct {
	Iss string
	Aud any
}) {
	if parts := strings.Split(jwt, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &c)
	}
	return c
}

func onlyFor(jwt, audience string) bool {
	return reflect.DeepEqual(claims(jwt).Aud, []any{audience})
}
