// Package uuid generates random UUIDs.
package uuid

import (
	"io"

	"github.com/google/uuid"
)

// Generator makes version 4 UUIDs in their usual lower-case encoding.
type Generator struct{}

// Generate implements backend.Generator.
func (Generator) Generate(random io.Reader) ([]byte, error) {
	id, err := uuid.NewRandomFromReader(random)
	if err != nil {
		return nil, err
	}
	return id.MarshalText()
}

// Recipe implements backend.Generator.
func (Generator) Recipe() string { return "uuid" }
