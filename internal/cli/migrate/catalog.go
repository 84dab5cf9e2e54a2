package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
)

// role is the part that a document plays in a conversion.
type role int

const (
	roleUnrelated role = iota
	roleSOPS
	roleExternalSecret
	rolePushSecret
	roleStore
	roleGenerator
	// roleBackend is a backend that the user has written.
	roleBackend
	// roleOther belongs to a tool that is being left, and has no equivalent.
	roleOther
)

// id names an object. Its namespace is empty if a Kustomization supplies it.
type id struct{ kind, namespace, name string }

func (i id) String() string { return path.Join(i.kind, i.namespace, i.name) }

// scoped returns the id that a kind and a name stand for in a namespace.
func scoped(kind, namespace, name string) id {
	if strings.HasPrefix(kind, "Cluster") {
		namespace = ""
	}
	return id{kind, namespace, name}
}

// input is an object of interest, however many documents declare it.
type input struct {
	id
	role   role
	object *unstructured.Unstructured
	places []string
	// unusable is why it cannot be read, if it cannot.
	unusable error
}

func compareInputs(a, b *input) int {
	return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.places[0], b.places[0]))
}

// secretName returns the name of the Secret that the input writes.
func (in *input) secretName() string {
	target, _, _ := unstructured.NestedString(in.object.Object, "spec", "target", "name")
	return cmp.Or(target, in.name)
}

// catalog is the inputs in an order that does not depend on that of the documents.
type catalog []*input

func catalogOf(documents []manifests.Document) (inputs catalog) {
	seen := map[id]*input{}
	for _, d := range slices.SortedFunc(slices.Values(documents), func(a, b manifests.Document) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	}) {
		in := &input{id: scoped(legible(d.GetKind()), legible(d.GetNamespace()), legible(d.GetName())), object: d.Unstructured, places: []string{d.Where()}}
		if in.role, in.unusable = classify(d.Unstructured); in.role == roleUnrelated {
			continue
		}
		first := seen[in.id]
		if first == nil {
			inputs, seen[in.id] = append(inputs, in), in
			continue
		}
		first.places = append(first.places, d.Where())
		if first.unusable == nil && !reflect.DeepEqual(first.object, in.object) {
			first.unusable = errors.New("it is declared more than once, in different ways; convert one cluster's or overlay's manifests at a time")
		}
	}
	slices.SortFunc(inputs, compareInputs)
	return inputs
}

// classify returns an object's role, and why it cannot play it.
func classify(object *unstructured.Unstructured) (role, error) {
	_, encrypted := object.Object["sops"]
	gvk := object.GroupVersionKind()
	var r role
	versions := []string{"v1beta1", "v1"}
	switch {
	case encrypted && isCiphertext(gvk.Kind):
		return roleOther, errEncryptedName
	case encrypted && gvk.Group == "" && gvk.Kind == "Secret":
		if isCiphertext(object.GetName()) || isCiphertext(object.GetNamespace()) {
			return roleOther, errEncryptedName
		}
		return roleSOPS, nil
	case gvk.Group == v1alpha1.GroupVersion.Group && strings.HasSuffix(gvk.Kind, v1alpha1.SecretBackendKind):
		return roleBackend, nil
	case gvk.Group == "generators.external-secrets.io":
		r, versions = roleGenerator, []string{"v1alpha1"}
	case gvk.Group != "external-secrets.io":
		return roleUnrelated, nil
	case gvk.Kind == "ExternalSecret":
		r = roleExternalSecret
	case gvk.Kind == "PushSecret":
		r, versions = rolePushSecret, []string{"v1alpha1"}
	case gvk.Kind == secretStoreKind || gvk.Kind == clusterStoreKind:
		r = roleStore
	default:
		return roleOther, errors.New("this kind has no equivalent; leave it in place, or convert the objects that it makes, as kubectl prints them")
	}
	switch {
	case encrypted:
		return r, errors.New("parts of it are encrypted; pipe it through `sops decrypt`")
	case !slices.Contains(versions, gvk.Version):
		return r, fmt.Errorf("version %s is not understood; rewrite it as %s", gvk.Version, versions[len(versions)-1])
	}
	return r, nil
}

func (c catalog) with(roles ...role) catalog {
	return slices.DeleteFunc(slices.Clone(c), func(in *input) bool { return !slices.Contains(roles, in.role) })
}

// find returns the usable input that a reference names.
func (c catalog) find(want id) (*input, error) {
	in, err := lookUp(c, want, func(in *input) id { return in.id })
	if err == nil && in.unusable != nil {
		return nil, fmt.Errorf("%s is skipped", in)
	}
	return in, err
}

// lookUp follows a reference. A missing namespace, on either side, matches any other, provided that this leaves no choice.
func lookUp[T any](all []T, want id, idOf func(T) id) (found T, err error) {
	var candidates []T
	for _, item := range all {
		switch got := idOf(item); {
		case got == want:
			return item, nil
		case got.kind == want.kind && got.name == want.name && (got.namespace == "" || want.namespace == ""):
			candidates = append(candidates, item)
		}
	}
	switch len(candidates) {
	case 0:
		return found, fmt.Errorf("%s is not in the input", want)
	case 1:
		return candidates[0], nil
	}
	return found, fmt.Errorf("%s is in several namespaces", want)
}

// fields is a part of a manifest that has yet to be decoded.
type fields = map[string]any

// decode refuses any field that T lacks, since nothing is known of its effect.
// So the types for it list only the fields that are converted, or that cannot matter.
func decode[T any](what string, from any) (to T, err error) {
	content, ok := from.(fields)
	if !ok && from != nil {
		return to, fmt.Errorf("%s is not an object", what)
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, &to, true)
	if strict, ok := runtime.AsStrictDecodingError(err); ok {
		var names []string
		for _, unknown := range strict.Errors() {
			names = append(names, strings.TrimPrefix(unknown.Error(), "unknown field "))
		}
		return to, fmt.Errorf("%s has %s, for which there is no equivalent", what, list(names))
	} else if err != nil {
		return to, fmt.Errorf("%s has a field of the wrong type (%w)", what, err)
	}
	return to, nil
}
