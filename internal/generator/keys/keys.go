// Package keys generates, reads and writes asymmetric keys.
package keys

import (
	"cmp"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/codec"
)

// Private is an *rsa.PrivateKey, *ecdsa.PrivateKey, ed25519.PrivateKey or X25519 *ecdh.PrivateKey.
type Private interface{ Public() crypto.PublicKey }

// Same reports whether two public keys are equal.
func Same(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// kind is an algorithm with its size, which is zero where there is no choice.
type kind struct {
	algorithm v1alpha1.KeyAlgorithm
	size      int
}

// sizes starts each list with the default.
var sizes = map[v1alpha1.KeyAlgorithm][]int{
	v1alpha1.RSA: {3072, 2048, 4096}, v1alpha1.ECDSA: {256, 384, 521}, v1alpha1.Ed25519: {0}, v1alpha1.X25519: {0},
}

var curves = map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}

func newKind(algorithm v1alpha1.KeyAlgorithm, size int32) (kind, error) {
	allowed, known := sizes[algorithm]
	if !known {
		return kind{}, fmt.Errorf("algorithm %q is not one of ECDSA, RSA, Ed25519 and X25519", algorithm)
	}
	k := kind{algorithm, cmp.Or(int(size), allowed[0])}
	switch {
	case slices.Contains(allowed, k.size):
		return k, nil
	case len(allowed) == 1:
		return k, fmt.Errorf("algorithm %s has only one size; remove size, or set algorithm to RSA or ECDSA", algorithm)
	}
	return k, fmt.Errorf("size %d is not one of %v, the sizes of algorithm %s", size, slices.Sorted(slices.Values(allowed)), algorithm)
}

func (k kind) String() string {
	if k.size == 0 {
		return string(k.algorithm) + " key"
	}
	return fmt.Sprintf("%s-%d key", k.algorithm, k.size)
}

// kindOf returns the kind that a stored recipe names.
func kindOf(recipe string) (kind, bool) {
	for algorithm, list := range sizes {
		for _, size := range list {
			if k := (kind{algorithm, size}); k.String() == strings.TrimPrefix(recipe, sshPrefix) {
				return k, true
			}
		}
	}
	return kind{}, false
}

// ifRaw returns k for a raw key, which cannot be read without it, and else the zero kind.
func (k kind) ifRaw(s encoding) kind {
	if s.format != v1alpha1.RawKey {
		return kind{}
	}
	return k
}

// Slow implements derive.Slow.
func (k kind) Slow() bool { return k.algorithm == v1alpha1.RSA }

func (k kind) generate(random io.Reader) (Private, error) {
	switch k.algorithm {
	case v1alpha1.RSA:
		return rsa.GenerateKey(random, k.size)
	case v1alpha1.ECDSA:
		return ecdsa.GenerateKey(curves[k.size], random)
	case v1alpha1.Ed25519:
		_, key, err := ed25519.GenerateKey(random)
		return key, err
	}
	scalar := make([]byte, 32)
	if _, err := io.ReadFull(random, scalar); err != nil {
		return nil, err
	}
	// X25519 ignores these bits (RFC 7748), but WireGuard expects to find them set this way.
	scalar[0], scalar[31] = scalar[0]&248, scalar[31]&127|64
	return ecdh.X25519().NewPrivateKey(scalar)
}

// Pair makes private keys. It is a backend.Formatter.
type Pair struct {
	kind
	encoding encoding
}

// NewPair returns a Pair, or says which setting is wrong.
func NewPair(spec v1alpha1.KeyPair) (*Pair, error) {
	k, err := newKind(cmp.Or(spec.Algorithm, v1alpha1.ECDSA), spec.Size)
	if err != nil {
		return nil, err
	}
	s := encoding{format: cmp.Or(spec.Format, v1alpha1.PKCS8)}
	switch algorithms, known := formats[s.format]; {
	case !known:
		err = fmt.Errorf("format %q is not one of PKCS8, PKCS1, SEC1, JWK and raw", s.format)
	case !slices.Contains(algorithms, k.algorithm):
		err = fmt.Errorf("format %s needs an algorithm out of %v, not %s", s.format, algorithms, k.algorithm)
	case s.format == v1alpha1.RawKey && spec.Algorithm == "":
		err = errors.New("a raw key does not say what it is; set algorithm")
	case s.format == v1alpha1.RawKey:
		s.codec, err = codec.New(cmp.Or(spec.Encoding, v1alpha1.EncodingBase64), spec.Padding)
	case spec.Encoding != "" || spec.Padding != nil:
		err = errors.New("encoding and padding apply only to format raw; set that, or remove them")
	}
	return &Pair{k, s}, err
}

// Generate implements backend.Generator.
func (p *Pair) Generate(random io.Reader) ([]byte, error) {
	key, err := p.generate(random)
	if err != nil {
		return nil, err
	}
	return p.encoding.private(key)
}

// Recipe implements backend.Generator.
func (p *Pair) Recipe() string { return p.String() }

// Format implements backend.Formatter.
func (p *Pair) Format() string { return p.encoding.String() }

// Reformat implements backend.Formatter.
func (p *Pair) Reformat(value []byte, from string) ([]byte, error) {
	was, _ := encodingOf(from)
	key, err := parse(value, cmp.Or(p.ifRaw(was), p.ifRaw(p.encoding)))
	if err != nil {
		return nil, err
	}
	text, err := p.encoding.private(key)
	if err != nil {
		return nil, err
	}
	// An adopted key need not be of the declared kind, and a raw one no longer says which it is.
	if again, err := parse(text, p.kind); err != nil || !Same(again.Public(), key.Public()) {
		return nil, fmt.Errorf("the key is no %s", p.kind)
	}
	return text, nil
}

// Raw reports whether the format leaves it to the settings to say what a key is.
func (p *Pair) Raw() bool { return p.encoding.format == v1alpha1.RawKey }
