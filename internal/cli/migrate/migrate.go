// Package migrate turns manifests of External Secrets, and SOPS Secrets, into Holdfast's.
//
// It sees no cluster and no value. The live values survive because the output
// names the same Secrets and the same keys, which the controller then adopts.
// So whatever it cannot be sure of becomes `existing` if the key is known, and
// is skipped if not. It does no I/O.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
)

// Result is the outcome of a conversion. It holds no secret value.
type Result struct {
	// Objects are Holdfast's manifests: backends, then GeneratedSecrets, each by namespace and name.
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
	// Skipped says what was not converted, why, and what to do.
	Skipped []Note `json:"skipped,omitempty"`
	// Notes says what was converted in a weaker form or needs attention.
	Notes []Note `json:"notes,omitempty"`
	// Steps is the order of commits. It is empty if Objects is.
	Steps []string `json:"steps,omitempty"`
}

// Note is a remark about one document.
type Note struct {
	// Where is file:line.
	Where string `json:"where"`
	// Object is Kind/namespace/name, or Kind/name if the document has no namespace.
	Object string `json:"object"`
	Text   string `json:"text"`
}

// outcome is what became of an input.
type outcome struct {
	*input
	notes []string
	// skipped is why it was not converted, if it was not.
	skipped error
	// first is an edit that must be live before it is removed, if there is one.
	first string
}

func (o *outcome) notef(format string, args ...any) {
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

// draft is a GeneratedSecret in the making. It is named after its Secret.
type draft struct {
	outcome
	name string
	spec v1alpha1.GeneratedSecretSpec
	// uses lists the generators that it stands in for.
	uses []*input
	// owned is true if the Secret is deleted with the input.
	owned bool
}

func (d *draft) secret() id { return id{"Secret", d.namespace, d.name} }

// Convert converts what it can of the documents, whatever their order, and ignores unrelated kinds.
func Convert(ctx context.Context, documents []manifests.Document) Result {
	inputs := catalogOf(documents)
	stores := convertStores(ctx, inputs)
	drafts, pushes := convertSecrets(ctx, inputs, stores)
	// A shared backend's rules follow from its users. If it cannot have them, they must do without it.
	for stores.admit(ctx, converted(drafts)) {
		drafts, pushes = convertSecrets(ctx, inputs, stores)
	}

	var result Result
	var outcomes []outcome
	for _, s := range stores {
		if outcomes = append(outcomes, s.outcome); s.skipped == nil && !s.provided {
			result.Objects = append(result.Objects, s.manifest())
		}
	}
	for _, d := range drafts {
		if outcomes = append(outcomes, d.outcome); d.skipped == nil {
			result.Objects = append(result.Objects, d.manifest())
		}
	}
	outcomes = slices.Concat(outcomes, pushes, remainder(inputs, converted(drafts)))
	slices.SortFunc(outcomes, func(a, b outcome) int { return compareInputs(a.input, b.input) })
	for _, o := range outcomes {
		result.report(o)
	}
	if len(result.Objects) > 0 {
		result.Steps = steps(outcomes, converted(drafts))
	}
	return result
}

func (r *Result) report(o outcome) {
	if o.skipped != nil {
		for _, where := range o.places {
			r.Skipped = append(r.Skipped, Note{where, o.String(), o.skipped.Error()})
		}
		return
	}
	if len(o.places) > 1 {
		o.notef("it is declared alike in %s, and converted once; if those go to different namespaces or clusters, put the output beside each", list(o.places))
	}
	for _, text := range o.notes {
		r.Notes = append(r.Notes, Note{o.places[0], o.String(), text})
	}
}

// convertSecrets returns a draft for each input that makes a Secret, and what became of the PushSecrets.
func convertSecrets(ctx context.Context, inputs catalog, stores stores) (drafts []*draft, pushes []outcome) {
	writers := map[id][]string{}
	for _, in := range inputs.with(roleSOPS, roleExternalSecret) {
		d := &draft{outcome: outcome{input: in}, name: in.secretName()}
		switch {
		case in.unusable != nil:
			d.skipped = in.unusable
		case in.role == roleSOPS:
			d.skipped = d.fromSOPS()
		default:
			d.skipped = d.fromExternalSecret(inputs, stores)
		}
		drafts, writers[d.secret()] = append(drafts, d), append(writers[d.secret()], in.String())
	}
	for _, d := range drafts {
		switch all := writers[d.secret()]; {
		case d.skipped != nil:
		case len(all) > 1:
			d.skipped = fmt.Errorf("%s all write Secret %q, which only one GeneratedSecret can keep; declare all of its keys in one by hand", list(all), d.name)
		default:
			d.skipped = checkSecret(ctx, d.manifest())
		}
	}
	slices.SortStableFunc(drafts, func(a, b *draft) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for _, in := range inputs.with(rolePushSecret) {
		o := outcome{input: in, skipped: in.unusable}
		if o.skipped == nil {
			o.skipped = convertPush(ctx, &o, converted(drafts), stores)
		}
		pushes = append(pushes, o)
	}
	return drafts, pushes
}

func converted(drafts []*draft) []*draft {
	return slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.skipped != nil })
}

// remainder accounts for the inputs that give no object of their own.
func remainder(inputs catalog, drafts []*draft) (outcomes []outcome) {
	for _, in := range inputs.with(roleGenerator, roleOther) {
		o := outcome{input: in, skipped: in.unusable}
		if o.skipped == nil && !slices.ContainsFunc(drafts, func(d *draft) bool { return slices.Contains(d.uses, in) }) {
			o.skipped = errors.New("no converted ExternalSecret uses it; add its users to the input, or leave it in place")
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
