package migrate

import (
	"errors"
	"maps"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

var errEncryptedName = errors.New("its kind or name is encrypted; if it is a Secret, encrypt it again with --encrypted-regex '^(data|stringData)$'")

func isCiphertext(text string) bool { return strings.Contains(text, "ENC[") }

// legible keeps ciphertext out of notes.
func legible(text string) string {
	if isCiphertext(text) {
		return "(encrypted)"
	}
	return text
}

// fromSOPS declares each key of an encrypted Secret. Of a value, it looks only at whether it is empty.
func (d *draft) fromSOPS() error {
	object, all := d.object.Object, fields{}
	for _, part := range []string{"data", "stringData"} {
		keys, ok := object[part].(fields)
		if !ok && object[part] != nil {
			return errors.New(part + " is not a map of keys; correct the Secret")
		}
		maps.Copy(all, keys)
	}
	d.spec.Values, d.spec.Secret.Template = map[string]v1alpha1.Value{}, map[string]string{}
	for key, value := range all {
		if value == nil || value == "" {
			d.spec.Secret.Template[key] = "" // `existing` takes an empty key for a missing one.
		} else {
			d.spec.Values[key] = existing()
		}
	}
	if len(d.spec.Values) == 0 {
		return errors.New("it has no value to keep; leave it in place")
	}
	d.notef("its values are `existing`, so a new cluster cannot make them; before you remove the file, add spec.stores, or choose a generator for each value that may be random")

	secretType, _ := object["type"].(string)
	metadata, _ := object["metadata"].(fields)
	d.setMetadata(secretType, metadata, func(text string) bool { return !isCiphertext(text) }, "encrypted or not text")
	d.spec.Secret.Immutable = object["immutable"] == true
	return nil
}
