package migrate

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// source is where one of an ExternalSecret's inputs comes from.
type source struct {
	value v1alpha1.Value
	// unmatched is why Holdfast has no equivalent, if it has none.
	unmatched error
	// twin is the other half of a key pair. The public half has no value of its own.
	twin *source
}

func existing() v1alpha1.Value { return v1alpha1.Value{Existing: &v1alpha1.Existing{}} }

// generatorKinds has, for each kind that Holdfast matches, its field in a ClusterGenerator and its converter.
var generatorKinds = map[string]struct {
	field   string
	convert func(spec any) (map[string]*source, error)
}{
	"Password": {"passwordSpec", passwordSources},
	"UUID":     {"uuidSpec", uuidSources},
	"SSHKey":   {"sshKeySpec", sshKeySources},
}

// sourcesOf returns what a generator gives, by key. An error means that not even the keys are known.
func sourcesOf(generator *input) (map[string]*source, error) {
	kind, spec := generator.kind, generator.object.Object["spec"]
	if kind == "ClusterGenerator" {
		wrapper, err := decode[struct {
			Kind      string `json:"kind"`
			Generator fields `json:"generator"`
		}]("spec", spec)
		if err != nil {
			return nil, err
		}
		kind, spec = wrapper.Kind, wrapper.Generator[generatorKinds[wrapper.Kind].field]
	}
	known, ok := generatorKinds[kind]
	if !ok {
		// Most of the others issue credentials that expire, which `existing` would let happen.
		return nil, fmt.Errorf("Holdfast has no source like %s", kind)
	}
	return known.convert(spec)
}

type passwordSpec struct {
	Length           int32    `json:"length"`
	Digits           *int32   `json:"digits"`
	Symbols          *int32   `json:"symbols"`
	SymbolCharacters string   `json:"symbolCharacters"`
	NoUpper          bool     `json:"noUpper"`
	AllowRepeat      bool     `json:"allowRepeat"`
	Prefix           string   `json:"prefix"`
	Suffix           string   `json:"suffix"`
	Encoding         string   `json:"encoding"`
	SecretKeys       []string `json:"secretKeys"`
}

// passwordSources spells out the defaults of External Secrets, which are not Holdfast's:
// 24 characters, a quarter of them digits and a quarter symbols, and no repeats.
func passwordSources(from any) (map[string]*source, error) {
	const theirLength, theirSymbols, ourLength = 24, "~!@#$%^&*()_+`-={}|[]\\:\"<>?,./", 32
	spec, err := decode[passwordSpec]("spec", from)
	if err != nil {
		return nil, err
	}
	length := cmp.Or(spec.Length, theirLength)
	rules := v1alpha1.Password{Digits: new(ptr.Deref(spec.Digits, length/4)), NoUpper: spec.NoUpper, Prefix: spec.Prefix}
	if length != ourLength {
		rules.Length = &length
	}
	if symbols := ptr.Deref(spec.Symbols, length/4); symbols != 0 {
		rules.Symbols, rules.SymbolCharacters = &symbols, cmp.Or(spec.SymbolCharacters, theirSymbols)
	}
	if !spec.AllowRepeat {
		rules.AllowRepeat = new(false)
	}
	value := v1alpha1.Value{Password: &rules}
	unmatched := checkValue(value)
	if spec.Suffix != "" || cmp.Or(spec.Encoding, "raw") != "raw" {
		unmatched = errors.New("Holdfast's passwords have no encoding or suffix")
	}
	if len(spec.SecretKeys) == 0 {
		spec.SecretKeys = []string{"password"}
	}
	sources := map[string]*source{}
	for _, key := range spec.SecretKeys {
		sources[key] = &source{value: value, unmatched: unmatched}
	}
	return sources, nil
}

func uuidSources(from any) (map[string]*source, error) {
	_, err := decode[struct{}]("spec", from)
	return map[string]*source{"uuid": {value: v1alpha1.Value{UUID: &v1alpha1.UUID{}}}}, err
}

func sshKeySources(from any) (map[string]*source, error) {
	spec, err := decode[struct {
		KeyType string `json:"keyType"`
		KeySize int32  `json:"keySize"`
		Comment string `json:"comment"`
	}]("spec", from)
	key := &v1alpha1.SSHKey{Comment: spec.Comment}
	switch spec.KeyType {
	case "", "rsa":
		key.Algorithm, key.Size = v1alpha1.RSA, cmp.Or(spec.KeySize, 2048)
	case "ecdsa":
		key.Algorithm, key.Size = v1alpha1.ECDSA, spec.KeySize
	case "ed25519":
	default:
		return nil, fmt.Errorf("keyType %q is not understood", spec.KeyType)
	}
	private := &source{value: v1alpha1.Value{SSHKey: key}}
	private.unmatched = checkValue(private.value)
	private.twin = &source{unmatched: private.unmatched, twin: private}
	return map[string]*source{"privateKey": private, "publicKey": private.twin}, err
}
