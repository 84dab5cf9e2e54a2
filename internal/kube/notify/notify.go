// Package notify logs events, records them in the cluster, and posts them to Flux's notification-controller.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1"
	"github.com/fluxcd/pkg/runtime/events"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backoff"
)

const (
	recordTimeout = 5 * time.Second
	recordTries   = 4
	backlog       = 4096
	// farewell is how long a shutdown waits for the backlog.
	farewell = 2 * time.Second
)

var recordRetry = backoff.Policy{First: 10 * time.Millisecond, Longest: 250 * time.Millisecond, Factor: 5}

// Dropped counts the events for which the backlog had no room.
var Dropped = prometheus.NewCounter(prometheus.CounterOpts{
	Name: "holdfast_notifications_dropped_total", Help: "Events that were not posted because notification-controller did not keep up.",
})

// Event is something to tell people. Nothing in it is secret.
type Event struct {
	Object client.Object
	// Type is Normal or Warning.
	Type, Reason, Message string
	// Source is what Flux is applying the object from, if it is.
	Source v1alpha1.Source
}

// Notifier records an event while its caller waits: client-go's recorder drops events
// that come faster than one writer can store them. Posts to Flux never block.
type Notifier struct {
	cluster   client.Client
	flux      events.Recorder
	namespace string
	posts     chan func()
}

// New returns a Notifier. With an address it posts too, once it is started.
// Events of cluster-scoped objects are posted as from the given namespace, for an Alert there.
func New(log logr.Logger, cluster client.Client, address, namespace string) (n *Notifier, err error) {
	n = &Notifier{cluster: cluster, namespace: namespace}
	if address != "" {
		n.posts = make(chan func(), backlog)
		n.flux, err = events.NewRecorder(log, address, v1alpha1.ControllerName, events.WithScheme(cluster.Scheme()))
	}
	return n, err
}

// Start posts events, in order, until ctx ends.
func (n *Notifier) Start(ctx context.Context) error {
	if n.flux == nil {
		return nil
	}
	go func() {
		for post := range n.posts {
			post()
		}
	}()
	<-ctx.Done()
	flushed, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	n.queue(cancel)
	<-flushed.Done()
	return nil
}

// Send tells of an event.
func (n *Notifier) Send(ctx context.Context, e Event) {
	subject := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: e.Object.GetNamespace(), Name: e.Object.GetName(), UID: e.Object.GetUID(), ResourceVersion: e.Object.GetResourceVersion(),
	}}
	kind, _ := n.cluster.GroupVersionKindFor(e.Object) // Without one, the API server refuses the event.
	subject.SetGroupVersionKind(kind)
	for key, value := range e.Object.GetAnnotations() {
		if strings.HasPrefix(key, eventv1.Group+"/") {
			metav1.SetMetaDataAnnotation(&subject.ObjectMeta, key, value)
		}
	}
	var annotations map[string]string
	if e.Source.Revision != "" {
		// notification-controller keeps only what is under the object's group, or its own.
		annotations = map[string]string{cmp.Or(kind.Group, eventv1.Group) + "/" + eventv1.MetaRevisionKey: e.Source.Revision}
		e.Message += fmt.Sprintf(" (from %s)", strings.TrimSpace(e.Source.URL+" "+e.Source.Revision))
	}

	log := logr.FromContextOrDiscard(ctx)
	log.Info(e.Message, "reason", e.Reason)
	if err := n.record(ctx, subject, annotations, e); err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		log.Error(err, "cannot record the event", "reason", e.Reason)
	}
	if e.Object = nil; n.flux != nil { // The backlog need not hold on to the object.
		subject.Namespace = cmp.Or(subject.Namespace, n.namespace)
		n.queue(func() {
			n.flux.AnnotatedEventf(subject, nil, annotations, e.Type, e.Reason, "Reconcile", "%s", e.Message)
		})
	}
}

func (n *Notifier) record(ctx context.Context, about *metav1.PartialObjectMetadata, annotations map[string]string, e Event) error {
	// What it tells of has happened, also if the pass is being cut short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	now := metav1.Now()
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: util.GenerateEventName(about.Name, now.UnixNano()), Annotations: annotations,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID, ResourceVersion: about.ResourceVersion,
		},
		Type: e.Type, Reason: e.Reason, Message: e.Message, Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Source: corev1.EventSource{Component: v1alpha1.ControllerName}, ReportingController: v1alpha1.ControllerName,
	}
	tries := 0
	return recordRetry.Delays(event.Name).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		tries++
		err := client.IgnoreAlreadyExists(n.cluster.Create(ctx, event.DeepCopy()))
		if err == nil || tries == recordTries || ctx.Err() != nil || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			return true, err
		}
		return false, nil
	})
}

func (n *Notifier) queue(post func()) {
	select {
	case n.posts <- post:
	default:
		Dropped.Inc()
	}
}
