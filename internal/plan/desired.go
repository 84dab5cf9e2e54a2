package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// HelmKeep is the annotation by which a Helm upgrade leaves an object.
const HelmKeep = "helm.sh/resource-policy"

// PruneExemptions keep the Secret when it leaves a Kustomization, a ResourceSet or a chart.
var PruneExemptions = map[string]string{
	"kustomize.toolkit.fluxcd.io/prune": "disabled",
	"fluxcd.controlplane.io/prune":      "disabled",
	HelmKeep:                            "keep",
}

// requiredKeys lists, per type, groups of keys of which the API server demands at least one.
var requiredKeys = map[corev1.SecretType][][]string{
	corev1.SecretTypeTLS:              {{corev1.TLSCertKey}, {corev1.TLSPrivateKeyKey}},
	corev1.SecretTypeBasicAuth:        {{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey}},
	corev1.SecretTypeSSHAuth:          {{corev1.SSHAuthPrivateKey}},
	corev1.SecretTypeDockerConfigJson: {{corev1.DockerConfigJsonKey}},
	corev1.SecretTypeDockercfg:        {{corev1.DockerConfigKey}},
}

// secretType returns the declared type, else the one that the Secret has or
// last had. A type that depended on another manager's keys cannot come back without them.
func (p *planner) secretType() corev1.SecretType {
	if p.spec.Secret.Type != "" || p.live.exists {
		return cmp.Or(p.spec.Secret.Type, p.live.Type, corev1.SecretTypeOpaque)
	}
	declared := func(key string) bool {
		value, isValue := p.parts[key]
		_, isTemplate := p.spec.Secret.Template[key]
		return isValue && !value.Hidden || isTemplate
	}
	for _, group := range requiredKeys[p.record.Type] {
		if !slices.ContainsFunc(group, declared) {
			return corev1.SecretTypeOpaque
		}
	}
	return cmp.Or(p.record.Type, corev1.SecretTypeOpaque)
}

// desired returns Holdfast's part of the Secret, from the content and the sealed record.
func (p *planner) desired() *corev1.Secret {
	data, rendered := maps.Clone(p.content.values), p.content.derived
	annotations := maps.Clone(PruneExemptions)
	maps.Copy(annotations, p.spec.Secret.Annotations)
	stamp := p.record.Stamp(record.Written{
		Keys: sortedKeys(data), Templates: sortedKeys(rendered),
		Labels: sortedKeys(p.spec.Secret.Labels), Annotations: sortedKeys(p.spec.Secret.Annotations), Immutable: p.spec.Secret.Immutable,
	})
	// A key that stays as it is must go on showing which version it is from, or an old backup would pass for a change.
	for key := range p.disputed {
		if p.stamp != nil && p.stamp.Values[key].Version > 0 {
			stamp.Values[key] = p.stamp.Values[key]
		} else if p.parts[key].Existing != nil && !p.locked(key) {
			delete(stamp.Values, key)
		}
	}
	annotations[v1alpha1.StampAnnotation] = stamp.Encode()
	for name, entry := range p.record.Values {
		// Git still has this key, but Flux no longer manages it: leaving it out would delete it.
		if _, present := p.live.Data[name]; present && !entry.UnseatedAt.IsZero() && !entry.Lost() {
			data[name] = entry.Data
		}
	}
	maps.Copy(data, rendered)
	for key := range p.disputed {
		if data[key] = p.live.Data[key]; len(p.live.others(dataKey(key))) > 0 || data[key] == nil {
			delete(data, key)
		}
	}

	labels := overlay(map[string]string{v1alpha1.ManagedLabel: "true"}, p.spec.Secret.Labels)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: p.Target.Name, Namespace: p.Object.Namespace, Labels: labels, Annotations: annotations},
		Type:       p.record.Type,
		Data:       data,
	}
	if p.spec.Secret.Immutable {
		secret.Immutable = new(true)
	}
	return secret
}

// checkResult refuses a Secret that the API server would, before any value is
// rotated for it and with a message that is sure to quote nothing.
func (p *planner) checkResult(w *SecretWrite, dropped []string) *Problem {
	data, annotations := overlay(p.live.Data, w.Desired.Data), overlay(p.live.Annotations, w.Desired.Annotations)
	for _, key := range dropped {
		delete(data, key)
	}
	size := 0
	for _, value := range data {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		return invalidf("spec.values and spec.secret.template: the Secret would hold %d bytes, over its limit of 1 MiB; declare fewer or shorter keys", size)
	}
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		return invalidf("spec.secret.annotations: together with the stamp, %s; shorten them or declare fewer values", err)
	}
	for _, group := range requiredKeys[w.Desired.Type] {
		if !slices.ContainsFunc(group, func(key string) bool { _, ok := data[key]; return ok }) {
			return invalidf("spec.secret.type: a Secret of type %s needs a key out of %s; add it as a value or a template", w.Desired.Type, quoted(group))
		}
		if key := group[0]; (key == corev1.DockerConfigJsonKey || key == corev1.DockerConfigKey) && json.Unmarshal(data[key], new(map[string]any)) != nil {
			return invalidf("spec.secret.type: a Secret of type %s needs a JSON object in %q; build it with dict and toJson", w.Desired.Type, key)
		}
	}
	return nil
}

func overlay[V any](under, over map[string]V) map[string]V {
	merged := make(map[string]V, len(under)+len(over))
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}
