package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// DataDigest returns the Digest of a Secret's data. It goes only into the record, beside the values themselves.
func DataDigest(data map[string][]byte) string {
	text, _ := json.Marshal(data) // Sorted, and bytes cannot fail.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// KeysDigest is DataDigest for some of the keys. One that is missing counts as empty.
func KeysDigest(data map[string][]byte, keys []string) string {
	values := make(map[string][]byte, len(keys))
	for _, key := range keys {
		values[key] = append([]byte{}, data[key]...)
	}
	return DataDigest(values)
}

// AllKeys returns the keys of values and of templates together.
func (w Written) AllKeys() []string { return slices.Concat(w.Keys, w.Templates) }

// ShortDigest stands in a record for text that is no secret, such as where a store is. It is "" for "".
func ShortDigest(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}
