package keys

import (
	"bytes"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/codec"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// maxText is room for an 8192-bit RSA key in any format. Much larger ones take seconds to read.
const maxText = 12 << 10

// errUnreadable stands in for the libraries' errors, which can quote what they read.
var errUnreadable = errors.New("is not an unencrypted RSA, ECDSA, Ed25519 or X25519 private key of at most 12 KiB")

// Read returns the private key that an input holds, in whichever format.
func Read(in derive.Input) (Private, error) {
	k, _ := kindOf(in.Recipe)
	s, _ := encodingOf(in.Encoding)
	return parse(in.Data, k.ifRaw(s))
}

// Resembles reports whether an input is meant to be half of an asymmetric key, readable or not.
func Resembles(in derive.Input) bool {
	_, declared := kindOf(in.Recipe)
	_, _, _, _, err := ssh.ParseAuthorizedKey(in.Data)
	return declared || err == nil || isPEM(in.Data) || isJWK(in.Data)
}

func isPEM(text []byte) bool { return bytes.Contains(text, []byte("-----BEGIN ")) }

func isJWK(text []byte) bool { return bytes.Contains(text, []byte(`"kty"`)) }

// parse reads a private key. A raw one does not say what it is, so it is taken to be of kind k.
func parse(text []byte, k kind) (Private, error) {
	var key any
	err := errUnreadable
	switch {
	case len(text) > maxText:
	case isPEM(text):
		key, err = parsePEM(text)
	case isJWK(text):
		key, err = readJWK(text)
	default:
		key, err = parseRaw(text, k)
	}
	if err != nil {
		return nil, errUnreadable
	}
	switch key := key.(type) {
	case *ed25519.PrivateKey:
		return *key, nil
	case *rsa.PrivateKey, *ecdsa.PrivateKey, ed25519.PrivateKey, *ecdh.PrivateKey:
		return key.(Private), nil
	}
	return nil, errUnreadable
}

// parsePEM skips other blocks, such as the parameters that `openssl ecparam` puts first.
func parsePEM(text []byte) (any, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return ssh.ParseRawPrivateKey(pem.EncodeToMemory(block))
		}
	}
	return nil, errUnreadable
}

func parseRaw(text []byte, k kind) (any, error) {
	size := 32
	if k.algorithm == v1alpha1.ECDSA {
		size = (k.size + 7) / 8
	}
	data, ok := decodeRaw(text, size)
	if !ok && k.algorithm == v1alpha1.ECDSA { // Ruby's web-push keys leave out a leading zero.
		data, ok = decodeRaw(text, size-1)
		data = append([]byte{0}, data...)
	}
	switch {
	case !ok:
	case k.algorithm == v1alpha1.ECDSA:
		return ecdsa.ParseRawPrivateKey(curves[k.size], data)
	case k.algorithm == v1alpha1.Ed25519:
		return ed25519.NewKeyFromSeed(data), nil
	case k.algorithm == v1alpha1.X25519:
		return ecdh.X25519().NewPrivateKey(data)
	}
	return nil, errUnreadable
}

func decodeRaw(text []byte, size int) ([]byte, bool) {
	if len(text) != size { // Binary keys can begin or end with what looks like space.
		text = bytes.TrimSpace(text)
	}
	return codec.DecodeAny(text, size)
}

// holdsPublic reports whether text is the public key, in whichever format.
func holdsPublic(text []byte, public crypto.PublicKey) bool {
	if len(text) > maxText {
		return false
	}
	if block, _ := pem.Decode(text); block != nil {
		if key, err := x509.ParsePKCS1PublicKey(block.Bytes); err == nil {
			return Same(public, key)
		}
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		return err == nil && Same(public, key)
	}
	if isJWK(text) {
		key, err := readJWK(text)
		return err == nil && Same(public, key)
	}
	if wire, _, _, rest, err := ssh.ParseAuthorizedKey(text); err == nil {
		key, ok := wire.(ssh.CryptoPublicKey)
		return ok && len(bytes.TrimSpace(rest)) == 0 && Same(public, key.CryptoPublicKey())
	}
	want, hasRaw := rawBytes(public)
	got, ok := decodeRaw(text, len(want))
	return hasRaw && ok && bytes.Equal(got, want)
}
