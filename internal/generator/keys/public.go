package keys

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Public derives the public half of its one input.
type Public struct {
	kind     kind
	encoding encoding
	comment  string
}

// Public returns the Deriver of the public half.
func (p *Pair) Public() Public { return Public{kind: p.kind, encoding: p.encoding} }

// Public returns the Deriver of the public half.
func (s *SSH) Public() Public { return Public{s.kind, encoding{format: openSSH}, s.comment} }

// Recipe implements derive.Deriver.
func (p Public) Recipe() string { return derive.Recipe("public key", p.encoding.String(), p.comment) }

// follow returns p with the settings that the private key is under. Edits may be waiting for its next rotation.
func (p Public) follow(in derive.Input) Public {
	k, isKey := kindOf(in.Recipe)
	s, encoded := encodingOf(in.Encoding)
	switch {
	case isKey && strings.HasPrefix(in.Recipe, sshPrefix):
		p.kind, p.encoding = k, encoding{format: openSSH}
	case isKey && encoded:
		p.kind, p.encoding = k, s
	case in.Recipe != "":
		p.kind = kind{} // What another source made is no raw key, whatever its length.
	}
	return p
}

// Derive implements derive.Deriver.
func (p Public) Derive(inputs []derive.Input, _ time.Time) ([]byte, error) {
	p = p.follow(inputs[0])
	key, err := parse(inputs[0].Data, p.kind.ifRaw(p.encoding))
	if err != nil {
		return nil, fmt.Errorf("the private half %w", err)
	}
	label := ID(inputs[0].Data)
	if p.encoding.format == openSSH {
		label = p.comment
	}
	return p.encoding.public(key.Public(), label)
}

// Check implements derive.Deriver.
func (p Public) Check(value []byte, inputs []derive.Input) derive.Verdict {
	p = p.follow(inputs[0])
	key, err := parse(inputs[0].Data, p.kind.ifRaw(p.encoding))
	if err != nil || !holdsPublic(value, key.Public()) {
		return derive.Verdict{}
	}
	want, err := p.Derive(inputs, time.Time{})
	return derive.Matching(derive.Respect{Name: "its format or comment", Differs: err == nil && !bytes.Equal(bytes.TrimSpace(value), bytes.TrimSpace(want))})
}
