package pwhash

import (
	"bytes"
	"errors"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/bcrypt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

const bcryptLength, maxBcryptInput = 60, 72

var bcryptCost = cost{"cost", 4, 15, 10}

// Bcrypt derives a bcrypt hash of its one input, alone or as a line of an htpasswd file.
type Bcrypt struct {
	prefix string
	cost   int
}

// NewBcrypt returns a Bcrypt, or says which setting is wrong.
func NewBcrypt(spec v1alpha1.Bcrypt) (Bcrypt, error) {
	chosen, err := bcryptCost.choose(spec.Cost)
	return Bcrypt{cost: chosen}, err
}

// NewHtpasswd returns a Bcrypt that starts with a user's name.
func NewHtpasswd(spec v1alpha1.Htpasswd) (Bcrypt, error) {
	name := strings.TrimSpace(spec.Username)
	if name == "" || name[0] == '#' || strings.ContainsFunc(name, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return Bcrypt{}, errors.New(`username must be one line that has no ":" and does not start with "#"`)
	}
	b, err := NewBcrypt(spec.Bcrypt)
	b.prefix = name + ":"
	return b, err
}

// Slow implements derive.Slow.
func (Bcrypt) Slow() bool { return true }

// Recipe implements derive.Deriver.
func (b Bcrypt) Recipe() string { return derive.Recipe("bcrypt", b.prefix, b.cost) }

// Derive implements derive.Deriver.
func (b Bcrypt) Derive(inputs []derive.Input, _ time.Time) ([]byte, error) {
	password := inputs[0].Data
	if len(password) > maxBcryptInput || bytes.IndexByte(password, 0) >= 0 {
		return nil, errors.New("its input is longer than 72 bytes or has a zero byte, and bcrypt would ignore the rest; use a shorter password, or argon2id")
	}
	hash, err := bcrypt.GenerateFromPassword(password, b.cost)
	return append([]byte(b.prefix), hash...), err
}

// Check implements derive.Deriver. A file with more lines does not match: making it again would drop them.
func (b Bcrypt) Check(value []byte, inputs []derive.Input) derive.Verdict {
	hash, named := bytes.CutPrefix(bytes.TrimSpace(value), []byte(b.prefix))
	used, err := bcrypt.Cost(hash)
	if !named || len(hash) != bcryptLength || err != nil || used > bcryptCost.most || bcrypt.CompareHashAndPassword(hash, inputs[0].Data) != nil {
		return derive.Verdict{}
	}
	return derive.Matching(derive.Respect{Name: "its cost", Differs: used != b.cost})
}
