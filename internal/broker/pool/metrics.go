package pool

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdfast-dev/holdfast/backend"
)

// Calls measures every call to a backend, its login included.
var Calls = prometheus.NewHistogramVec(prometheus.HistogramOpts{
	Name:    "holdfast_backend_call_duration_seconds",
	Help:    "Calls to backends by service, kind of call and outcome. An absent entry and a lost race are answers, not failures.",
	Buckets: []float64{0.025, 0.1, 0.5, 2.5, 10},
}, []string{"service", "call", "outcome"})

func measure(service, call string, began time.Time, err *backend.Error) {
	outcome := "failed"
	switch {
	case !isFailure(err) || err.Kind == backend.Conflict:
		outcome = "answered"
	case err.Kind == backend.Denied || err.Kind == backend.Unauthenticated:
		outcome = "denied"
	case err.Kind == backend.Throttled:
		outcome = "throttled"
	}
	Calls.WithLabelValues(service, call, outcome).Observe(time.Since(began).Seconds())
}
