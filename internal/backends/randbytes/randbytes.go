// Package randbytes generates random bytes in a choice of encodings.
package randbytes

import (
	"bytes"
	"cmp"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	defaultLength = 32
	maxLength     = 65536

	unpadded = "-unpadded"
)

type codec struct {
	encode func([]byte) string
	decode func(string) ([]byte, error)
}

var rawBase32 = base32.StdEncoding.WithPadding(base32.NoPadding)

// codecs is keyed by the names that stored formats use.
var codecs = map[string]codec{
	"hex":                  {hex.EncodeToString, hex.DecodeString},
	"base64":               {base64.StdEncoding.EncodeToString, base64.StdEncoding.DecodeString},
	"base64" + unpadded:    {base64.RawStdEncoding.EncodeToString, base64.RawStdEncoding.DecodeString},
	"base64url":            {base64.URLEncoding.EncodeToString, base64.URLEncoding.DecodeString},
	"base64url" + unpadded: {base64.RawURLEncoding.EncodeToString, base64.RawURLEncoding.DecodeString},
	"base32":               {base32.StdEncoding.EncodeToString, base32.StdEncoding.DecodeString},
	"base32" + unpadded:    {rawBase32.EncodeToString, rawBase32.DecodeString},
	"raw": {
		func(b []byte) string { return string(b) },
		func(s string) ([]byte, error) { return []byte(s), nil },
	},
}

// Generator makes random bytes. It is a backend.Formatter.
type Generator struct {
	length int
	codec  string
	prefix string
}

// New returns a Generator, or says which setting is wrong.
func New(spec v1alpha1.Bytes) (*Generator, error) {
	g := &Generator{
		length: int(ptr.Deref(spec.Length, defaultLength)),
		codec:  string(cmp.Or(spec.Encoding, v1alpha1.EncodingHex)),
		prefix: spec.Prefix,
	}
	if g.length < 1 || g.length > maxLength {
		return nil, fmt.Errorf("length must be between 1 and %d", maxLength)
	}
	if _, ok := codecs[g.codec]; !ok {
		return nil, fmt.Errorf("encoding %q is not one of hex, base64, base64url, base32 and raw", g.codec)
	}
	if _, pads := codecs[g.codec+unpadded]; pads && !ptr.Deref(spec.Padding, true) {
		g.codec += unpadded
	}
	return g, nil
}

// Generate implements backend.Generator.
func (g *Generator) Generate(random io.Reader) ([]byte, error) {
	material := make([]byte, g.length)
	if _, err := io.ReadFull(random, material); err != nil {
		return nil, err
	}
	return g.spell(material), nil
}

// Recipe implements backend.Generator.
func (g *Generator) Recipe() string {
	return fmt.Sprintf("%d bytes", g.length)
}

// Format implements backend.Formatter.
func (g *Generator) Format() string {
	if g.prefix == "" {
		return g.codec
	}
	return g.codec + " after " + g.prefix
}

// Reformat implements backend.Formatter.
func (g *Generator) Reformat(value []byte, from string) ([]byte, error) {
	name, prefix, _ := strings.Cut(from, " after ")
	old, known := codecs[name]
	if encoded, ok := bytes.CutPrefix(value, []byte(prefix)); ok && known {
		if material, err := old.decode(string(encoded)); err == nil && len(material) == g.length {
			return g.spell(material), nil
		}
	}
	return nil, fmt.Errorf("the value is not %d bytes in %s", g.length, from)
}

func (g *Generator) spell(material []byte) []byte {
	return []byte(g.prefix + codecs[g.codec].encode(material))
}
