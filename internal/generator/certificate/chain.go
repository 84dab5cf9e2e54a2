package certificate

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// These bound the time that checking signatures can take.
const maxPEM, maxRSABits = 64 << 10, 8192

// chain is certificates, each followed by the one that signed it.
type chain []*x509.Certificate

// readChain returns nil for anything but PEM certificates within the limits.
func readChain(text []byte) chain {
	if len(text) > maxPEM {
		return nil
	}
	certificates, err := cert.ParseCertsPEM(text)
	if err != nil || slices.ContainsFunc(certificates, func(c *x509.Certificate) bool {
		key, isRSA := c.PublicKey.(*rsa.PublicKey)
		return isRSA && key.N.BitLen() > maxRSABits
	}) {
		return nil
	}
	return certificates
}

func (c chain) pem() (text []byte) {
	for _, certificate := range c {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Raw})...)
	}
	return text
}

func (c chain) top() *x509.Certificate { return c[len(c)-1] }

// withoutRoot is what a server sends.
func (c chain) withoutRoot() chain {
	return slices.DeleteFunc(slices.Clone(c), func(certificate *x509.Certificate) bool { return signed(certificate, certificate) })
}

func (c chain) expiries() (times []time.Time) {
	for _, certificate := range c {
		times = append(times, certificate.NotAfter)
	}
	return times
}

func signed(parent, child *x509.Certificate) bool {
	return bytes.Equal(child.RawIssuer, parent.RawSubject) && parent.CheckSignature(child.SignatureAlgorithm, child.RawTBSCertificate, child.Signature) == nil
}

// Root derives the certificate that clients must trust. Its inputs are the
// chain, and then any files that may hold the certificate above it.
type Root struct{}

// Recipe implements derive.Deriver.
func (Root) Recipe() string { return derive.Recipe("root certificate") }

// Derive implements derive.Deriver. If no input has the root, the top of the chain stands for it.
func (Root) Derive(inputs []derive.Input, _ time.Time) ([]byte, error) {
	own := readChain(inputs[0].Data)
	if own == nil {
		return nil, errors.New("its certificate is not PEM of at most 64 KiB")
	}
	for _, in := range inputs[1:] {
		for _, candidate := range readChain(in.Data) {
			if signed(candidate, own.top()) {
				return chain{candidate}.pem(), nil
			}
		}
	}
	return chain{own.top()}.pem(), nil
}

// Check implements derive.Deriver. A bundle does not match: making it again would drop its other roots.
func (r Root) Check(value []byte, inputs []derive.Input) derive.Verdict {
	root, err := r.Derive(inputs, time.Time{})
	return derive.Verdict{Matches: err == nil && bytes.Equal(readChain(value).pem(), root)}
}

// Term implements derive.Expiring. A root is renewed by whoever holds its key.
func (Root) Term(value []byte) (renewAt, expiresAt time.Time) {
	if roots := readChain(value); roots != nil {
		expiresAt = roots[0].NotAfter
	}
	return renewAt, expiresAt
}
