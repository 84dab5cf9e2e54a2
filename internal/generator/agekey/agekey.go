// Package agekey generates identities for age and SOPS.
package agekey

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Generator makes X25519 identities, each as a file of one line.
type Generator struct{}

// Generate implements backend.Generator.
func (Generator) Generate(io.Reader) ([]byte, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return []byte(identity.String() + "\n"), nil
}

// Recipe implements backend.Generator.
func (Generator) Recipe() string { return "age key" }

// Recipient derives the recipients of its one input, an identity file, one to a line.
type Recipient struct{}

// Recipe implements derive.Deriver.
func (Recipient) Recipe() string { return derive.Recipe("age recipient") }

// Derive implements derive.Deriver.
func (Recipient) Derive(inputs []derive.Input, _ time.Time) ([]byte, error) {
	identities, err := age.ParseIdentities(bytes.NewReader(inputs[0].Data))
	if err != nil {
		return nil, errors.New("the private half is not an unencrypted age identity file") // err can quote it.
	}
	var lines []string
	for _, identity := range identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			lines = append(lines, identity.Recipient().String())
		case *age.HybridIdentity:
			lines = append(lines, identity.Recipient().String())
		default:
			return nil, fmt.Errorf("the private half holds an identity of type %T, which has no known recipient", identity)
		}
	}
	return []byte(strings.Join(lines, "\n")), nil
}

// Check implements derive.Deriver.
func (r Recipient) Check(value []byte, inputs []derive.Input) derive.Verdict {
	want, err := r.Derive(inputs, time.Time{})
	return derive.Verdict{Matches: err == nil && slices.Equal(strings.Fields(string(value)), strings.Fields(string(want)))}
}
