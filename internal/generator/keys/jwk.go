package keys

import (
	"cmp"
	"crypto"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/json"

	"github.com/go-jose/go-jose/v4"
)

var base64URL = base64.RawURLEncoding

// x25519JWK is the one kind of JWK (RFC 8037) that go-jose lacks.
type x25519JWK struct {
	Type    string `json:"kty"`
	ID      string `json:"kid,omitempty"`
	Curve   string `json:"crv"`
	Public  string `json:"x"`
	Private string `json:"d,omitempty"`
}

// writeJWK writes either half of a key. The default ID of a signing key is its RFC 7638 thumbprint.
func writeJWK(key any, id string) ([]byte, error) {
	switch key := key.(type) {
	case *ecdh.PrivateKey:
		return json.Marshal(x25519JWK{"OKP", id, "X25519", base64URL.EncodeToString(key.PublicKey().Bytes()), base64URL.EncodeToString(key.Bytes())})
	case *ecdh.PublicKey:
		return json.Marshal(x25519JWK{"OKP", id, "X25519", base64URL.EncodeToString(key.Bytes()), ""})
	}
	jwk := jose.JSONWebKey{Key: key}
	thumbprint, err := jwk.Thumbprint(crypto.SHA256)
	if err != nil {
		return nil, err
	}
	jwk.KeyID = cmp.Or(id, base64URL.EncodeToString(thumbprint))
	return jwk.MarshalJSON()
}

// readJWK returns either half of a key.
func readJWK(text []byte) (any, error) {
	var x x25519JWK
	if json.Unmarshal(text, &x) != nil || x.Curve != "X25519" {
		var jwk jose.JSONWebKey
		err := jwk.UnmarshalJSON(text)
		return jwk.Key, err
	}
	data, err := base64URL.DecodeString(cmp.Or(x.Private, x.Public))
	switch {
	case err != nil:
		return nil, err
	case x.Private != "":
		return ecdh.X25519().NewPrivateKey(data)
	}
	return ecdh.X25519().NewPublicKey(data)
}

// ID returns the ID of a key that is written as a JWK, else "".
func ID(text []byte) string {
	var jwk x25519JWK
	_ = json.Unmarshal(text, &jwk)
	return jwk.ID
}
