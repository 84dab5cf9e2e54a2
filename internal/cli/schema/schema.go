// Package schema validates Holdfast's objects without a cluster, with the API server's own code and the shipped CRDs.
package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/install"
	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
)

const unknownField = "unknown field; check its spelling and indentation"

// HasUnknownField reports whether an error of Validate is about one.
func HasUnknownField(err error) bool { return strings.Contains(err.Error(), unknownField) }

type kind struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	rules     *cel.Validator
}

var kinds = sync.OnceValues(func() (map[string]kind, error) {
	text, err := install.Manifest(v1alpha1.ControllerName)
	documents, parseErr := manifests.Parse(install.ManifestName, text)
	found, failures := map[string]kind{}, []error{err, parseErr}
	for _, d := range documents {
		if d.GetKind() != "CustomResourceDefinition" {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		var properties apiextensions.JSONSchemaProps
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, &crd); err != nil {
			return nil, err
		}
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &properties, nil)
		structure, structureErr := structural.NewStructural(&properties)
		openAPI, _, openAPIErr := validation.NewSchemaValidator(&properties)
		found[crd.Spec.Names.Kind] = kind{structure, openAPI, cel.NewValidator(structure, true, celconfig.PerCallLimit)}
		failures = append(failures, err, structureErr, openAPIErr)
	}
	return found, errors.Join(failures...)
})

// Validate returns why the API server would refuse an apply of one of Holdfast's objects. It needs no namespace.
func Validate(ctx context.Context, object *unstructured.Unstructured) error {
	all, err := kinds()
	k, known := all[object.GetKind()]
	switch {
	case err != nil:
		return err
	case !known || object.GetAPIVersion() != v1alpha1.GroupVersion.String():
		return fmt.Errorf("there is no kind %q in %q; Holdfast's kinds are in %s", object.GetKind(), object.GetAPIVersion(), v1alpha1.GroupVersion)
	}
	content := object.DeepCopy().Object
	delete(content, "status")
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return fmt.Errorf("metadata: %w", err)
	} else if meta == nil {
		return errors.New("metadata.name: Required value")
	}
	errs := apivalidation.ValidateObjectMeta(meta, meta.Namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	for _, path := range append(unknown, pruning.PruneWithOptions(content, k.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...) {
		errs = append(errs, field.Forbidden(field.NewPath(path), unknownField))
	}
	// A server-side apply keeps an empty field that may not be null, and is refused for it.
	defaulting.Default(content, k.structure)
	if errs = append(errs, validation.ValidateCustomResource(nil, content, k.openAPI)...); len(errs) == 0 {
		errs, _ = k.rules.Validate(ctx, nil, k.structure, content, nil, celconfig.RuntimeCELCostBudget)
	}
	return errs.ToAggregate()
}
