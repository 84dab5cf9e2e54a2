// Package metrics exports gauges about the objects in the cache.
package metrics

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// No label names an object, so the number of series grows only with that of namespaces.
func gauge(name, help string, label ...string) *prometheus.Desc {
	return prometheus.NewDesc("holdfast_"+name, help, append([]string{"namespace"}, label...), nil)
}

var (
	objectsDesc     = gauge("generatedsecrets", "GeneratedSecrets by the reason of their Ready condition.", "reason")
	overlapsDesc    = gauge("overlapping_generatedsecrets", "GeneratedSecrets that more than one Flux object applies.")
	oldestDesc      = gauge("oldest_value_timestamp_seconds", "When the oldest value was generated or adopted.")
	rotationDesc    = gauge("next_rotation_timestamp_seconds", "When the next rotation or renewal is due.")
	expiryDesc      = gauge("next_expiry_timestamp_seconds", "When the next value expires, by whether Holdfast is to renew it.", "renews")
	credentialsDesc = gauge("issued_credentials", "Credentials that have not been revoked, by state.", "state")
	unbackedDesc    = gauge("backup_failed_generatedsecrets", "GeneratedSecrets whose backup copy cannot be written.")
	copiesDesc      = gauge("backup_copies", "Backup copies, by the namespace that they are from and by state.", "state")
	guardDesc       = gauge("guard_secrets", "Other controllers' Secrets that a prune could reach, by state.", "state")
)

// Tally holds a gauge's values by namespace and by its other label, if it has one.
type Tally map[[2]string]float64

// Count adds one under a namespace and a label. An empty label counts nothing.
func (t Tally) Count(namespace, label string) {
	if label != "" {
		t[[2]string{namespace, label}]++
	}
}

func (t Tally) earliest(namespace, label string, at metav1.Time) {
	if last, seen := t[[2]string{namespace, label}]; !at.IsZero() && (!seen || float64(at.Unix()) < last) {
		t[[2]string{namespace, label}] = float64(at.Unix())
	}
}

// Collector counts the cache at each scrape, so no series outlives its objects.
type Collector struct {
	Cache client.Reader
	// Shard selects the objects to count, and Elected is closed once this is its leader. So sums count each once.
	Shard   labels.Selector
	Elected <-chan struct{}
	// GuardStates returns the guard's latest count of Secrets, or nil.
	GuardStates func() *Tally
	// BackupNamespace is "" if no copies are kept.
	BackupNamespace string
}

// Describe implements prometheus.Collector.
func (Collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{objectsDesc, overlapsDesc, oldestDesc, rotationDesc, expiryDesc, credentialsDesc, unbackedDesc, copiesDesc, guardDesc} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector.
func (m Collector) Collect(metrics chan<- prometheus.Metric) {
	select {
	case <-m.Elected:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var objects v1alpha1.GeneratedSecretList
	var credentials v1alpha1.IssuedCredentialList
	for _, list := range []client.ObjectList{&objects, &credentials} {
		_ = m.Cache.List(ctx, list, client.MatchingLabelsSelector{Selector: m.Shard}, client.UnsafeDisableDeepCopy) // Fails only until it is filled.
	}
	tallies := tallyObjects(objects.Items)
	tallies[credentialsDesc] = Tally{}
	for i := range credentials.Items {
		tallies[credentialsDesc].Count(credentials.Items[i].Namespace, readyReason(&credentials.Items[i]))
	}
	if m.BackupNamespace != "" && m.Shard.Matches(labels.Set{}) {
		tallies[copiesDesc] = m.tallyCopies(ctx)
	}
	if states := m.GuardStates(); states != nil {
		tallies[guardDesc] = *states
	}
	for desc, values := range tallies {
		for key, value := range values {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, slices.DeleteFunc(key[:], func(label string) bool { return label == "" })...)
		}
	}
}

func tallyObjects(objects []v1alpha1.GeneratedSecret) map[*prometheus.Desc]Tally {
	t := map[*prometheus.Desc]Tally{objectsDesc: {}, overlapsDesc: {}, unbackedDesc: {}, oldestDesc: {}, rotationDesc: {}, expiryDesc: {}}
	for i := range objects {
		obj := &objects[i]
		t[objectsDesc].Count(obj.Namespace, readyReason(obj))
		if conditions.IsTrue(obj, v1alpha1.OverlapCondition) {
			t[overlapsDesc][[2]string{obj.Namespace}]++
		}
		if conditions.IsTrue(obj, v1alpha1.BackupFailedCondition) {
			t[unbackedDesc][[2]string{obj.Namespace}]++
		}
		for _, value := range obj.Status.Values {
			t[oldestDesc].earliest(obj.Namespace, "", value.CreatedAt)
			t[rotationDesc].earliest(obj.Namespace, "", value.NextRotation)
			// A root has no schedule of its own, but is renewed with a certificate that ends when it does.
			renews := !value.ExpiresAt.IsZero() && slices.ContainsFunc(obj.Status.Values, func(other v1alpha1.ValueStatus) bool {
				return other.ExpiresAt.Equal(&value.ExpiresAt) && !other.NextRotation.IsZero() && other.NextRotation.Before(&value.ExpiresAt)
			})
			t[expiryDesc].earliest(obj.Namespace, strconv.FormatBool(renews), value.ExpiresAt)
		}
	}
	return t
}

func (m Collector) tallyCopies(ctx context.Context) Tally {
	var held corev1.SecretList
	_ = m.Cache.List(ctx, &held, client.InNamespace(m.BackupNamespace), client.UnsafeDisableDeepCopy) // Fails only until it is filled.
	t, uids := Tally{}, map[string]types.UID{}
	for _, c := range backupcopy.Among(held.Items) {
		if _, known := uids[c.Namespace]; !known {
			namespace := caches.NamespaceMetadata()
			_ = m.Cache.Get(ctx, client.ObjectKey{Name: c.Namespace}, namespace) // One that is absent has no UID.
			uids[c.Namespace] = namespace.UID
		}
		t.Count(c.Namespace, string(backup.StateOf(c, uids[c.Namespace])))
	}
	return t
}

func readyReason(obj conditions.Getter) string {
	return cmp.Or(conditions.GetReason(obj, meta.ReadyCondition), meta.ProgressingReason)
}
