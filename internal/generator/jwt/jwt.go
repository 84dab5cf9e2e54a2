// Package jwt signs JSON Web Tokens.
package jwt

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

const (
	maxClaims = 16 << 10
	// minSecret is RFC 7518's minimum for HS256. Anyone with a token can try guesses against it.
	minSecret = 32
)

// parser leaves expiry to Term, and keeps large integers exact.
var parser = jwt.NewParser(jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())

// Signer derives a token from its one input, the key.
type Signer struct {
	algorithm string
	claims    jwt.MapClaims
	lifetime  derive.Lifetime
}

// New returns a Signer, or says which setting is wrong.
func New(spec v1alpha1.JWT) (s *Signer, err error) {
	s = &Signer{algorithm: spec.Algorithm, claims: jwt.MapClaims{}}
	if method := jwt.GetSigningMethod(cmp.Or(s.algorithm, "HS256")); method == nil || method == jwt.SigningMethodNone {
		return nil, fmt.Errorf("algorithm %q is not supported", s.algorithm)
	}
	if spec.Claims != nil && len(spec.Claims.Raw) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(spec.Claims.Raw))
		if decoder.UseNumber(); len(spec.Claims.Raw) > maxClaims || decoder.Decode(&s.claims) != nil {
			return nil, errors.New("claims must be a map of at most 16 KiB")
		}
	}
	for _, name := range []string{"iat", "exp"} {
		if _, set := s.claims[name]; set {
			return nil, fmt.Errorf("claims.%s is set by Holdfast; remove it, and use duration for the expiry", name)
		}
	}
	s.lifetime, err = derive.NewLifetime(spec.Duration, spec.RenewBefore)
	return s, err
}

// Recipe implements derive.Deriver.
func (s *Signer) Recipe() string {
	return derive.Recipe("jwt", s.algorithm, s.claims, s.lifetime.Duration)
}

// MinSize implements derive.Sized. It counts the claims, and the shortest header and signature.
func (s *Signer) MinSize() int {
	const headerAndSignature = 36 + 2 + 43
	claims, _ := json.Marshal(s.claims) // They were decoded from JSON.
	return headerAndSignature + base64.RawURLEncoding.EncodedLen(len(claims))
}

// signingKey is a key in the forms that the library takes, with its usual algorithm.
type signingKey struct {
	sign, verify any
	algorithm    string
}

func readKey(in derive.Input) (signingKey, error) {
	// Never the text of an asymmetric key as a shared secret: that of a public key is known to all.
	if !keys.Resembles(in) {
		return signingKey{in.Data, in.Data, "HS256"}, nil
	}
	key, err := keys.Read(in)
	if err != nil {
		return signingKey{}, fmt.Errorf("the value to sign with %w", err)
	}
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return signingKey{key, key.Public(), "RS256"}, nil
	case *ecdsa.PrivateKey:
		return signingKey{key, key.Public(), fmt.Sprint("ES", min(key.Params().BitSize, 512))}, nil
	case ed25519.PrivateKey:
		return signingKey{key, key.Public(), "EdDSA"}, nil
	}
	return signingKey{}, errors.New("the value to sign with is an X25519 key, which cannot sign")
}

// Derive implements derive.Deriver.
func (s *Signer) Derive(inputs []derive.Input, now time.Time) ([]byte, error) {
	key, err := readKey(inputs[0])
	if err != nil {
		return nil, err
	}
	if secret, shared := key.sign.([]byte); shared && len(secret) < minSecret {
		return nil, fmt.Errorf("the value to sign with is shorter than %d bytes, so a token would give it away", minSecret)
	}
	claims := jwt.MapClaims{"iat": now.Unix()}
	if maps.Copy(claims, s.claims); s.lifetime.Duration > 0 {
		claims["exp"] = now.Add(s.lifetime.Duration).Unix()
	}
	algorithm := cmp.Or(s.algorithm, key.algorithm)
	misfit := fmt.Errorf("the value to sign with does not suit algorithm %s", algorithm)
	method := jwt.GetSigningMethod(algorithm)
	if method == nil {
		return nil, misfit
	}
	token := jwt.NewWithClaims(method, claims)
	if id := keys.ID(inputs[0].Data); id != "" {
		token.Header["kid"] = id
	}
	text, err := token.SignedString(key.sign)
	if err != nil {
		return nil, misfit
	}
	return []byte(text), nil
}

// Check implements derive.Deriver.
func (s *Signer) Check(value []byte, inputs []derive.Input) derive.Verdict {
	key, err := readKey(inputs[0])
	if err != nil {
		return derive.Verdict{}
	}
	claims := jwt.MapClaims{}
	token, err := parser.ParseWithClaims(string(bytes.TrimSpace(value)), claims, func(*jwt.Token) (any, error) { return key.verify, nil })
	if err != nil {
		return derive.Verdict{}
	}
	from, until := validity(claims)
	delete(claims, "iat")
	delete(claims, "exp")
	id, _ := token.Header["kid"].(string)
	return derive.Matching(
		derive.Respect{Name: "its claims", Differs: len(claims)+len(s.claims) > 0 && !reflect.DeepEqual(claims, s.claims)},
		derive.Respect{Name: "its header", Differs: token.Method.Alg() != cmp.Or(s.algorithm, key.algorithm) || id != keys.ID(inputs[0].Data)},
		derive.Respect{Name: "its duration", Differs: until.Sub(from) != s.lifetime.Duration},
	)
}

// Term implements derive.Expiring.
func (s *Signer) Term(value []byte) (renewAt, expiresAt time.Time) {
	claims := jwt.MapClaims{}
	_, _, err := parser.ParseUnverified(string(bytes.TrimSpace(value)), claims)
	from, until := validity(claims)
	if err != nil || until.IsZero() {
		return renewAt, expiresAt
	}
	return s.lifetime.RenewAt(from, until), until
}

// validity returns zeros for a token that does not expire, or not within the years that a timestamp has.
func validity(claims jwt.MapClaims) (from, until time.Time) {
	expiry, _ := claims.GetExpirationTime()
	if expiry == nil || expiry.Year() > 9999 || expiry.Year() < 1970 {
		return from, until
	}
	if issued, _ := claims.GetIssuedAt(); issued != nil {
		return issued.UTC(), expiry.UTC()
	}
	return expiry.UTC().AddDate(0, 0, -3), expiry.UTC() // With no start, renew it a day ahead.
}
