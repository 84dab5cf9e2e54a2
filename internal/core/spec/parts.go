package spec

import (
	"errors"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/generator/agekey"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/jwt"
	"github.com/holdfast-dev/holdfast/internal/generator/password"
	"github.com/holdfast-dev/holdfast/internal/generator/pwhash"
	"github.com/holdfast-dev/holdfast/internal/generator/randbytes"
	"github.com/holdfast-dev/holdfast/internal/generator/uuid"
)

// Part is one key that a declared value gives. Each is kept like a value of its own.
// At most one of Generator, Deriver and Request is set.
type Part struct {
	v1alpha1.Value
	// Name is its key, and Of the name of the declared value.
	Name, Of string

	Generator backend.Generator
	Request   *Request
	Deriver   derive.Deriver
	Inputs    []Input
	// Companion marks a public key or a certificate. It has no rotation of its own.
	Companion bool
}

// Input is a key that a Deriver reads.
type Input struct {
	Key string
	// Secret is where, if it is not a Part of the same object.
	Secret *v1alpha1.SecretSource
	// Optional is true if the Deriver can do without it.
	Optional bool
}

// Parts returns the keys that one of an object's values gives. An error means that it is declared wrongly.
func (c Catalogue) Parts(values map[string]v1alpha1.Value, name string) ([]Part, error) {
	v := values[name]
	b := &builder{values: values, parts: []Part{{Value: v, Name: name, Of: name}}}
	type source struct {
		field string
		set   bool
		build func() error
	}
	var chosen []source
	for _, s := range []source{
		{"password", v.Password != nil, func() error { return b.generate(password.New(*v.Password)) }},
		{"bytes", v.Bytes != nil, func() error { return b.generate(randbytes.New(*v.Bytes)) }},
		{"uuid", v.UUID != nil, func() error { return b.generate(uuid.Generator{}, nil) }},
		{"sshKey", v.SSHKey != nil, func() error { return b.sshKey(*v.SSHKey) }},
		{"keyPair", v.KeyPair != nil, func() error { return b.keyPair(*v.KeyPair) }},
		{"ageKey", v.AgeKey != nil, func() error { return b.pair(agekey.Generator{}, agekey.Recipient{}, v.AgeKey.PublicHalf) }},
		{"certificate", v.Certificate != nil, func() error { return b.certificate(*v.Certificate) }},
		{"bcrypt", v.Bcrypt != nil, func() error { return b.from(v.Bcrypt.From).derive(pwhash.NewBcrypt(*v.Bcrypt)) }},
		{"htpasswd", v.Htpasswd != nil, func() error { return b.from(v.Htpasswd.From).derive(pwhash.NewHtpasswd(*v.Htpasswd)) }},
		{"argon2id", v.Argon2id != nil, func() error { return b.from(v.Argon2id.From).derive(pwhash.NewArgon2id(*v.Argon2id)) }},
		{"pbkdf2", v.PBKDF2 != nil, func() error { return b.from(v.PBKDF2.From).derive(pwhash.NewPBKDF2(*v.PBKDF2)) }},
		{"scram", v.SCRAM != nil, func() error { return b.from(v.SCRAM.From).derive(pwhash.NewSCRAM(*v.SCRAM)) }},
		{"jwt", v.JWT != nil, func() error { return b.from(v.JWT.SignedBy).derive(jwt.New(*v.JWT)) }},
		{"existing", v.Existing != nil, nil},
		{"fromSecret", v.FromSecret != nil, nil},
		{"fromStore", v.FromStore != nil, nil},
	} {
		if s.set {
			chosen = append(chosen, s)
		}
	}
	requests := c(v)
	for _, request := range requests {
		chosen = append(chosen, source{field: request.Source})
	}
	var err error
	switch {
	case len(chosen) == 0:
		err = errors.New("needs a source; one with no settings is written with braces, as in `password: {}`")
	case len(chosen) > 1:
		err = fmt.Errorf("has both %s and %s; keep one source", chosen[0].field, chosen[1].field)
	case len(requests) == 1:
		b.parts[0].Request, err = requests[0].checked()
	case chosen[0].build != nil:
		if err = chosen[0].build(); err != nil {
			err = fmt.Errorf("%s: %w", chosen[0].field, err)
		}
	}
	return b.parts, err
}
