package status

import (
	"fmt"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Arrivals remembers when each unanswered edit or reconcile request was first
// seen. It is answered from reads that began after that. The zero value is ready to use.
type Arrivals struct {
	seen sync.Map // client.ObjectKey to arrival
}

type arrival struct {
	what string
	at   time.Time
}

// Unanswered reports whether the status is behind an edit or a reconcile request.
func Unanswered(obj client.Object, observedGeneration int64, handled string) bool {
	request, requested := meta.ReconcileAnnotationValue(obj.GetAnnotations())
	return observedGeneration != obj.GetGeneration() || requested && request != handled
}

// Since returns when the unanswered edit or request was first seen, or zero if the status has caught up.
func (a *Arrivals) Since(obj client.Object, observedGeneration int64, handled string) time.Time {
	key := client.ObjectKeyFromObject(obj)
	if !Unanswered(obj, observedGeneration, handled) {
		a.Forget(key)
		return time.Time{}
	}
	next := arrival{fmt.Sprintln(obj.GetUID(), obj.GetGeneration(), obj.GetAnnotations()[meta.ReconcileRequestAnnotation]), time.Now()}
	if last, ok := a.seen.Load(key); ok && last.(arrival).what == next.what {
		return last.(arrival).at
	}
	a.seen.Store(key, next)
	return next.at
}

// Forget drops what is remembered of an object.
func (a *Arrivals) Forget(key client.ObjectKey) { a.seen.Delete(key) }
