package spec

import (
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// MinSize returns a length that a part is not shorter than when it and its inputs are made as declared.
// It is zero where the settings say nothing, as for a value that is read. The parts must have no cycle.
func MinSize(parts map[string]Part, name string) int {
	part := parts[name]
	if sized, ok := part.Generator.(derive.Sized); ok {
		return sized.MinSize()
	}
	switch deriver := part.Deriver.(type) {
	case derive.Sized:
		return deriver.MinSize()
	case *certificate.Signer:
		return minChainSize(parts, part, deriver)
	case certificate.Root:
		// The last input is the certificate itself if it is self-signed, and else its CA's root.
		if last := part.Inputs[len(part.Inputs)-1]; last.Secret == nil {
			return MinSize(parts, last.Key)
		}
	}
	return 0
}

// minChainSize relies on a Signer's inputs: its key and, unless it is self-signed, its CA's chain and key.
func minChainSize(parts map[string]Part, part Part, signer *certificate.Signer) int {
	inCertificate := func(in Input) (publicKey, signature int) {
		if pair, ok := parts[in.Key].Generator.(*keys.Pair); ok && in.Secret == nil {
			return pair.InCertificate()
		}
		return 0, 0
	}
	publicKey, _ := inCertificate(part.Inputs[0])
	_, signature := inCertificate(part.Inputs[len(part.Inputs)-1])
	size := signer.MinSize(publicKey, signature)
	if len(part.Inputs) > 1 {
		if ca := part.Inputs[1]; ca.Secret == nil && len(parts[ca.Key].Inputs) > 1 {
			size += MinSize(parts, ca.Key) // An intermediate follows the certificate.
		}
	}
	return size
}
