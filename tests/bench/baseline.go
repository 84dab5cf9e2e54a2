package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// writes is what the controller stored for one object.
type writes struct {
	record, secret corev1.Secret
	object         v1alpha1.GeneratedSecret
	event          corev1.Event
}

func (r *rig) writesFor(ctx context.Context, name string) (w writes, _ error) {
	var events corev1.EventList
	get := func(name string, into client.Object) error {
		return r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	}
	if err := errors.Join(get(record.Name(name), &w.record), get(name, &w.secret), get(name, &w.object),
		r.Client.List(ctx, &events, client.InNamespace(namespace), client.Limit(1))); err != nil || len(events.Items) == 0 {
		return w, fmt.Errorf("reading back the controller's writes: %w", err)
	}
	w.event = events.Items[0]
	return w, nil
}

// baseline makes the controller's five writes for n objects, under its account and with as
// many workers. It reads nothing, watches nothing and decides nothing.
func (r *rig) baseline(ctx context.Context, n int, model writes) (cost, error) {
	config, err := r.ControllerConfig(ctx)
	if err != nil {
		return cost{}, err
	}
	config.QPS = -1
	bare, clientErr := client.New(config, client.Options{Scheme: r.Client.Scheme()})
	status, err := json.Marshal(map[string]any{"status": model.object.Status})
	if err := errors.Join(clientErr, err, r.CreateNamespace(ctx, v1alpha1.DefaultBackupNamespace), r.declare(ctx, n, password)); err != nil {
		return cost{}, err
	}
	if err := inParallel(n, func(i int) error {
		rec, event, s := model.record.DeepCopy(), model.event.DeepCopy(), model.secret
		rec.ObjectMeta, event.ObjectMeta = named(record.Name(nth(i))), named(nth(i))
		rec.Labels = model.record.Labels
		copied := backupcopy.New(v1alpha1.DefaultBackupNamespace, backupcopy.Origin{Namespace: namespace, NamespaceUID: model.object.UID, Secret: nth(i), Holder: nth(i), Lineage: model.object.Status.Published.Lineage}, rec.Data[record.Key])
		copied.Labels = rec.Labels
		secret := corev1ac.Secret(nth(i), namespace).WithLabels(s.Labels).WithAnnotations(s.Annotations).WithType(s.Type).WithData(s.Data)
		return errors.Join(
			bare.Create(ctx, rec, writer.FieldOwner),
			bare.Create(ctx, copied, writer.FieldOwner),
			bare.Apply(ctx, secret, writer.FieldOwner, client.ForceOwnership),
			bare.Status().Patch(ctx, password(nth(i)), client.RawPatch(types.MergePatchType, status), writer.FieldOwner),
			bare.Create(ctx, event))
	}); err != nil {
		return cost{}, err
	}
	return r.created(ctx, n)
}
