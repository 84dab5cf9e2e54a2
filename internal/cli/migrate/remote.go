package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// pathSyntax is the characters that External Secrets may read as a path into JSON, rather than as part of a name.
const pathSyntax = `.*?#@|\[{!`

type remoteRef struct {
	Key              string `json:"key"`
	Property         string `json:"property"`
	Version          string `json:"version"`
	DecodingStrategy string `json:"decodingStrategy"`
	MetadataPolicy   string `json:"metadataPolicy"`
	// ConversionStrategy respells only names that are no valid keys.
	ConversionStrategy string `json:"conversionStrategy"`
}

// read returns the source that gives the same bytes as a remoteRef.
func (all stores) read(ref storeRef, namespace string, remote fields) *source {
	s, err := all.find(ref, namespace)
	if err != nil {
		return &source{unmatched: err}
	}
	from, err := s.fromStore(namespace, remote)
	if err != nil {
		return &source{unmatched: err}
	}
	value := v1alpha1.Value{FromStore: from}
	return &source{value: value, unmatched: checkValue(value)}
}

func (s *store) fromStore(namespace string, remote fields) (*v1alpha1.FromStore, error) {
	ref, err := decode[remoteRef]("remoteRef", remote)
	switch {
	case err != nil:
		return nil, err
	case cmp.Or(ref.MetadataPolicy, "None") != "None":
		return nil, errors.New("Holdfast does not read an entry's metadata")
	case strings.ContainsAny(ref.Property, pathSyntax):
		return nil, fmt.Errorf("property %q may be a path; if it is a plain name, write the fromStore by hand", ref.Property)
	case ref.Property == "" && s.definition.Fields:
		return nil, errors.New("Holdfast may spell a whole entry differently")
	}
	from := &v1alpha1.FromStore{BackendRef: s.backendRef(), Property: ref.Property}
	switch ref.DecodingStrategy {
	case "", "None":
	case "Base64", "Base64URL":
		from.Decode = v1alpha1.EncodingBase64
	default:
		return nil, fmt.Errorf("decodingStrategy %s has no equivalent", ref.DecodingStrategy)
	}
	// In AWS, "uuid/" tells a version's ID from a label. Holdfast goes by the form.
	if version := strings.TrimPrefix(ref.Version, "uuid/"); version != "" && version != "latest" && s.spec.Kubernetes == nil {
		from.Version = new(intstr.FromString(version))
	}
	from.Key, err = s.key(namespace, ref.Key, false)
	return from, err
}

// key returns Holdfast's name for an entry, if the namespace can use it.
func (s *store) key(namespace, key string, write bool) (string, error) {
	switch {
	case s.spec.Vault != nil:
		// A key may repeat the mount, and "data" after that.
		if rest, ok := strings.CutPrefix(key, cmp.Or(s.spec.Vault.Mount, "secret")+"/"); ok {
			key = strings.TrimPrefix(rest, "data/")
		}
	case s.spec.AzureKeyVault != nil:
		// The prefixes "cert/" and "key/" name other kinds of object, and CheckKey refuses them.
		key = strings.TrimPrefix(key, "secret/")
	}
	if err := s.definition.CheckKey(key); err != nil {
		return "", fmt.Errorf("Holdfast cannot use the entry %q (%w)", key, err)
	}
	return key, s.allow(namespace, key, write)
}
