package issuedcredential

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
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// write drops the object before the records forget the credential. After a crash
// in between it is created and revoked again, which is harmless.
func (r *Reconciler) write(ctx context.Context, req ctrl.Request, facts credential.Facts, fate credential.Fate) (err error) {
	if fate.Action == credential.GiveUp {
		if err := r.giveUp(ctx, facts); err != nil {
			return err
		}
	}
	if fate.Action.Drops() {
		err = r.drop(ctx, facts)
	} else {
		err = r.keep(ctx, req, facts.Object, fate)
	}
	if err == nil {
		err = r.store(ctx, req.Namespace, facts.Places, fate.Records)
	}
	return writer.ObjectError(err)
}

func (r *Reconciler) keep(ctx context.Context, req ctrl.Request, before *v1alpha1.IssuedCredential, fate credential.Fate) (err error) {
	var obj *v1alpha1.IssuedCredential
	if before == nil {
		obj = withSpec(&v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}, fate)
		err = r.Client.Create(ctx, obj, writer.FieldOwner)
	} else if obj = withSpec(before, fate); !equality.Semantic.DeepEqual(obj, before) {
		err = r.Client.Update(ctx, obj, writer.FieldOwner)
	}
	// Only once it is back. In a namespace that is being deleted, a record may outlast it, and the create then fails.
	if err == nil && obj.Status.ObservedGeneration < 1 && obj.DeletionTimestamp.IsZero() && !obj.Spec.GivenUp {
		err = r.withdrawReport(ctx, obj)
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

func (r *Reconciler) drop(ctx context.Context, facts credential.Facts) error {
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
func (r *Reconciler) giveUp(ctx context.Context, facts credential.Facts) error {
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

// withdrawReport deletes what giveUp left, once a credential is back in a namespace of its name. Its advice is to revoke that.
func (r *Reconciler) withdrawReport(ctx context.Context, back *v1alpha1.IssuedCredential) error {
	var report v1alpha1.IssuedCredential
	if err := r.Caches.Objects.Get(ctx, client.ObjectKey{Namespace: r.Backends.Namespace, Name: back.Name}, &report); err != nil {
		return client.IgnoreNotFound(err)
	}
	if was, is := report.Spec, back.Spec; !was.GivenUp || was.Home != is.Home || was.Lineage != is.Lineage || was.Location != is.Location {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Delete(ctx, &report, client.Preconditions{UID: &report.UID}))
}

func (r *Reconciler) store(ctx context.Context, namespace string, places []history.Place, records map[string]*record.Record) error {
	for _, place := range places {
		if next := records[place.Name]; next != nil {
			if err := (writer.Writer{Records: r.Client}).Store(ctx, namespace, place.Record, next); err != nil {
				return err
			}
		}
	}
	return nil
}

func upToDate(obj *v1alpha1.IssuedCredential, fate credential.Fate) bool {
	return obj != nil && equality.Semantic.DeepEqual(obj, withState(withSpec(obj, fate), fate))
}

func withSpec(before *v1alpha1.IssuedCredential, fate credential.Fate) *v1alpha1.IssuedCredential {
	obj := before.DeepCopy()
	if obj.Spec = *fate.Spec; obj.DeletionTimestamp.IsZero() && !obj.Spec.GivenUp {
		controllerutil.AddFinalizer(obj, v1alpha1.Finalizer)
	}
	return obj
}

func withState(before *v1alpha1.IssuedCredential, fate credential.Fate) *v1alpha1.IssuedCredential {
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
