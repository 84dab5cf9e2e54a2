package caches

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/guard"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// The cached objects share these two maps, which saves a fifth of the memory.
var (
	recordLabels = writer.RecordLabels()
	// plainStamp stands in for the stamp of a Secret that has its object's name and no issued value.
	plainStamp = map[string]string{v1alpha1.StampAnnotation: "plain"}
)

func slimRecord(in any) (any, error) {
	if rec, ok := in.(*corev1.Secret); ok && maps.Equal(rec.Labels, recordLabels) {
		rec.Labels = recordLabels
	}
	return cache.TransformStripManagedFields()(in)
}

// SummariseSecret returns what is cached of a Secret that is not a record.
func SummariseSecret(secret metav1.ObjectMeta) metav1.ObjectMeta {
	summary := guard.Summarise(secret)
	stamped := &corev1.Secret{ObjectMeta: summary}
	if maps.Equal(summary.Annotations, plainStamp) || headerOf(stamped).Holder == secret.Name && len(credentialIDs(stamped)) == 0 {
		summary.Annotations = plainStamp
	}
	return summary
}
