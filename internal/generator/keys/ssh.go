package keys

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const sshPrefix = "SSH "

// SSH makes private keys in OpenSSH's format.
type SSH struct {
	kind
	comment string
}

// NewSSH returns an SSH, or says which setting is wrong.
func NewSSH(spec v1alpha1.SSHKey) (*SSH, error) {
	comment := strings.TrimSpace(spec.Comment)
	switch {
	case spec.Algorithm == v1alpha1.X25519:
		return nil, errors.New("algorithm X25519 cannot sign; use Ed25519")
	case strings.ContainsFunc(comment, unicode.IsControl):
		return nil, errors.New("comment must be one line of text")
	}
	k, err := newKind(cmp.Or(spec.Algorithm, v1alpha1.Ed25519), spec.Size)
	return &SSH{k, comment}, err
}

// Generate implements backend.Generator.
func (s *SSH) Generate(random io.Reader) ([]byte, error) {
	key, err := s.generate(random)
	if err != nil {
		return nil, err
	}
	return encoding{format: openSSH}.private(key)
}

// Recipe implements backend.Generator.
func (s *SSH) Recipe() string { return sshPrefix + s.String() }
