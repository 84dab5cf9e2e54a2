package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"syscall"

	"github.com/holdfast-dev/holdfast/backend"
)

const unknownCause = "no valid reply"

// Safe returns what may be published of an error. SDKs quote replies in theirs.
func Safe(err error) *backend.Error {
	var (
		known       *backend.Error
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		network     net.Error
	)
	cause := unknownCause
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &dns):
		cause = "the host name does not resolve"
	case errors.As(err, &certificate):
		cause = "the server's certificate is not trusted, has expired or is for another name"
	case errors.Is(err, syscall.ECONNREFUSED):
		cause = "connection refused"
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &network) && network.Timeout():
		cause = "no reply in time"
	case network != nil:
		cause = "the connection failed"
	}
	return &backend.Error{Kind: backend.Unavailable, Message: cause}
}

// LoginError is Safe, with a refusal of the credential as the cause when nothing else explains it.
func LoginError(err error, refusal string) error {
	if safe := Safe(err); safe.Message != unknownCause {
		return safe
	}
	return &backend.Error{Kind: backend.Unauthenticated, Message: refusal}
}

// StatusError stands for an HTTP status that has no special meaning to a store.
// A 404 is not NotFound: only a store can tell a missing entry from a wrong URL.
func StatusError(code int) error {
	kind := backend.Unavailable
	switch {
	case code == http.StatusUnauthorized:
		kind = backend.Unauthenticated
	case code == http.StatusForbidden:
		kind = backend.Denied
	case code >= 400 && code < 500:
		kind = backend.Rejected
	}
	return backend.Errorf(kind, "the server answered %d %s", code, http.StatusText(code))
}
