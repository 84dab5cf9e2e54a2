// Package certificate signs X.509 certificates.
package certificate

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// backdating allows for clients whose clocks are behind.
const backdating = 5 * time.Minute

var nameConstraints = asn1.ObjectIdentifier{2, 5, 29, 30}

// Signer derives a certificate, followed by its intermediates. Its inputs are
// the private key and, unless it is self-signed, the CA's chain and private key.
type Signer struct {
	profile *x509.Certificate
	// commonName is empty if it is only a default, which is no reason to sign anew.
	commonName string
	lifetime   derive.Lifetime
	// last is the certificate to be replaced, or nil.
	last *x509.Certificate
}

// New returns a Signer, or says which setting is wrong.
func New(spec v1alpha1.Certificate) (s *Signer, err error) {
	duration := v1alpha1.Duration("365d")
	if spec.IsCA {
		duration = "3650d"
	}
	s = &Signer{}
	if s.lifetime, err = derive.NewLifetime(cmp.Or(spec.Duration, duration), spec.RenewBefore); err != nil {
		return nil, err
	}
	if s.profile, err = profile(spec); err != nil {
		return nil, err
	}
	if spec.CommonName != "" {
		s.commonName = s.profile.Subject.CommonName
	}
	if s.MinSize(0, 0) > maxPEM {
		return nil, errTooLarge
	}
	return s, nil
}

// Recipe implements derive.Deriver.
func (s *Signer) Recipe() string {
	p := s.profile
	return derive.Recipe("certificate", s.commonName, set(p.Subject.Organization), set(names(p)), p.IsCA, set(p.ExtKeyUsage), s.lifetime.Duration)
}

// Succeeding implements derive.Successor.
func (s *Signer) Succeeding(value []byte) derive.Deriver {
	next := *s
	if own := readChain(value); own != nil {
		next.last = own[0]
	}
	return &next
}

// carryOn keeps what the settings cannot say of an adopted CA: the exact subject
// and key ID, by which its certificates find it, and the limits on what it may sign.
func (s *Signer) carryOn(template *x509.Certificate, public crypto.PublicKey) {
	if s.last == nil || !s.last.IsCA || !template.IsCA || s.otherSubject(s.last) {
		return
	}
	template.RawSubject, template.MaxPathLen, template.MaxPathLenZero = s.last.RawSubject, s.last.MaxPathLen, s.last.MaxPathLenZero
	for _, extension := range s.last.Extensions {
		if extension.Id.Equal(nameConstraints) {
			template.ExtraExtensions = []pkix.Extension{extension}
		}
	}
	if keys.Same(public, s.last.PublicKey) {
		template.SubjectKeyId = s.last.SubjectKeyId
	}
}

// otherSubject reports whether a certificate's subject goes against a part that is declared.
func (s *Signer) otherSubject(c *x509.Certificate) bool {
	organizations := s.profile.Subject.Organization
	return s.commonName != "" && c.Subject.CommonName != s.commonName || len(organizations) > 0 && differ(c.Subject.Organization, organizations)
}

// Derive implements derive.Deriver.
func (s *Signer) Derive(inputs []derive.Input, now time.Time) ([]byte, error) {
	key, err := signingKey(inputs[0])
	if err != nil {
		return nil, fmt.Errorf("its key %w", err)
	}
	template := *s.profile
	template.NotBefore, template.NotAfter = now.Add(-backdating), now.Add(s.lifetime.Duration)
	if _, isRSA := key.(*rsa.PrivateKey); isRSA {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	s.carryOn(&template, key.Public())
	if len(inputs) == 1 {
		leaf, err := sign(&template, &template, key.Public(), key)
		if err != nil {
			return nil, err
		}
		return chain{leaf}.file()
	}

	ca, caKey, err := readCA(inputs[1], inputs[2], now)
	if err != nil {
		return nil, err
	}
	leaf, err := sign(&template, ca[0], key.Public(), caKey)
	if err == nil {
		err = verify(leaf, ca, now)
	}
	if err != nil {
		return nil, err
	}
	return append(chain{leaf}, ca.withoutRoot()...).file()
}

func signingKey(in derive.Input) (crypto.Signer, error) {
	key, err := keys.Read(in)
	if err != nil {
		return nil, err
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errors.New("is an X25519 key, which cannot sign")
	}
	return signer, nil
}

func readCA(certificates, privateKey derive.Input, now time.Time) (chain, crypto.Signer, error) {
	ca := readChain(certificates.Data)
	switch key, err := signingKey(privateKey); {
	case ca == nil:
		return nil, nil, errors.New("its CA's certificate is not PEM of at most 64 KiB")
	case err != nil:
		return nil, nil, fmt.Errorf("its CA's key %w", err)
	case !ca[0].IsCA:
		return nil, nil, errors.New("its CA's certificate may not sign others; it needs isCA")
	case !keys.Same(key.Public(), ca[0].PublicKey):
		return nil, nil, errors.New("its CA's key does not belong to that CA's first certificate")
	case now.After(slices.MinFunc(ca.expiries(), time.Time.Compare)):
		return nil, nil, fmt.Errorf("its CA %w", derive.ErrExpired)
	default:
		return ca, key, nil
	}
}

func sign(template, parent *x509.Certificate, public crypto.PublicKey, key crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// verify refuses a certificate that clients would, as for a CA's name constraints.
func verify(leaf *x509.Certificate, ca chain, now time.Time) error {
	if bytes.Equal(leaf.RawSubject, leaf.RawIssuer) {
		return errors.New("it would have the same subject as its CA; give it another commonName")
	}
	for depth, certificate := range ca {
		if leaf.IsCA && certificate.MaxPathLen == depth && (depth > 0 || certificate.MaxPathLenZero) {
			return errors.New("its CA's path length allows no further CA")
		}
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}, CurrentTime: now}
	options.Roots.AddCert(ca.top())
	options.Intermediates.AppendCertsFromPEM(ca.pem())
	_, err := leaf.Verify(options)
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("its CA is not valid yet") // err has the time in it, so every retry would be news.
	}
	if err != nil {
		return fmt.Errorf("it would not verify under its CA: %w", err)
	}
	return nil
}

// Check implements derive.Deriver.
func (s *Signer) Check(value []byte, inputs []derive.Input) derive.Verdict {
	own := readChain(value)
	key, err := signingKey(inputs[0])
	if own == nil || err != nil || !keys.Same(key.Public(), own[0].PublicKey) {
		return derive.Verdict{}
	}
	leaf, ca := own[0], own[:1]
	if len(inputs) > 1 {
		ca = readChain(inputs[1].Data)
	}
	switch {
	case ca == nil || !signed(ca[0], leaf) || len(inputs) > 1 && !ca[0].IsCA:
		return derive.Verdict{}
	case !slices.EqualFunc(own[1:].withoutRoot(), ca.withoutRoot(), (*x509.Certificate).Equal):
		return derive.Verdict{Matches: true, Differs: "its intermediates", Behind: true}
	}
	want := s.profile
	return derive.Matching(
		derive.Respect{Name: "its names", Differs: differ(names(leaf), names(want))},
		derive.Respect{Name: "its subject", Differs: s.otherSubject(leaf)},
		derive.Respect{Name: "its usages", Differs: leaf.IsCA != want.IsCA || differ(leaf.ExtKeyUsage, want.ExtKeyUsage)},
		derive.Respect{Name: "its duration", Differs: !slices.Contains([]time.Duration{0, backdating}, leaf.NotAfter.Sub(leaf.NotBefore)-s.lifetime.Duration)},
	)
}

// Term implements derive.Expiring. A certificate is of no use once an intermediate has expired.
func (s *Signer) Term(value []byte) (renewAt, expiresAt time.Time) {
	if own := readChain(value); own != nil {
		return s.lifetime.RenewAt(own[0].NotBefore, own[0].NotAfter), slices.MinFunc(own.expiries(), time.Time.Compare)
	}
	return renewAt, expiresAt
}
