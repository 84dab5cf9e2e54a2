package publish

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// requiredKeys lists, per type, groups of keys of which the API server demands at least one.
var requiredKeys = map[corev1.SecretType][][]string{
	corev1.SecretTypeTLS:              {{corev1.TLSCertKey}, {corev1.TLSPrivateKeyKey}},
	corev1.SecretTypeBasicAuth:        {{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey}},
	corev1.SecretTypeSSHAuth:          {{corev1.SSHAuthPrivateKey}},
	corev1.SecretTypeDockerConfigJson: {{corev1.DockerConfigJsonKey}},
	corev1.SecretTypeDockercfg:        {{corev1.DockerConfigKey}},
}

// desiredSecret returns Holdfast's part of the Secret, from the content and the sealed record.
func desiredSecret(d draft.Draft, content Content) *corev1.Secret {
	data := maps.Clone(content.values)
	for name, entry := range d.Record().Values {
		// Git still has this key, but Flux no longer manages it: leaving it out would delete it.
		if _, present := d.Live.Data[name]; present && !entry.UnseatedAt.IsZero() && !entry.Lost() {
			data[name] = entry.Data
		}
	}
	maps.Copy(data, content.rendered)
	for _, key := range d.All(draft.Disputed) {
		data[key] = d.Live.Data[key]
		if len(d.Live.Writers(key)) > 0 || data[key] == nil {
			delete(data, key)
		}
	}

	shape := d.Spec.Secret
	secret := &corev1.Secret{Type: d.Record().Type, Data: data, ObjectMeta: metav1.ObjectMeta{
		Name: d.Target.Name, Namespace: d.Object.Namespace,
		Labels:      dict.Overlay(map[string]string{v1alpha1.ManagedLabel: "true"}, shape.Labels),
		Annotations: dict.Overlay(ownership.PruneExemptions, shape.Annotations),
	}}
	secret.Annotations[v1alpha1.StampAnnotation] = desiredStamp(d, content).Encode()
	if shape.Immutable {
		secret.Immutable = new(true)
	}
	return secret
}

func desiredStamp(d draft.Draft, content Content) *record.Stamp {
	shape := d.Spec.Secret
	stamp := d.Record().Stamp(record.Written{
		Keys: dict.Keys(content.values), Templates: dict.Keys(content.rendered),
		Labels: dict.Keys(shape.Labels), Annotations: dict.Keys(shape.Annotations), Immutable: shape.Immutable,
	})
	// A key that stays as it is must go on showing which version it is from, or an old backup would pass for a change.
	for _, key := range d.All(draft.Disputed) {
		if d.Stamp != nil && d.Stamp.Values[key].Version > 0 {
			stamp.Values[key] = d.Stamp.Values[key]
		} else if d.Spec.IsExisting(key) && !d.Spec.IsLocked(key) {
			delete(stamp.Values, key)
		}
	}
	return stamp
}

// checkResult refuses a Secret that the API server would, before any value is
// rotated for it and with a message that is sure to quote nothing.
func checkResult(live, desired *corev1.Secret, dropped []string) *unready.Problem {
	data := dict.Overlay(live.Data, desired.Data)
	for _, key := range dropped {
		delete(data, key)
	}
	size := 0
	for _, value := range data {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		return unready.Invalid("spec.values and spec.secret.template: the Secret would hold %d bytes, over its limit of 1 MiB; declare fewer or shorter keys", size)
	}
	if err := apivalidation.ValidateAnnotationsSize(dict.Overlay(live.Annotations, desired.Annotations)); err != nil {
		return unready.Invalid("spec.secret.annotations: together with the stamp, %s; shorten them or declare fewer values", err)
	}
	for _, group := range requiredKeys[desired.Type] {
		if !slices.ContainsFunc(group, func(key string) bool { _, ok := data[key]; return ok }) {
			return unready.Invalid("spec.secret.type: a Secret of type %s needs a key out of %s; add it as a value or a template", desired.Type, prose.Quote(group...))
		}
		if key := group[0]; (key == corev1.DockerConfigJsonKey || key == corev1.DockerConfigKey) && json.Unmarshal(data[key], new(map[string]any)) != nil {
			return unready.Invalid("spec.secret.type: a Secret of type %s needs a JSON object in %q; build it with dict and toJson", desired.Type, key)
		}
	}
	return nil
}
