package sim

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// How the model reads what is stored.

// contents is the part of a record or a stamp that the model reads.
type contents struct {
	Secret, Holder, Lineage, Namespace string
	Sequence                           int64
	Keys, Templates                    []string
	Values                             map[string]struct {
		Data, Previous              []byte
		Version, Revision, Replaces int64
	}
	SetAside []struct {
		Key, From string
		Data      []byte
	}
	Digest string
}

// contentsOf reads a Secret that will not change, or nil. A stamp from another namespace says nothing.
func (m *model) contentsOf(secret *corev1.Secret) contents {
	c, known := m.decoded[secret]
	if secret != nil && !known {
		if text := secret.Annotations[v1alpha1.StampAnnotation] + string(secret.Data[recordKey]); text != "" {
			must(json.Unmarshal([]byte(text), &c))
		}
		if c.Namespace != "" && c.Namespace != secret.Namespace && !isCopy(secret.Name) {
			c = contents{}
		}
		m.decoded[secret] = c
	}
	return c
}

// material is the same for both spellings of 32 random bytes.
func material[T string | []byte](text T) string {
	if len(text) == 44 && text[43] == '=' {
		if data, err := base64.StdEncoding.DecodeString(string(text)); err == nil {
			return hex.EncodeToString(data)
		}
	}
	return string(text)
}

// textIn returns a value as a Secret shows it, through a template if it is hidden.
func textIn(secret *corev1.Secret, name string) string {
	switch {
	case secret == nil:
		return ""
	case name == pepper:
		return strings.TrimPrefix(string(secret.Data[pepperedKey]), "pepper=")
	}
	return string(secret.Data[name])
}

// ownData returns the keys that a Secret's stamp says are Holdfast's.
func (m *model) ownData(secret *corev1.Secret) map[string][]byte {
	stamp, own := m.contentsOf(secret), map[string][]byte{}
	for _, name := range slices.Concat(stamp.Keys, stamp.Templates) {
		own[name] = secret.Data[name]
	}
	return own
}

// bytesIn returns all that a Secret or a record holds, or nothing for nil.
func (m *model) bytesIn(secret *corev1.Secret) (all []string) {
	if secret == nil {
		return nil
	}
	if inBackups(secret.Name) && !isCopy(secret.Name) {
		return nil
	}
	if !isRecord(secret.Name) && !isCopy(secret.Name) {
		for _, data := range secret.Data {
			all = append(all, material(data))
		}
		return all
	}
	record := m.contentsOf(secret)
	for _, entry := range record.Values {
		all = append(all, material(entry.Data), material(entry.Previous))
	}
	for _, item := range record.SetAside {
		all = append(all, material(item.Data))
	}
	return slices.DeleteFunc(all, func(data string) bool { return data == "" })
}

// allBytes returns all that a cluster's Secrets and records hold.
func (m *model) allBytes(c *cluster) (all []string) {
	for _, obj := range c.objects {
		if secret, ok := obj.(*corev1.Secret); ok {
			all = append(all, m.bytesIn(secret)...)
		}
	}
	return all
}

// bytesInEntry returns the values in a store's entry.
func bytesInEntry(entry []byte) (all []string) {
	properties := properties(entry)
	for _, name := range followed {
		if text := properties[name]; text != "" {
			all = append(all, material(text))
		}
	}
	return all
}

func (m *model) storeHas(key, data string) bool {
	return slices.Contains(bytesInEntry(m.world.entries[key].Value), data)
}
