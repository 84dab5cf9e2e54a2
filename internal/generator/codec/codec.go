// Package codec encodes bytes as text.
package codec

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Codec is an encoding, with or without padding. Its name is stored.
type Codec string

const unpadded = "-unpadded"

var rawBase32 = base32.StdEncoding.WithPadding(base32.NoPadding)

var codecs = map[Codec]struct {
	encode func([]byte) string
	decode func(string) ([]byte, error)
	length func(int) int
}{
	"hex":                  {hex.EncodeToString, hex.DecodeString, hex.EncodedLen},
	"base64":               {base64.StdEncoding.EncodeToString, base64.StdEncoding.DecodeString, base64.StdEncoding.EncodedLen},
	"base64" + unpadded:    {base64.RawStdEncoding.EncodeToString, base64.RawStdEncoding.DecodeString, base64.RawStdEncoding.EncodedLen},
	"base64url":            {base64.URLEncoding.EncodeToString, base64.URLEncoding.DecodeString, base64.URLEncoding.EncodedLen},
	"base64url" + unpadded: {base64.RawURLEncoding.EncodeToString, base64.RawURLEncoding.DecodeString, base64.RawURLEncoding.EncodedLen},
	"base32":               {base32.StdEncoding.EncodeToString, base32.StdEncoding.DecodeString, base32.StdEncoding.EncodedLen},
	"base32" + unpadded:    {rawBase32.EncodeToString, rawBase32.DecodeString, rawBase32.EncodedLen},
	"raw": {
		func(b []byte) string { return string(b) },
		func(s string) ([]byte, error) { return []byte(s), nil },
		func(n int) int { return n },
	},
}

// New returns the Codec for an encoding. Padding is on unless turned off.
func New(encoding v1alpha1.Encoding, padding *bool) (Codec, error) {
	c := Codec(encoding)
	if !c.Known() {
		return "", fmt.Errorf("encoding %q is not one of hex, base64, base64url, base32 and raw", encoding)
	}
	if padding != nil && !*padding && (c + unpadded).Known() {
		c += unpadded
	}
	return c, nil
}

// Known reports whether c names a Codec.
func (c Codec) Known() bool {
	_, known := codecs[c]
	return known
}

// Encode encodes bytes.
func (c Codec) Encode(data []byte) []byte { return []byte(codecs[c].encode(data)) }

// EncodedLen returns the length of the text for so many bytes.
func (c Codec) EncodedLen(n int) int { return codecs[c].length(n) }

// Decode returns what text encodes, if that is so many bytes.
func (c Codec) Decode(text []byte, length int) ([]byte, bool) {
	if !c.Known() {
		return nil, false
	}
	data, err := codecs[c].decode(string(text))
	return data, err == nil && len(data) == length
}

// DecodeAny is Decode for text in any Codec. For 16 bytes or more, no text has two readings.
func DecodeAny(text []byte, length int) ([]byte, bool) {
	for c := range codecs {
		if data, ok := c.Decode(text, length); ok {
			return data, true
		}
	}
	return nil, false
}
