package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func (a *app) resolve() *cobra.Command {
	var take, value string
	var all bool
	cmd := &cobra.Command{
		Use: "resolve NAME --take secret|record|store|backup", Short: "Settle a conflict, and keep the bytes that lose",
		Long: "Say whose bytes are to be the value where a GeneratedSecret reports a conflict: the Secret's, the record's (Holdfast's own), a backup\n" +
			"copy's, or those of the store or Secret that it reads. The others are set aside in the record, where `describe` lists them. It changes locked values too.\n" +
			"With no conflict, `--value V --take secret` takes an edit that Holdfast undid, and `--take backup` what `import` or `move` set aside.",
		Example: "  holdfast resolve shop --take record\n  holdfast resolve shop --value db_password --take store\n  holdfast resolve --all -A --take secret",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !slices.Contains(record.Sides, record.Side(take)):
			return exitf(exitUsage, "--take must be secret, record, store or backup")
		case all == (len(args) == 1), a.allNamespaces && !all:
			return exitf(exitUsage, "give either a name or --all; --all-namespaces needs --all")
		case cmd.Flags().Changed("value") && (len(strings.Fields(value)) != 1 || value == order.Everything):
			return exitf(exitUsage, "--value must name one value")
		}
		resolution := order.Resolution{Take: record.Side(take), Value: cmp.Or(strings.TrimSpace(value), order.Everything)}
		return a.online(func(ctx context.Context, args []string) error {
			if all {
				return a.resolveAll(ctx, resolution)
			}
			return a.resolveOne(ctx, args[0], resolution)
		})(cmd, args)
	}
	cmd.Flags().StringVar(&take, "take", "", "The side that wins: secret, record, store or backup.")
	cmd.Flags().StringVar(&value, "value", "", "Settle only this value.")
	cmd.Flags().BoolVar(&all, "all", false, "Settle every object of the namespace that is in conflict.")
	cmd.Flags().BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "With --all, those of all namespaces.")
	required(cmd, "take")
	a.asks(cmd)
	a.waits(cmd).Args = cobra.MaximumNArgs(1)
	return cmd
}

// settlement is an order for one object, and what the person is told of it beforehand.
type settlement struct {
	obj          *v1alpha1.GeneratedSecret
	resolution   order.Resolution
	place        history.Place
	consequences []string
	// first has the backup copy that is to be taken, if the namespace has yet to be given it.
	first handover
}

var errNoConflict = errors.New("has no conflict that this would settle")

// conflictOf returns the message of an object that waits for `holdfast resolve`, or "".
func conflictOf(obj *v1alpha1.GeneratedSecret) string {
	if message := conditions.GetMessage(obj, meta.ReadyCondition); conditions.IsFalse(obj, meta.ReadyCondition) && strings.Contains(message, "`holdfast resolve") {
		return message
	}
	return ""
}

func (a *app) settlementOf(ctx context.Context, obj *v1alpha1.GeneratedSecret, resolution order.Resolution, copies func() (survey.Backups, error)) (settlement, error) {
	name, s := fmt.Sprintf("GeneratedSecret %s/%s", obj.Namespace, obj.Name), settlement{obj: obj}
	place, err := a.scope(false).Place(ctx, obj.Namespace, obj.SecretName())
	if err != nil {
		return s, err
	}
	stored := cmp.Or(place.Stored(), &record.Record{})
	if _, isTemplate := obj.Spec.Secret.Template[resolution.Value]; resolution.Value != order.Everything && !isTemplate && !provider.Requests.Of(obj).Declares(resolution.Value) {
		return s, fmt.Errorf("%s declares no value %q", name, resolution.Value)
	}
	conflict := conflictOf(obj)
	// Against a store, the Secret and the record are one side.
	againstStore := resolution.Take == record.SecretSide && strings.Contains(conflict, "--take record`") && conditions.GetReason(obj, meta.ReadyCondition) == v1alpha1.StoreConflictReason
	if againstStore || strings.Contains(conflict, fmt.Sprintf("--take %s`", resolution.Take)) {
		s.consequences = append(s.consequences, name+" reports: "+conflict)
	} else {
		for _, aside := range resolution.Takes(provider.Requests.Of(obj), stored) {
			if i := slices.IndexFunc(obj.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == aside.Key && v.KeptBy != "" }); i >= 0 {
				return s, fmt.Errorf("%s: %q is kept by %s, so its bytes are changed there", name, aside.Key, obj.Status.Values[i].KeptBy)
			}
			s.consequences = append(s.consequences, fmt.Sprintf("%s: %q gets the bytes that were set aside from the %s %s ago", name, aside.Key, aside.From, ageOf(aside)))
		}
	}
	switch {
	case len(s.consequences) == 0 && conflict != "" && resolution.Take != record.BackupSide:
		return s, fmt.Errorf("%s cannot take the %s's bytes; it reports: %s", name, resolution.Take, conflict)
	case len(s.consequences) == 0:
		return s, fmt.Errorf("%s %w; `holdfast describe` shows its state and what is set aside, which --value can take", name, errNoConflict)
	case obj.Spec.Suspend:
		return s, fmt.Errorf("%s is suspended; resume it first", name)
	}
	if resolution.Take == record.BackupSide && asksForRestore(obj) {
		all, err := copies()
		if err == nil {
			s.first, err = handoverOf(ctx, a.scope(false), all, client.ObjectKey{Namespace: obj.Namespace, Name: obj.SecretName()}, "")
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", name, err)
		}
		s.consequences = append(s.consequences, s.first.consequence())
	}
	for _, store := range obj.Spec.Stores {
		if resolution.Take != record.StoreSide || len(obj.Spec.Stores) > 1 {
			s.consequences = append(s.consequences, fmt.Sprintf("%s:%s is to hold the bytes that win, which concerns every cluster that shares it", store.BackendRef.Name, store.Key))
		}
	}
	s.resolution, s.place = resolution, place
	return s, nil
}

func outcomeOf(resolution order.Resolution) string {
	return fmt.Sprintf("the bytes of the %s will be used, even for a locked value, and those that lose are set aside in the record; keys that a program wrote together are settled together", resolution.Take)
}

func (a *app) resolveOne(ctx context.Context, name string, resolution order.Resolution) error {
	obj, err := a.object(ctx, name)
	if err != nil {
		return err
	}
	s, err := a.settlementOf(ctx, obj, resolution, func() (survey.Backups, error) { return a.backups(ctx, a.scope(false)) })
	if err != nil {
		return err
	}
	if err := a.confirm(ctx, append(s.consequences, outcomeOf(resolution))...); err != nil {
		return err
	}
	return a.settle(ctx, s)
}

func (a *app) resolveAll(ctx context.Context, resolution order.Resolution) error {
	cluster := a.scope(a.allNamespaces)
	objects, err := cluster.Objects(ctx)
	if err != nil {
		return err
	}
	var settlements []settlement
	var consequences []string
	var failures []error
	copies := sync.OnceValues(func() (survey.Backups, error) { return a.backups(ctx, cluster) })
	for _, obj := range objects {
		// Undone edits are taken one object at a time, since most of them were mistakes.
		if conflictOf(obj) == "" && resolution.Take != record.BackupSide {
			continue
		}
		if s, err := a.settlementOf(ctx, obj, resolution, copies); err == nil {
			settlements, consequences = append(settlements, s), append(consequences, s.consequences...)
		} else if !errors.Is(err, errNoConflict) && (resolution.Value == order.Everything || provider.Requests.Of(obj).Declares(resolution.Value)) {
			failures = append(failures, err)
		}
	}
	if len(settlements)+len(failures) == 0 {
		if len(cluster.Unseen) == 0 {
			a.say(success, "no conflict to settle in %s", cmp.Or(cluster.Namespace, "any namespace"))
		}
		return unseen(cluster)
	}
	total := len(settlements) + len(failures)
	if err := a.confirm(ctx, append(consequences, outcomeOf(resolution))...); err != nil {
		return err
	}
	err = a.forEach(ctx, total, "objects are not settled", func(i int) error {
		if i >= len(settlements) {
			return failures[i-len(settlements)]
		}
		return a.in(settlements[i].obj.Namespace).settle(ctx, settlements[i])
	})
	return cmp.Or(err, unseen(cluster))
}

// give gives the order, and reports whether the controller took it up. It leaves no order behind.
func (a *app) give(ctx context.Context, s settlement) (bool, error) {
	if len(s.first.copies) > 0 {
		if err := a.handOverTo(ctx, s.first, s.obj); err != nil || conflictOf(s.obj) == "" {
			return err == nil, err
		}
	}
	conflict := conflictOf(s.obj)
	for tries := 3; ; tries-- {
		annotation := s.resolution.Annotation(s.obj, s.place)
		err := a.change(ctx, s.obj, fields{v1alpha1.OrderAnnotation: annotation}, nil)
		if err = errors.Join(err, a.withdraw(ctx, s.obj.DeepCopy(), annotation)); err != nil {
			return false, err
		}
		now, err := a.scope(false).Place(ctx, s.obj.Namespace, s.place.Name)
		if err != nil || order.Resolved(now, annotation) {
			return err == nil, err
		}
		// Any write voids the order, the controller's own bookkeeping too. If the person would see the same, it is given again.
		if tries == 1 || conflictOf(s.obj) != conflict || s.resolution.Annotation(s.obj, now) == annotation || !s.looksTheSameIn(now) {
			return false, nil
		}
		s.place = now
	}
}

// looksTheSameIn reports whether a later state of the place has the same data, and the same set-aside bytes for the order to take.
func (s settlement) looksTheSameIn(now history.Place) bool {
	data := func(place history.Place) map[string][]byte { return cmp.Or(place.Secret, &corev1.Secret{}).Data }
	takes := func(place history.Place) []record.Aside {
		return s.resolution.Takes(provider.Requests.Of(s.obj), cmp.Or(place.Stored(), &record.Record{}))
	}
	sameBytes := func(a, b record.Aside) bool { return a.Is(b.Key, b.Data) }
	return maps.EqualFunc(data(now), data(s.place), bytes.Equal) && (conflictOf(s.obj) != "" || slices.EqualFunc(takes(now), takes(s.place), sameBytes))
}

// settle gives the order and reports what came of it.
func (a *app) settle(ctx context.Context, s settlement) error {
	obj, name := s.obj, fmt.Sprintf("GeneratedSecret %s/%s", s.obj.Namespace, s.obj.Name)
	a.say(action, "resolving %s", name)
	switch taken, err := a.give(ctx, s); {
	case err != nil:
		return fmt.Errorf("%s: %w; `holdfast describe` shows whether it was carried out all the same", name, err)
	case !taken:
		return exitf(exitFound, "%s is not settled, because that choice does not apply or the Secret changed meanwhile; it reports: %s", name, conditions.GetMessage(obj, meta.ReadyCondition))
	case conflictOf(obj) != "":
		return exitf(exitFound, "%s has taken that choice, and has another conflict: %s", name, conflictOf(obj))
	case notReady(obj) != nil:
		return fmt.Errorf("%s has taken that choice, and is not Ready: %w", name, notReady(obj))
	}
	a.say(success, "resolved %s", name)
	return nil
}
