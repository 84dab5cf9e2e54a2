// Package randbytes generates random bytes in a choice of encodings.
package randbytes

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/codec"
)

const (
	defaultLength = 32
	maxLength     = 65536
)

// Generator makes random bytes. It is a backend.Formatter.
type Generator struct {
	length int
	codec  codec.Codec
	prefix string
}

// New returns a Generator, or says which setting is wrong.
func New(spec v1alpha1.Bytes) (*Generator, error) {
	g := &Generator{length: int(ptr.Deref(spec.Length, defaultLength)), prefix: spec.Prefix}
	if g.length < 1 || g.length > maxLength {
		return nil, fmt.Errorf("length must be between 1 and %d", maxLength)
	}
	var err error
	g.codec, err = codec.New(cmp.Or(spec.Encoding, v1alpha1.EncodingHex), spec.Padding)
	return g, err
}

// Generate implements backend.Generator.
func (g *Generator) Generate(random io.Reader) ([]byte, error) {
	material := make([]byte, g.length)
	if _, err := io.ReadFull(random, material); err != nil {
		return nil, err
	}
	return g.encode(material), nil
}

// Recipe implements backend.Generator.
func (g *Generator) Recipe() string {
	return fmt.Sprintf("%d bytes", g.length)
}

// MinSize implements derive.Sized.
func (g *Generator) MinSize() int { return len(g.prefix) + g.codec.EncodedLen(g.length) }

// Format implements backend.Formatter.
func (g *Generator) Format() string {
	if g.prefix == "" {
		return string(g.codec)
	}
	return string(g.codec) + " after " + g.prefix
}

// Reformat implements backend.Formatter.
func (g *Generator) Reformat(value []byte, from string) ([]byte, error) {
	name, prefix, _ := strings.Cut(from, " after ")
	if encoded, ok := bytes.CutPrefix(value, []byte(prefix)); ok {
		if material, ok := codec.Codec(name).Decode(encoded, g.length); ok {
			return g.encode(material), nil
		}
	}
	return nil, fmt.Errorf("the value is not %d bytes in %s", g.length, from)
}

func (g *Generator) encode(material []byte) []byte {
	return append([]byte(g.prefix), g.codec.Encode(material)...)
}
