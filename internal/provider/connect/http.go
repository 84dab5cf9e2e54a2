package connect

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
)

const (
	// MaxReply leaves room for the largest Secret in JSON.
	MaxReply = 4 << 20

	longestPause = 10 * time.Minute

	// fallbackTimeout bounds a request whose caller set no deadline. A client's Timeout would also cut a longer one short.
	fallbackTimeout = time.Minute
)

// NewTransport returns the transport for Env. It honours HTTPS_PROXY.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second, Control: refuseMetadata}).DialContext
	transport.MaxIdleConnsPerHost, transport.MaxResponseHeaderBytes = 16, 1<<16
	return transport
}

// isMetadata reports whether clouds hand out a node's identity at an address:
// a link-local one, AWS's range for IPv6, or Alibaba's.
func isMetadata(host string) bool {
	addr, err := netip.ParseAddr(host)
	addr = addr.Unmap()
	return err == nil && (addr.IsLinkLocalUnicast() || netip.MustParsePrefix("fd00:ec2::/32").Contains(addr) || addr == netip.MustParseAddr("100.100.100.200"))
}

func refuseMetadata(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); isMetadata(host) {
		return backend.Errorf(backend.Rejected, "the address is link-local or a metadata service's")
	}
	return nil
}

// Roots returns the certificates in a Secret or, for nil, nil: the system's.
func (e Env) Roots(ctx context.Context, ca *v1alpha1.SecretKeyRef) (*x509.CertPool, error) {
	if ca == nil {
		return nil, nil
	}
	pem, err := e.Secret(ctx, *ca)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM([]byte(pem)) {
		err = backend.Errorf(backend.Rejected, "the CA holds no PEM certificate")
	}
	return roots, err
}

// HTTPClient returns a guarded client that trusts Roots.
func (e Env) HTTPClient(ctx context.Context, ca *v1alpha1.SecretKeyRef) (*http.Client, error) {
	transport := e.Transport.Clone()
	roots, err := e.Roots(ctx, ca)
	if roots != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return Guard(transport), err
}

// Guard returns a client that limits replies, follows no redirect, and turns 429 into Throttled.
func Guard(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: guard{transport}}
}

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, bounded := request.Context().Deadline(); !bounded {
		ctx, cancel := context.WithTimeout(request.Context(), fallbackTimeout)
		defer cancel()
		request = request.WithContext(ctx)
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// Read here, because some clients take a reply that breaks off for an empty one.
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	_ = response.Body.Close()
	switch code := response.StatusCode; {
	case err != nil:
		return nil, err
	case len(body) > MaxReply:
		return nil, backend.Errorf(backend.Rejected, "the reply is larger than %d MiB", MaxReply>>20)
	case code == http.StatusTooManyRequests:
		return nil, &backend.Error{Kind: backend.Throttled, Message: "the server is throttling requests", RetryAfter: retryAfter(response.Header.Get("Retry-After"))}
	case code >= 300 && code < 400:
		return nil, backend.Errorf(backend.Rejected, "the server redirects, which Holdfast does not follow; use the final address")
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(time.Until(at), longestPause)
	}
	return 0
}

// Address checks a server's URL and returns it in one form.
func Address(address string, insecure bool) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil, u.Hostname() == "", u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("must be a URL that starts with https://")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("must have no user, query or fragment")
	case isMetadata(u.Hostname()):
		return "", errors.New("is link-local or a metadata service's")
	case u.Scheme == "http" && !insecure:
		return "", errors.New("is plain HTTP; use https://, or set insecure to true")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"), nil
}
