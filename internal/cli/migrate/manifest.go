package migrate

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	catalogue "github.com/holdfast-dev/holdfast/internal/provider"
)

// manifest returns an object with nothing but its name and spec.
func manifest[Spec any](of id, spec Spec) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	utilruntime.Must(err) // Only a type that JSON cannot hold fails.
	object := &unstructured.Unstructured{Object: fields{"spec": content}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(of.kind))
	object.SetNamespace(of.namespace)
	object.SetName(of.name)
	return object
}

func (d *draft) manifest() *unstructured.Unstructured {
	object := manifest(id{v1alpha1.GeneratedSecretKind, d.namespace, d.name}, d.spec)
	if secret, _, _ := unstructured.NestedMap(object.Object, "spec", "secret"); len(secret) == 0 {
		unstructured.RemoveNestedField(object.Object, "spec", "secret")
	}
	// Flux would otherwise begin to replace ${...} in the templates.
	const substitute, disabled = "kustomize.toolkit.fluxcd.io/substitute", "disabled"
	if d.object.GetAnnotations()[substitute] == disabled || d.object.GetLabels()[substitute] == disabled {
		object.SetAnnotations(map[string]string{substitute: disabled})
	}
	return object
}

// checkSecret returns why the API server or the controller would refuse a GeneratedSecret.
func checkSecret(ctx context.Context, object *unstructured.Unstructured) error {
	var typed v1alpha1.GeneratedSecret
	if err := schema.Validate(ctx, object); err != nil {
		return refused(err)
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		return refused(err)
	}
	return refused(checkSpec(&typed))
}

// checkSpec asks the planner about an empty namespace whose stores have yet to answer.
func checkSpec(object *v1alpha1.GeneratedSecret) error {
	facts := plan.Facts{Catalogue: catalogue.Requests, Object: object, Target: history.Place{Name: object.SecretName()}, FromStore: map[string]ask.Reading{}}
	for range object.Spec.Stores {
		facts.Stores = append(facts.Stores, ask.Reading{Pending: true})
	}
	for name := range object.Spec.Values {
		facts.FromStore[name] = ask.Reading{Pending: true}
	}
	if problem := plan.Decide(facts).Problem(); problem != nil && problem.Stalls() {
		return errors.New(problem.Message)
	}
	return nil
}

// checkValue returns why the controller would refuse a value.
func checkValue(value v1alpha1.Value) error {
	var object v1alpha1.GeneratedSecret
	object.Name, object.Spec.Values = "probe", map[string]v1alpha1.Value{"x": value}
	if err := checkSpec(&object); err != nil {
		return fmt.Errorf("Holdfast would refuse its settings (%w)", err)
	}
	return nil
}

func refused(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the result would be refused: %w", err)
}
