package controllers

import (
	"cmp"
	"context"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

var objectsDesc = prometheus.NewDesc("holdfast_generatedsecrets",
	"GeneratedSecrets by namespace and by the reason of their Ready condition.", []string{"namespace", "reason"}, nil)

// Metrics counts the cache at each scrape, so no series outlives its objects.
type Metrics struct{ Cache client.Reader }

// Describe implements prometheus.Collector.
func (Metrics) Describe(descs chan<- *prometheus.Desc) { descs <- objectsDesc }

// Collect implements prometheus.Collector.
func (m Metrics) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var list v1alpha1.GeneratedSecretList
	if m.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
		return // Not filled yet.
	}
	counts := map[[2]string]float64{}
	for i := range list.Items {
		counts[[2]string{list.Items[i].Namespace, cmp.Or(conditions.GetReason(&list.Items[i], meta.ReadyCondition), meta.ProgressingReason)}]++
	}
	for labels, count := range counts {
		metrics <- prometheus.MustNewConstMetric(objectsDesc, prometheus.GaugeValue, count, labels[:]...)
	}
}
