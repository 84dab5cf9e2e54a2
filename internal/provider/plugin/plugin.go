// Package plugin connects to a plugin, by Unix socket or mutual TLS.
package plugin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	rpc "connectrpc.com/connect"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	sdk "github.com/holdfast-dev/holdfast/backend/plugin"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes a plugin, which may store, generate and issue values.
var Provider = connect.Provider{
	Field:  "plugin",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.Plugin != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.Plugin) },
	Sources: []connect.Source{
		{Field: "pluginValue", Request: func(v v1alpha1.Value) *spec.Request { return request(v.PluginValue, false) }},
		{Field: "pluginCredential", Request: func(v v1alpha1.Value) *spec.Request { return request(v.PluginCredential, true) }},
	},
}

func request(source *v1alpha1.PluginSource, issued bool) *spec.Request {
	if source == nil {
		return nil
	}
	return &spec.Request{Backend: source.BackendRef, Parameters: source.Parameters, Issued: issued}
}

// Narrow, because nothing is known of how a plugin's store reads a key.
var checkKey = connect.Matching(`^\w[-.\w]*(/\w[-.\w]*)*$`, "names of letters, digits, hyphens, underscores and dots, joined by slashes")

func define(settings v1alpha1.Plugin) (_ *connect.Definition, err error) {
	d := &connect.Definition{
		Separator: "/", CheckKey: checkKey, ClusterOnly: "spec.plugin",
		Wants: func(parameters map[string]string) (connect.Wants, error) {
			return connect.Wants{Role: parameters["role"]}, nil
		},
	}
	socket, isSocket := strings.CutPrefix(settings.Address, "unix://")
	url := "http://plugin"
	if !isSocket {
		if url, err = connect.Address(settings.Address, true); err != nil {
			return nil, fmt.Errorf("spec.plugin.address %w, or with unix://", err)
		}
		if settings.CertSecretRef == nil || !strings.HasPrefix(url, "https://") {
			return nil, errors.New("spec.plugin needs a unix:// address, or an https:// one with certSecretRef")
		}
		d.Secrets = []v1alpha1.ObjectRef{*settings.CertSecretRef}
	}
	d.Location = "plugin " + settings.Address

	d.Open = func(ctx context.Context, env connect.Env) (_ backend.Client, err error) {
		transport, protocol := env.Transport.Clone(), rpc.WithGRPC()
		transport.Protocols = &http.Protocols{}
		if settings.Protocol == "json" {
			protocol = rpc.WithProtoJSON()
			transport.Protocols.SetHTTP1(true)
		} else {
			transport.Protocols.SetHTTP2(true)
			transport.Protocols.SetUnencryptedHTTP2(true)
		}
		if isSocket {
			transport.Proxy, transport.DialContext = nil, func(ctx context.Context, _, _ string) (net.Conn, error) {
				return (&net.Dialer{}).DialContext(ctx, "unix", socket)
			}
		} else if transport.TLSClientConfig, err = mutualTLS(ctx, env, *settings.CertSecretRef); err != nil {
			return nil, err
		}
		return sdk.NewClient(connect.Guard(transport), url, protocol), nil
	}
	return d, nil
}

func mutualTLS(ctx context.Context, env connect.Env, ref v1alpha1.ObjectRef) (*tls.Config, error) {
	pems := map[string][]byte{}
	for _, key := range []string{"tls.crt", "tls.key", "ca.crt"} {
		pem, err := env.Secret(ctx, v1alpha1.SecretKeyRef{ObjectRef: ref, Key: key})
		if err != nil {
			return nil, err
		}
		pems[key] = []byte(pem)
	}
	pair, err := tls.X509KeyPair(pems["tls.crt"], pems["tls.key"])
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(pems["ca.crt"]) {
		return nil, backend.Errorf(backend.Rejected, "tls.crt, tls.key and ca.crt must be PEM, and the first two a pair")
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}
