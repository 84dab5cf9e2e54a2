package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func (a *app) move() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use: "move NAME --to-namespace NAMESPACE", Short: "Copy a record to another namespace",
		Long: "Copy all the values of a GeneratedSecret, or of a released Secret, to another namespace, for an object that declares the same Secret to take up there.\n" +
			"Hidden and previous values go too, and issued credentials do not. The original stays until `holdfast forget` removes it. It takes the right to\n" +
			"read Secrets here and to write them there. Where the other namespace has other values, these are only set aside, and the exit code is 3.",
		Example: "  holdfast move database -n media --to-namespace photos",
		RunE:    a.online(func(ctx context.Context, args []string) error { return a.moveRecord(ctx, args[0], to) }),
	}
	cmd.Flags().StringVar(&to, "to-namespace", "", "The namespace to copy it to. One that is missing is created.")
	required(cmd, "to-namespace")
	a.asks(cmd)
	return a.aboutOne(cmd)
}

func (a *app) moveRecord(ctx context.Context, name, to string) error {
	if to == a.namespace || len(validation.IsDNS1123Label(to)) > 0 {
		return exitf(exitUsage, "--to-namespace must be the name of another namespace than %q", a.namespace)
	}
	source := client.ObjectKey{Namespace: a.namespace, Name: name}
	values, err := a.valuesToMove(ctx, name)
	if err != nil {
		return err
	}
	objects, err := a.in(to).scope(false).Objects(ctx)
	if err != nil {
		return err
	}
	next := history.Portable(values, a.namespace)
	next.RenamedFrom = source.String()
	if obj, namesSource := recipientOf(source, values, objects); obj != nil {
		if next.Secret, next.Holder = obj.SecretName(), obj.Name; namesSource {
			next.RenamedFrom = obj.Spec.RenamedFrom
		}
	}
	consequences := []string{fmt.Sprintf("whoever can read Secrets in namespace %q gets the values %s of Secret %s/%s", to, prose.Quote(dict.Keys(next.Values)...), a.namespace, values.Secret)}
	for _, value := range dict.Keys(values.Values) {
		switch entry := values.Values[value]; {
		case entry.Credential != nil:
			consequences = append(consequences, fmt.Sprintf("the credential %q stays here, and a new one is issued there", value))
		case entry.Lost():
			consequences = append(consequences, fmt.Sprintf("%q is lost, here and there", value))
		}
	}
	if next.IsBare() {
		return fmt.Errorf("Secret %s/%s has no value that can move", a.namespace, values.Secret)
	}
	if err := a.confirm(ctx, consequences...); err != nil {
		return err
	}
	return a.putRecord(ctx, to, next, func(place history.Place, moving *record.Record, now time.Time) (*record.Record, error) {
		return history.Move(place, to, moving, locksOn(place, objects), now)
	}, "copied the values to")
}

// recipientOf returns which of the other namespace's objects some values are for, or nil. That is one that names their
// source, else one that has published their history, else one that declares their Secret.
func recipientOf(source client.ObjectKey, values *record.Record, objects []*v1alpha1.GeneratedSecret) (_ *v1alpha1.GeneratedSecret, namesSource bool) {
	for rank, is := range []func(*v1alpha1.GeneratedSecret) bool{
		func(obj *v1alpha1.GeneratedSecret) bool {
			from, moves := history.MovedFrom(obj)
			return moves && from.Namespace == source.Namespace && slices.Contains([]string{source.Name, values.Secret, values.Holder}, from.Name)
		},
		func(obj *v1alpha1.GeneratedSecret) bool { return obj.Status.Published.Lineage == values.Lineage },
		func(obj *v1alpha1.GeneratedSecret) bool { return obj.SecretName() == values.Secret },
	} {
		if i := slices.IndexFunc(objects, is); i >= 0 {
			return objects[i], rank == 0
		}
	}
	return nil, false
}

// valuesToMove returns those of an object or a Secret. If a rename has left that behind, it returns the ones that carry on from there.
func (a *app) valuesToMove(ctx context.Context, name string) (*record.Record, error) {
	records, err := survey.List[corev1.Secret](ctx, a.scope(false), "records", &corev1.SecretList{}, client.MatchingFields{"type": string(v1alpha1.RecordType)})
	if err != nil {
		return nil, err
	}
	places := make([]history.Place, len(records))
	for i, stored := range records {
		places[i] = history.Place{Name: record.SecretOf(stored), Record: stored}.Decoded()
	}
	if obj, err := a.object(ctx, name); err == nil {
		name = cmp.Or(obj.Status.Published.SecretName, obj.SecretName())
	} else if place, found := history.Latest(places, name); found {
		name = place.Name
	}
	_, values, err := a.recallAnywhere(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		if r := place.Stored(); r != nil && r.Lineage == values.Lineage && r.Sequence > values.Sequence {
			values = r
		}
	}
	return values, nil
}

// locksOn tells which values of a place are locked, by one of some objects that declares it or, with none, by the spec that it was last published from.
func locksOn(place history.Place, objects []*v1alpha1.GeneratedSecret) func(name string) bool {
	last := &v1alpha1.GeneratedSecret{}
	last.Spec, _ = place.Stored().LastSpec()
	if i := slices.IndexFunc(objects, func(obj *v1alpha1.GeneratedSecret) bool { return obj.SecretName() == place.Name }); i >= 0 {
		last = objects[i]
	}
	return provider.Requests.Of(last).IsLocked
}
