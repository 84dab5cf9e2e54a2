package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func (a *app) rotate() *cobra.Command {
	return a.ordering(order.Rotate, &cobra.Command{
		Short:   "Replace a value now",
		Long:    "Replace a value once, without a commit, and wait until the Secret has the new one. rotation.revision in Git keeps its meaning.",
		Example: "  holdfast rotate shop --value db_password",
	})
}

func (a *app) rollback() *cobra.Command {
	return a.ordering(order.Rollback, &cobra.Command{
		Short: "Bring back a value's previous version",
		Long: "Swap a value with its previous version, in stores too, and wait until the Secret has that. An issued credential can come back\n" +
			"only while it has more than a minute left before it is revoked or expires.",
		Example: "  holdfast rollback shop --value db_password",
	})
}

func (a *app) ordering(verb order.Verb, cmd *cobra.Command) *cobra.Command {
	var value string
	cmd.Use = string(verb) + " NAME --value VALUE"
	cmd.RunE = a.onObject(func(ctx context.Context, obj *v1alpha1.GeneratedSecret) error { return a.order(ctx, obj, verb, value) })
	cmd.Flags().StringVar(&value, "value", "", "The value's name.")
	required(cmd, "value")
	a.asks(cmd)
	return a.waits(cmd)
}

// order has the controller do something to one value.
func (a *app) order(ctx context.Context, obj *v1alpha1.GeneratedSecret, verb order.Verb, value string) error {
	facts, given, err := a.prepare(ctx, obj, verb, value)
	if err != nil {
		return err
	}
	if err := a.confirm(ctx, consequences(facts, given)...); err != nil {
		return err
	}
	if err := a.carryOut(ctx, obj, given, given.Done); err != nil {
		return err
	}
	a.say(success, "%s %q", map[order.Verb]string{order.Rotate: "rotated", order.Rollback: "rolled back", order.Forget: "forgot"}[verb], given.Value)
	if verb == order.Forget {
		return nil
	}
	return a.awaitReported(ctx, obj, given)
}

// prepare returns an order and the facts that it rests on, or why the controller would not carry it out.
func (a *app) prepare(ctx context.Context, obj *v1alpha1.GeneratedSecret, verb order.Verb, value string) (facts plan.Facts, given order.Order, err error) {
	facts = plan.Facts{Catalogue: provider.Requests, Object: obj, Now: time.Now()}
	if facts.Target, err = a.scope(false).Place(ctx, obj.Namespace, obj.SecretName()); err != nil {
		return facts, given, err
	}
	if given, err = plan.PrepareOrder(facts, verb, value); err != nil {
		err = fmt.Errorf("GeneratedSecret %s/%s: %w", obj.Namespace, obj.Name, err)
	}
	return facts, given, err
}

// carryOut gives an order and waits until it is done. It leaves no order behind, to be carried out when nobody expects it.
func (a *app) carryOut(ctx context.Context, obj *v1alpha1.GeneratedSecret, given order.Order, isDone func(history.Place) bool) error {
	a.say(action, "ordering GeneratedSecret %s/%s: %s %q", obj.Namespace, obj.Name, given.Verb, given.Value)
	annotation, generation := given.Annotation(obj), obj.Generation
	err := a.change(ctx, obj, fields{v1alpha1.OrderAnnotation: annotation}, nil)
	if err == nil {
		err = a.await(ctx, obj, func() (bool, error) {
			switch place, err := a.scope(false).Place(ctx, obj.Namespace, obj.SecretName()); {
			case err != nil || isDone(place):
				return err == nil, err
			case obj.Generation != generation || obj.Annotations[v1alpha1.OrderAnnotation] != annotation:
				return false, errors.New("someone else has changed the object or given it another order")
			}
			return false, notReady(obj)
		})
	}
	if withdrawErr := a.withdraw(ctx, obj, annotation); err != nil || withdrawErr != nil {
		return errors.Join(err, withdrawErr, fmt.Errorf("the order does not wait, so give it again once the object is Ready, unless `holdfast describe` shows a version above %d", given.Version))
	}
	return nil
}

// awaitReported waits until the status shows the version that an order made, so that the next command sees it, or a problem.
func (a *app) awaitReported(ctx context.Context, obj *v1alpha1.GeneratedSecret, given order.Order) error {
	return a.await(ctx, obj, func() (bool, error) {
		return !conditions.IsReady(obj) || history.Reported(obj, given.Value).Version > given.Version, nil
	})
}

func (a *app) withdraw(ctx context.Context, obj *v1alpha1.GeneratedSecret, annotation string) error {
	if current, set := obj.Annotations[v1alpha1.OrderAnnotation]; set && current != annotation {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := client.IgnoreNotFound(a.patch(ctx, obj, fields{v1alpha1.OrderAnnotation: nil}, nil)); err != nil {
		return fmt.Errorf("remove the annotation %s yourself: %w", v1alpha1.OrderAnnotation, err)
	}
	return nil
}

func consequences(facts plan.Facts, given order.Order) []string {
	obj, entry := facts.Object, plan.Starting(facts).Values[given.Value]
	var list []string
	switch given.Verb {
	case order.Forget:
		return []string{forgetting(given.Value, entry)}
	case order.Rollback:
		list = append(list, fmt.Sprintf("%q goes back to its previous version; whatever has taken up the present one will no longer match", given.Value))
		if entry.Credential != nil {
			list = append(list, "the present credential is revoked after its grace period")
		}
	default:
		list = append(list, fmt.Sprintf("%q gets a new value; whatever checks the present one, or was encrypted with it, is not changed", given.Value))
		if entry.Credential != nil {
			list[0] = fmt.Sprintf("%q gets a new credential, and the present one is revoked after its grace period", given.Value)
		} else if len(entry.Previous) > 0 {
			list = append(list, "the version before the present one will be lost")
		}
	}
	if store := provider.Requests.Of(obj).Whereabouts()[given.Value]; store != "" {
		list = append(list, "every cluster that shares "+store+" follows")
	}
	for _, workload := range obj.Spec.Rollout {
		list = append(list, workload.String()+" is restarted")
	}
	return list
}

func forgetting(name string, entry record.Entry) string {
	switch {
	case entry.Credential != nil:
		return fmt.Sprintf("the credential %q will be revoked", name)
	case len(entry.Synced) > 0:
		return fmt.Sprintf("%q will be left only in its store", name)
	}
	return fmt.Sprintf("%q will be lost for good, unless it has been moved or exported", name)
}
