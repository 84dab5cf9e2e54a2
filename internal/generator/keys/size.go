package keys

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"encoding/base64"
	"sync"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// The lengths here are known without making a key, which for RSA takes seconds.

// PEMSize returns the length of a PEM block around so many bytes.
func PEMSize(label string, size int) int {
	text := base64.StdEncoding.EncodedLen(size)
	return len("-----BEGIN -----\n-----END -----\n") + 2*len(label) + text + (text+63)/64
}

// MinSize implements derive.Sized.
func (p *Pair) MinSize() int { return p.minSizes(p.encoding).private }

// MinSize implements derive.Sized.
func (s *SSH) MinSize() int { return s.minSizes(encoding{format: openSSH}).private }

// MinSize implements derive.Sized.
func (p Public) MinSize() int { return p.kind.minSizes(p.encoding).public + len(p.comment) }

// InCertificate returns the least that the key's public half, and a signature by it, take in a certificate.
func (p *Pair) InCertificate() (publicKey, signature int) {
	switch n := p.size / 8; p.algorithm {
	case v1alpha1.RSA:
		return n + 38, n
	case v1alpha1.ECDSA:
		return 2*n + 24, 2 * n
	}
	return 44, ed25519.SignatureSize
}

type halves struct{ private, public int }

// measured has the lengths of the sample keys, by kind and encoding.
var measured sync.Map

func (k kind) minSizes(s encoding) halves {
	if k.algorithm == v1alpha1.RSA {
		return rsaSizes(k.size/8, s.format)
	}
	id := [2]any{k, s}
	if known, ok := measured.Load(id); ok {
		return known.(halves)
	}
	// All keys of one curve are as long as each other. A format that cannot hold the key gives zero.
	key := k.sample()
	private, _ := s.private(key)
	public, _ := s.public(key.Public(), "")
	sizes := halves{len(private), len(public)}
	if s.format == openSSH {
		sizes.private -= 13 // OpenSSH drops a number's leading zeros, which can save a block of padding.
	}
	measured.Store(id, sizes)
	return sizes
}

// sample returns a fixed key, of any algorithm but RSA, to be measured.
func (k kind) sample() Private {
	switch k.algorithm {
	case v1alpha1.ECDSA:
		key, _ := ecdsa.ParseRawPrivateKey(curves[k.size], bytes.Repeat([]byte{1}, (k.size+7)/8)) // It is in range.
		return key
	case v1alpha1.Ed25519:
		return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	}
	key, _ := ecdh.X25519().NewPrivateKey(make([]byte, 32)) // Any 32 bytes will do.
	return key
}

// rsaSizes is for a modulus of n bytes. A private key holds two numbers of that length and five, or
// for OpenSSH three and three, of half of it. The constants are the formats' framing, less a few
// bytes for numbers that happen to begin with zeros.
func rsaSizes(n int, format v1alpha1.KeyFormat) halves {
	inJSON, pkcs1, public := base64URL.EncodedLen, 2*n+5*n/2+30, PEMSize("PUBLIC KEY", n+38)
	switch format {
	case v1alpha1.PKCS1:
		return halves{PEMSize("RSA PRIVATE KEY", pkcs1), public}
	case v1alpha1.JWK:
		return halves{2*inJSON(n) + 5*inJSON(n/2) + 116, inJSON(n) + 83}
	case openSSH:
		return halves{PEMSize("OPENSSH PRIVATE KEY", 3*n+3*n/2+110), len("ssh-rsa \n") + base64.StdEncoding.EncodedLen(n+23)}
	}
	return halves{PEMSize("PRIVATE KEY", pkcs1+26), public}
}
