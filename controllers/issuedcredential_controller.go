package controllers

import (
	"context"
	"errors"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=issuedcredentials,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=holdfast.dev,resources=issuedcredentials/status,verbs=patch

// IssuedCredentialReconciler keeps an IssuedCredential for every credential that
// a record knows, and revokes those whose time has come. A request names the credential's ID.
type IssuedCredentialReconciler struct {
	Client    client.Client
	APIReader client.Reader
	Events    *notify.Notifier
	Backends  *Backends
	Issuers   *Issuers
	// Wake asks for another pass. SetupWithManager sets it.
	Wake func(ctrl.Request)

	revocations revocations
	// rewrites slows down a fight with a second controller, to which the provider has said something else.
	rewrites limiters
}

// Reconcile tries the cache first. Every write and every revocation is decided on live data.
func (r *IssuedCredentialReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return cachedThenLive(ctx, r.Client, r.Backends.Secrets, r.APIReader, func(v view) (ctrl.Result, error) { return r.pass(ctx, v, req) })
}

func (r *IssuedCredentialReconciler) pass(ctx context.Context, v view, req ctrl.Request) (ctrl.Result, error) {
	facts, err := r.gather(ctx, v, req)
	if err != nil {
		return ctrl.Result{}, err
	}
	fate := plan.Tend(facts)
	if fate.Spec == nil {
		r.revocations.forget(req)
		return ctrl.Result{}, nil
	}
	credential := plan.CredentialOf(req.Name, *fate.Spec)
	r.revocations.hold(ctx, r.Backends, req, credential)
	revoke := fate.Revoke && r.revocations.due(req)
	if v.cached && (revoke || fate.Drop || len(fate.Records) > 0 || !upToDate(facts.Object, fate)) {
		return ctrl.Result{}, writer.ErrStale
	}

	if !fate.Drop && !upToDate(facts.Object, fate) && !r.rewrites.allow(req.NamespacedName, reviseEvery) {
		return ctrl.Result{RequeueAfter: reviseEvery}, nil
	}
	if err := r.write(ctx, req, facts, fate); err != nil || fate.Drop {
		return ctrl.Result{}, err
	}
	if revoke {
		r.revocations.start(req, credential, func(ctx context.Context, call func() error) error { return r.ifStillDue(ctx, req, call) }, func() { r.Wake(req) })
	}
	// At least every checkInterval, to keep hold of a client that has the backend's latest credential.
	return ctrl.Result{RequeueAfter: soonest(checkInterval, until(fate.WakeAt), r.revocations.retryIn(req))}, nil
}

// ifStillDue makes the call that revokes a credential, if that is still its fate. The call
// may have waited in a queue for minutes, while the grace period was lengthened or the value rolled back.
func (r *IssuedCredentialReconciler) ifStillDue(ctx context.Context, req ctrl.Request, call func() error) error {
	facts, err := r.gather(ctx, view{Reader: r.APIReader}, req)
	if err != nil || !plan.Tend(facts).Revoke {
		return errWithdrawn
	}
	marked := facts.Revoking(true)
	if r.store(ctx, req.Namespace, facts.Places, marked) != nil {
		return errWithdrawn
	}
	// After an answer, the credential is known to be alive. After none, it stays marked.
	if err = call(); err != nil && backend.KindOf(err) != backend.Unavailable && len(marked) > 0 {
		if facts, gatherErr := r.gather(ctx, view{Reader: r.APIReader}, req); gatherErr == nil {
			_ = r.store(ctx, req.Namespace, facts.Places, facts.Revoking(false)) // Left marked, it only cannot be rolled back to.
		}
	}
	return err
}

func (r *IssuedCredentialReconciler) store(ctx context.Context, namespace string, places []plan.Place, records map[string]*record.Record) error {
	for _, place := range places {
		if next := records[place.Name]; next != nil {
			if err := (writer.Writer{Records: r.Client}).StoreOrDelete(ctx, namespace, place.Record, next); err != nil {
				return err
			}
		}
	}
	return nil
}

func upToDate(obj *v1alpha1.IssuedCredential, fate plan.Fate) bool {
	return obj != nil && equality.Semantic.DeepEqual(obj, withState(withSpec(obj, fate), fate))
}

func withSpec(before *v1alpha1.IssuedCredential, fate plan.Fate) *v1alpha1.IssuedCredential {
	obj := before.DeepCopy()
	if obj.Spec = *fate.Spec; obj.DeletionTimestamp.IsZero() && !obj.Spec.GivenUp {
		controllerutil.AddFinalizer(obj, v1alpha1.Finalizer)
	}
	return obj
}

func withState(before *v1alpha1.IssuedCredential, fate plan.Fate) *v1alpha1.IssuedCredential {
	obj := before.DeepCopy()
	obj.Status.ObservedGeneration = obj.Generation
	switch fate.State {
	case v1alpha1.IssuingReason, v1alpha1.InUseReason, v1alpha1.ReleasedReason, v1alpha1.RetiredReason:
		conditions.MarkTrue(obj, meta.ReadyCondition, fate.State, "credential %s %s", obj.Name, fate.Message)
	default:
		conditions.MarkFalse(obj, meta.ReadyCondition, fate.State, "credential %s: %s", obj.Name, fate.Message)
	}
	return obj
}

// write drops the object before the records forget the credential. After a crash
// in between it is created and revoked again, which is harmless.
func (r *IssuedCredentialReconciler) write(ctx context.Context, req ctrl.Request, facts plan.CredentialFacts, fate plan.Fate) (err error) {
	if fate.GiveUp {
		if err := r.giveUp(ctx, facts); err != nil {
			return err
		}
	}
	if fate.Drop {
		err = r.drop(ctx, facts)
	} else {
		err = r.keep(ctx, req, facts.Object, fate)
	}
	if err == nil {
		err = r.store(ctx, req.Namespace, facts.Places, fate.Records)
	}
	return writer.ObjectError(err)
}

func (r *IssuedCredentialReconciler) keep(ctx context.Context, req ctrl.Request, before *v1alpha1.IssuedCredential, fate plan.Fate) (err error) {
	var obj *v1alpha1.IssuedCredential
	if before == nil {
		obj = withSpec(&v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}, fate)
		err = r.Client.Create(ctx, obj, writer.FieldOwner)
	} else if obj = withSpec(before, fate); !equality.Semantic.DeepEqual(obj, before) {
		err = r.Client.Update(ctx, obj, writer.FieldOwner)
	}
	next := withState(obj, fate)
	if err != nil || equality.Semantic.DeepEqual(next.Status, obj.Status) {
		return err
	}
	if err := r.Client.Status().Patch(ctx, next, writer.LockedMerge(obj), writer.FieldOwner); err != nil {
		return err
	}
	if ready := conditions.Get(next, meta.ReadyCondition); ready.Status == metav1.ConditionFalse && ready.Message != conditions.GetMessage(obj, meta.ReadyCondition) {
		r.Events.Send(ctx, notify.Event{Object: next, Type: corev1.EventTypeWarning, Reason: ready.Reason, Message: ready.Message})
	}
	return nil
}

func (r *IssuedCredentialReconciler) drop(ctx context.Context, facts plan.CredentialFacts) error {
	if facts.Object == nil {
		return nil
	}
	obj := facts.Object.DeepCopy()
	if controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer) {
		if err := r.Client.Update(ctx, obj, writer.FieldOwner); err != nil {
			return err
		}
	}
	if facts.Revoked {
		ctrl.LoggerFrom(ctx).Info("revoked the credential", "secret", obj.Spec.SecretName, "value", obj.Spec.Value)
	}
	if !obj.DeletionTimestamp.IsZero() {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Delete(ctx, obj, client.Preconditions{UID: &obj.UID}))
}

// giveUp leaves a copy in the controller's namespace, where it outlives its own.
func (r *IssuedCredentialReconciler) giveUp(ctx context.Context, facts plan.CredentialFacts) error {
	obj := facts.Object
	report := &v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: r.Backends.Namespace, Name: obj.Name}, Spec: obj.Spec}
	if report.Spec.GivenUp = true; obj.Namespace == report.Namespace {
		report.Name += ".given-up"
	}
	cause := errors.New("a copy of its namespace may still use it")
	if facts.Failure != nil {
		cause = facts.Failure
	}
	ctrl.LoggerFrom(ctx).Error(cause, "giving up on revoking the credential", "backend", obj.Spec.BackendRef.String(), "parameters", obj.Spec.Parameters)
	// A controller that is confined to the namespace that is going has only its log.
	err := r.Client.Create(ctx, report, writer.FieldOwner, client.DisableReadYourWritesConsistency)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}
