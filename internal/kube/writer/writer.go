// Package writer makes all writes to records and Secrets, and keeps their errors from quoting a value.
package writer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// Every write in this file is conditional on what the pass read, and the record
// goes before the Secret. That is all that stands between two controllers and two values.
// ssa.ResourceManager cannot be used here: it applies whatever is there now.

// FieldOwner is the controller's field manager.
const FieldOwner = client.FieldOwner(v1alpha1.ControllerName)

// createOnly is a resourceVersion that no existing Secret has. An apply that
// carries it creates the Secret or fails, and unlike a plain create leaves the
// ownership that lets a later apply remove keys.
const createOnly = "1"

// RecordLabels returns the labels that a record is created with.
func RecordLabels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": "holdfast"}
}

// Writer writes records and Secrets.
type Writer struct {
	// Records makes reads from its cache wait for its writes. Other Secrets never reach that cache.
	Records, Others client.Client
	// Cache is told of what Publish writes.
	Cache *secrets.Cache
}

// StoreOrDelete stores a record, over stored or as new, unless it has nothing left to remember.
func (r Writer) StoreOrDelete(ctx context.Context, namespace string, stored *corev1.Secret, rec *record.Record) error {
	switch {
	case !rec.IsEmpty():
		return r.Store(ctx, namespace, stored, rec)
	case stored != nil:
		return deleteSecret(ctx, r.Records, stored)
	}
	return nil
}

// Store stores a record, over stored or as new.
func (r Writer) Store(ctx context.Context, namespace string, stored *corev1.Secret, rec *record.Record) error {
	name, data := record.Name(rec.Secret), map[string][]byte{record.Key: rec.Encode()}
	if stored != nil {
		next := stored.DeepCopy() // With its uid and resourceVersion.
		next.Data, next.Labels = data, relabel(stored, rec)
		return policyError("update", name, "spec.secret.recordLabels", r.Records.Update(ctx, next, FieldOwner))
	}
	return policyError("create", name, "spec.secret.recordLabels", r.Records.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: relabel(&corev1.Secret{}, rec)},
		Type:       v1alpha1.RecordType,
		Data:       data,
	}, FieldOwner))
}

// relabel returns a record's labels: those that it is told to have now, and any that others gave it.
func relabel(stored *corev1.Secret, rec *record.Record) map[string]string {
	labels := RecordLabels()
	maps.Copy(labels, stored.Labels)
	if len(labels) > len(RecordLabels()) {
		if old, err := record.Decode(stored); err == nil {
			remove(labels, slices.Collect(maps.Keys(old.Labels)))
		}
	}
	maps.Copy(labels, rec.Labels)
	return labels
}

// Try makes a dry run of the writes that a policy may refuse for their shape: that of the Secret, and that of a record with other labels.
func (r Writer) Try(ctx context.Context, namespace string, d plan.Publish) error {
	place := d.Save.Place
	dry := Writer{Records: client.NewDryRunClient(r.Others), Others: client.NewDryRunClient(r.Others)}
	if stored := place.Stored(); stored == nil || !maps.Equal(stored.Labels, d.Save.Record.Labels) {
		if err := dry.Store(ctx, namespace, place.Record, d.Save.Record); err != nil {
			return err
		}
	}
	switch {
	case d.Secret == nil:
		return nil
	case d.Secret.Recreate:
		return r.admits(ctx, d.Secret.Desired)
	}
	if _, err := dry.removeParts(ctx, place.Secret, d.Secret.Remove); err != nil {
		return err
	}
	_, err := dry.apply(ctx, place.Secret, d.Secret)
	return err
}

// apply applies Holdfast's part of a Secret over current or, with nil, creates it.
func (r Writer) apply(ctx context.Context, current *corev1.Secret, w *publish.SecretWrite) (*corev1.Secret, error) {
	want := w.Desired
	apply := corev1ac.Secret(want.Name, want.Namespace).
		WithLabels(want.Labels).WithAnnotations(want.Annotations).WithType(want.Type).WithData(want.Data).
		WithResourceVersion(createOnly)
	remove(apply.Data, w.Leave)
	if apply.Immutable = want.Immutable; current != nil {
		apply.WithUID(current.UID).WithResourceVersion(current.ResourceVersion)
	}
	body, err := json.Marshal(apply)
	if err != nil {
		return nil, err
	}
	// As a patch, because the result of Apply would lack the managed fields.
	written := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: want.Namespace, Name: want.Name}}
	err = r.Others.Patch(ctx, written, client.RawPatch(types.ApplyPatchType, body), FieldOwner, client.ForceOwnership)
	return written, policyError("apply", want.Name, "spec.secret.labels", err)
}

// removeParts returns the Secret, which may be nil, once they are out of it.
func (r Writer) removeParts(ctx context.Context, live *corev1.Secret, parts publish.Fields) (*corev1.Secret, error) {
	if live == nil || parts.Empty() {
		return live, nil
	}
	current := live.DeepCopy()
	remove(current.Data, parts.Keys)
	remove(current.Labels, parts.Labels)
	remove(current.Annotations, parts.Annotations)
	return current, r.patch(ctx, live, current)
}

// Publish writes the user's Secret over live, which may be nil, and returns its UID.
func (r Writer) Publish(ctx context.Context, live *corev1.Secret, w *publish.SecretWrite) (_ types.UID, err error) {
	want := w.Desired
	if w.Recreate {
		live, err = nil, r.makeWay(ctx, live, want)
	} else {
		live, err = r.removeParts(ctx, live, w.Remove)
	}
	if err != nil {
		return "", err
	}
	written, err := r.apply(ctx, live, w)
	if err != nil {
		return "", err
	}
	r.Cache.Hold(written)
	for key, data := range want.Data {
		if stored, ok := written.Data[key]; !ok || !bytes.Equal(stored, data) {
			return "", fmt.Errorf("the API server did not store key %q of Secret %q as it was sent; exempt the Secret from the mutating webhook that changes it", key, want.Name)
		}
	}
	return written.UID, nil
}

func remove[V any](from map[string]V, keys []string) {
	for _, key := range keys {
		delete(from, key)
	}
}

// makeWay deletes the Secret, but only if its successor would be admitted.
func (r Writer) makeWay(ctx context.Context, live, successor *corev1.Secret) error {
	if err := r.admits(ctx, successor); err != nil {
		return err
	}
	return deleteSecret(ctx, r.Others, live)
}

func (r Writer) admits(ctx context.Context, successor *corev1.Secret) error {
	// The name is checked last, after validation and admission.
	return SecretError("recreate", successor.Name, client.IgnoreAlreadyExists(r.Others.Create(ctx, successor.DeepCopy(), FieldOwner, client.DryRunAll)))
}

func (r Writer) patch(ctx context.Context, from, to *corev1.Secret) error {
	return SecretError("patch", from.Name, r.Others.Patch(ctx, to, LockedMerge(from), FieldOwner))
}

func deleteSecret(ctx context.Context, c client.Writer, secret *corev1.Secret) error {
	unchanged := client.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion}
	return SecretError("delete", secret.Name, c.Delete(ctx, secret, unchanged))
}

// LockedMerge returns a patch that fails if the object has changed since it was read.
func LockedMerge(from client.Object) client.Patch {
	return client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
}

// Remove carries out a Removal. It deletes the record last, so that a successor that arrives midway still finds the values.
func (r Writer) Remove(ctx context.Context, namespace string, place history.Place, going removal.Removal) error {
	if err := r.RemoveSecret(ctx, place, going); err != nil || going.Remains == nil {
		return err
	}
	return r.StoreOrDelete(ctx, namespace, place.Record, going.Remains)
}

// RemoveSecret is the first half of Remove.
func (r Writer) RemoveSecret(ctx context.Context, place history.Place, going removal.Removal) (err error) {
	switch going.Secret {
	case removal.Delete:
		err = deleteSecret(ctx, r.Others, place.Secret)
	case removal.Unstamp:
		unstamped := place.Secret.DeepCopy()
		delete(unstamped.Annotations, v1alpha1.StampAnnotation)
		delete(unstamped.Labels, v1alpha1.ManagedLabel)
		remove(unstamped.Data, going.Keys)
		if unstamped.Data == nil {
			unstamped.Data = map[string][]byte{}
		}
		maps.Copy(unstamped.Data, going.Return)
		err = r.patch(ctx, place.Secret, unstamped)
	}
	return err
}
