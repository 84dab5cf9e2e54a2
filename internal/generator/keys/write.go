package keys

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/codec"
)

const openSSH v1alpha1.KeyFormat = "OpenSSH"

// formats lists the algorithms that each format of a Pair can hold.
var formats = map[v1alpha1.KeyFormat][]v1alpha1.KeyAlgorithm{
	v1alpha1.PKCS8:  {v1alpha1.ECDSA, v1alpha1.RSA, v1alpha1.Ed25519, v1alpha1.X25519},
	v1alpha1.JWK:    {v1alpha1.ECDSA, v1alpha1.RSA, v1alpha1.Ed25519, v1alpha1.X25519},
	v1alpha1.RawKey: {v1alpha1.ECDSA, v1alpha1.Ed25519, v1alpha1.X25519},
	v1alpha1.PKCS1:  {v1alpha1.RSA},
	v1alpha1.SEC1:   {v1alpha1.ECDSA},
}

// encoding is a format and, for a raw key, its codec. Its text is stored.
type encoding struct {
	format v1alpha1.KeyFormat
	codec  codec.Codec
}

func (s encoding) String() string { return strings.TrimSpace(string(s.format) + " " + string(s.codec)) }

func encodingOf(text string) (encoding, bool) {
	format, name, _ := strings.Cut(text, " ")
	s := encoding{v1alpha1.KeyFormat(format), codec.Codec(name)}
	return s, formats[s.format] != nil && (s.format == v1alpha1.RawKey) == s.codec.Known()
}

func (s encoding) private(key Private) ([]byte, error) {
	switch s.format {
	case v1alpha1.PKCS8:
		return inPEM("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key))
	case v1alpha1.PKCS1:
		if key, ok := key.(*rsa.PrivateKey); ok {
			return inPEM("RSA PRIVATE KEY")(x509.MarshalPKCS1PrivateKey(key), nil)
		}
	case v1alpha1.SEC1:
		if key, ok := key.(*ecdsa.PrivateKey); ok {
			return inPEM("EC PRIVATE KEY")(x509.MarshalECPrivateKey(key))
		}
	case v1alpha1.JWK:
		return writeJWK(key, "")
	case v1alpha1.RawKey:
		return s.raw(key)
	case openSSH:
		if block, err := ssh.MarshalPrivateKey(key, ""); err == nil {
			return pem.EncodeToMemory(block), nil
		}
	}
	return nil, s.misfit()
}

// public writes a public key. label is the comment of an SSH key, or the ID of a JWK.
func (s encoding) public(key crypto.PublicKey, label string) ([]byte, error) {
	switch s.format {
	case v1alpha1.JWK:
		return writeJWK(key, label)
	case v1alpha1.RawKey:
		return s.raw(key)
	case openSSH:
		wire, err := ssh.NewPublicKey(key)
		if err != nil {
			return nil, s.misfit()
		}
		return []byte(strings.TrimSpace(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(wire)))+" "+label) + "\n"), nil
	}
	return inPEM("PUBLIC KEY")(x509.MarshalPKIXPublicKey(key))
}

func (s encoding) raw(key any) ([]byte, error) {
	data, ok := rawBytes(key)
	if !ok {
		return nil, s.misfit()
	}
	return s.codec.Encode(data), nil
}

func (s encoding) misfit() error {
	return fmt.Errorf("the key is of an algorithm that format %s cannot hold", s.format)
}

// rawBytes returns the scalar or seed of a private key, or the point of a public one.
func rawBytes(key any) ([]byte, bool) {
	switch key := key.(type) {
	case interface{ Bytes() ([]byte, error) }: // ECDSA, either half.
		data, err := key.Bytes()
		return data, err == nil
	case *ecdh.PrivateKey:
		return key.Bytes(), true
	case *ecdh.PublicKey:
		return key.Bytes(), true
	case ed25519.PrivateKey:
		return key.Seed(), true
	case ed25519.PublicKey:
		return key, true
	}
	return nil, false
}

func inPEM(label string) func([]byte, error) ([]byte, error) {
	return func(der []byte, err error) ([]byte, error) {
		return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}), err
	}
}
