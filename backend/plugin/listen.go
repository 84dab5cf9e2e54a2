package plugin

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// ServeUnix serves on a socket, as a sidecar does. The socket's folder decides who may call.
func (p Plugin) ServeUnix(socket string) error {
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(socket) // Left by a crash. If it stays, Listen says so.
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	return p.server().Serve(listener)
}

// ServeTLS serves over mutual TLS. certDir holds tls.crt, tls.key, and the
// ca.crt that must have signed a caller's certificate.
func (p Plugin) ServeTLS(addr, certDir string) error {
	ca, err := os.ReadFile(filepath.Clean(filepath.Join(certDir, "ca.crt")))
	if err != nil {
		return err
	}
	server := p.server()
	server.Addr = addr
	server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	if !server.TLSConfig.ClientCAs.AppendCertsFromPEM(ca) {
		return errors.New("ca.crt holds no PEM certificate")
	}
	return server.ListenAndServeTLS(filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key"))
}

func (p Plugin) server() *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{Handler: p.Handler(), Protocols: &protocols, ReadHeaderTimeout: 10 * time.Second}
}
