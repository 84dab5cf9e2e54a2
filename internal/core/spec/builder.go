package spec

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// builder collects a value's parts. The first is the one that its rotation replaces.
type builder struct {
	values map[string]v1alpha1.Value
	parts  []Part
}

func (b *builder) generate(generator backend.Generator, err error) error {
	b.parts[0].Generator = generator
	return err
}

func (b *builder) from(name string) *builder {
	if b.values[name].Certificate != nil {
		name += ".key"
	}
	b.parts[0].Inputs = []Input{{Key: name}}
	return b
}

func (b *builder) derive(deriver derive.Deriver, err error) error {
	b.parts[0].Deriver = deriver
	return err
}

func (b *builder) accompany(name string, deriver derive.Deriver, inputs ...Input) {
	first := b.parts[0]
	b.parts = append(b.parts, Part{
		Value: v1alpha1.Value{Hidden: first.Hidden, Rotation: v1alpha1.Rotation{GracePeriod: first.Rotation.GracePeriod}},
		Name:  name, Of: first.Of, Deriver: deriver, Inputs: inputs, Companion: true,
	})
}

func (b *builder) pair(private backend.Generator, public derive.Deriver, half v1alpha1.PublicHalf) error {
	name := b.parts[0].Name
	b.accompany(cmp.Or(half.PublicName, name+".pub"), public, Input{Key: name})
	return b.generate(private, nil)
}

func (b *builder) sshKey(spec v1alpha1.SSHKey) error {
	generator, err := keys.NewSSH(spec)
	if err != nil {
		return err
	}
	return b.pair(generator, generator.Public(), spec.PublicHalf)
}

func (b *builder) keyPair(spec v1alpha1.KeyPair) error {
	generator, err := keys.NewPair(spec)
	if err != nil {
		return err
	}
	return b.pair(generator, generator.Public(), spec.PublicHalf)
}

func (b *builder) certificate(spec v1alpha1.Certificate) error {
	signer, err := certificate.New(spec)
	if err != nil {
		return err
	}
	ca, roots, err := b.authority(spec)
	if err != nil {
		return err
	}
	name, key := b.parts[0].Name, spec.PrivateKey
	b.parts[0].Name = name + ".key"
	b.accompany(name+".crt", signer, append([]Input{{Key: name + ".key"}}, ca...)...)
	b.accompany(rootName(name, spec), certificate.Root{}, append([]Input{{Key: name + ".crt"}}, roots...)...)
	if err := b.generate(keys.NewPair(v1alpha1.KeyPair{Algorithm: key.Algorithm, Size: key.Size, Format: key.Format})); err != nil {
		return fmt.Errorf("privateKey: %w", err)
	}
	return nil
}

func rootName(name string, spec v1alpha1.Certificate) string {
	return cmp.Or(spec.RootName, name+".ca.crt")
}

// authority returns where a certificate's CA has its chain and key, and where its root may be.
func (b *builder) authority(spec v1alpha1.Certificate) (ca, roots []Input, err error) {
	switch parent, secret := b.values[spec.SignedBy].Certificate, spec.SignedBySecret; {
	case spec.SignedBy != "" && secret != nil:
		err = errors.New("has both signedBy and signedBySecret; keep one")
	case secret != nil:
		name, in := cmp.Or(secret.Value, "tls"), &secret.SecretSource
		ca = []Input{{Key: name + ".crt", Secret: in}, {Key: name + ".key", Secret: in}}
		roots = []Input{ca[0], {name + ".ca.crt", in, true}, {"ca.crt", in, true}}
	case spec.SignedBy == "":
	case parent == nil || !parent.IsCA:
		err = fmt.Errorf("signedBy: spec.values has no certificate %q with isCA; for a CA in another Secret, use signedBySecret", spec.SignedBy)
	default:
		ca = []Input{{Key: spec.SignedBy + ".crt"}, {Key: spec.SignedBy + ".key"}}
		roots = []Input{{Key: rootName(spec.SignedBy, *parent)}}
	}
	return ca, roots, err
}
