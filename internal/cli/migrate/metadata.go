package migrate

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/internal/core/ownership"
)

// bookkeeping matches the labels and annotations by which tools track objects. It leaves out
// reconcile.fluxcd.io/watch, which is the user's. kubectl's may hold a copy of the values.
var bookkeeping = regexp.MustCompile(`^([^/]*\.)?(toolkit\.fluxcd\.io|external-secrets\.io|holdfast\.dev|config\.kubernetes\.io|kubectl\.kubernetes\.io)/`)

// setMetadata declares what the Secret would otherwise lack once it is created again.
// It leaves out, with a note, the entries that are not plain text.
func (d *draft) setMetadata(secretType string, metadata fields, plain func(string) bool, otherwise string) {
	if secretType != string(corev1.SecretTypeOpaque) && !isCiphertext(secretType) {
		d.spec.Secret.Type = corev1.SecretType(secretType)
	}
	carry := func(part string) map[string]string {
		all, _ := metadata[part].(fields)
		kept := map[string]string{}
		for _, key := range sortedKeys(all) {
			text, isText := all[key].(string)
			switch {
			case bookkeeping.MatchString(key) || ownership.PruneExemptions[key] != "":
			case isText && plain(text):
				kept[key] = text
			default:
				d.notef("%s[%s] is left out, because it is %s; add it to spec.secret.%[1]s if the Secret needs it", part, key, otherwise)
			}
		}
		return kept
	}
	d.spec.Secret.Labels, d.spec.Secret.Annotations = carry("labels"), carry("annotations")
}
