package generatedsecret

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;patch

// tokenName is the name of a Secret's annotation on pods, and of the field manager
// that sets it. With a manager each, several Secrets can restart one workload.
func tokenName(secret string) string {
	if len(secret) > 63 {
		secret = fmt.Sprintf("%s-%.8x", strings.TrimRight(secret[:46], ".-"), sha256.Sum256([]byte(secret)))
	}
	return v1alpha1.RolloutPrefix + secret
}

func tokenPath(secret string) []string {
	return []string{"spec", "template", "metadata", "annotations", tokenName(secret)}
}

func workloadRef(namespace string, w v1alpha1.Workload) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(w.Kind))
	u.SetNamespace(namespace)
	u.SetName(w.Name)
	return u
}

func (r *Reconciler) inspect(ctx context.Context, obj *v1alpha1.GeneratedSecret, secret string, w v1alpha1.Workload) (state ask.WorkloadState, _ error) {
	u := workloadRef(obj.Namespace, w)
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(u), u); apierrors.IsNotFound(err) {
		return ask.WorkloadState{Obstacle: ask.Missing}, nil
	} else if err != nil {
		return state, err
	}
	result, err := kstatus.Compute(u)
	if err != nil {
		return state, err
	}
	state.Token, _, _ = unstructured.NestedString(u.Object, tokenPath(secret)...)
	state.Done = result.Status == kstatus.CurrentStatus

	// kstatus calls these done while old pods still run.
	number := func(path ...string) int64 { n, _, _ := unstructured.NestedInt64(u.Object, path...); return n }
	strategy, _, _ := unstructured.NestedString(u.Object, "spec", "updateStrategy", "type")
	manual := strategy == "OnDelete" || number("spec", "updateStrategy", "rollingUpdate", "partition") > 0
	if manual && w.Kind == "StatefulSet" && number("status", "updatedReplicas") < number("spec", "replicas") {
		state.Done = false
	}
	switch paused, _, _ := unstructured.NestedBool(u.Object, "spec", "paused"); {
	case result.Status == kstatus.FailedStatus:
		state.Obstacle = "has exceeded its progress deadline"
	case paused:
		state.Obstacle = "is paused"
	case manual:
		state.Obstacle = "replaces some pods only by hand"
	}
	return state, nil
}

// restart applies the token, which Flux leaves alone because it belongs to another field manager.
func (r *Reconciler) restart(ctx context.Context, obj *v1alpha1.GeneratedSecret, restart *publish.Restart) error {
	for _, w := range restart.Workloads {
		u := workloadRef(obj.Namespace, w)
		if err := unstructured.SetNestedField(u.Object, restart.Token, tokenPath(restart.Secret)...); err != nil {
			return err
		}
		// It cannot create a workload: one with no selector is invalid.
		if err := r.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(u),
			client.FieldOwner(tokenName(restart.Secret)), client.ForceOwnership, client.DisableReadYourWritesConsistency); err != nil {
			return fmt.Errorf("cannot restart %s: %s", w, writer.SafeCause(err))
		}
	}
	return nil
}
