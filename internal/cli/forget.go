package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

func (a *app) forget() *cobra.Command {
	var value, aside string
	var copies bool
	cmd := &cobra.Command{
		Use: "forget NAME", Short: "Delete a released Secret, an undeclared value, or set-aside bytes",
		Long: "Delete the released Secret NAME, its record and its backup copy, and revoke its credentials at once. A Secret that was adopted, or that has someone\n" +
			"else's keys, stays. With --value, NAME is a GeneratedSecret, and one value that it no longer declares is dropped. With --set-aside, only\n" +
			"the bytes that its record has set aside are dropped. An administrator also deletes the copies from earlier namespaces of the same name,\n" +
			"and only those if an object declares the Secret. Stores are never touched.",
		Example: "  holdfast forget old-shop\n  holdfast forget shop --value legacy_key\n  holdfast forget shop --set-aside",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if copies == (len(args) == 1) || len(args) == 1 && args[0] == "" {
			return exitf(exitUsage, "give either a name or --earlier-namespaces")
		}
		if copies {
			return a.online(func(ctx context.Context, _ []string) error { return a.forgetSecret(ctx, "") })(cmd, args)
		}
		if cmd.Flags().Changed("set-aside") {
			return a.online(func(ctx context.Context, args []string) error { return a.forgetAsides(ctx, args[0], aside, value) })(cmd, args)
		}
		if cmd.Flags().Changed("value") {
			return a.onObject(func(ctx context.Context, obj *v1alpha1.GeneratedSecret) error {
				return a.order(ctx, obj, order.Forget, value)
			})(cmd, args)
		}
		return a.online(func(ctx context.Context, args []string) error { return a.forgetSecret(ctx, args[0]) })(cmd, args)
	}
	cmd.Flags().StringVar(&value, "value", "", "Forget only this undeclared value.")
	cmd.Flags().StringVar(&aside, "set-aside", "", "Forget only set-aside bytes: all, with --value those of one key, or with =`number` those that describe lists under it.")
	cmd.Flags().Lookup("set-aside").NoOptDefVal = allAsides
	cmd.Flags().BoolVar(&copies, "earlier-namespaces", false, "Forget all the backup copies from deleted namespaces of this name, and nothing else.")
	cmd.MarkFlagsMutuallyExclusive("earlier-namespaces", "value")
	cmd.MarkFlagsMutuallyExclusive("earlier-namespaces", "set-aside")
	a.asks(cmd)
	a.waits(cmd).Args = cobra.MaximumNArgs(1)
	return cmd
}

func (a *app) forgetSecret(ctx context.Context, name string) error {
	backups, err := a.scope(false).Backups(ctx, a.home)
	if err != nil {
		return err
	}
	if name == "" {
		return a.forgetOnlyCopies(ctx, backups, name, fmt.Errorf("%w in a backup copy from an earlier namespace %q", errNotKept, a.namespace))
	}
	copies := backups.Of(client.ObjectKey{Namespace: a.namespace, Name: name})
	var going removal.Removal
	place, values, err := a.recall(ctx, name)
	if err == nil || errors.Is(err, errNotKept) {
		var removalErr error
		going, removalErr = a.removalOf(ctx, place)
		if errors.Is(removalErr, errNotReleased) || err == nil {
			err = removalErr
		}
	}
	if err != nil {
		return a.forgetOnlyCopies(ctx, backups, name, err)
	}
	var list []string
	for _, value := range slices.Sorted(maps.Keys(values.Values)) {
		if going.Secret == removal.Unstamp && (going.Return[value] != nil || bytes.Equal(place.Secret.Data[value], values.Values[value].Data)) && !slices.Contains(going.Keys, value) {
			list = append(list, fmt.Sprintf("%q stays in the Secret, which is not Holdfast's alone, but nothing will bring it back", value))
		} else {
			list = append(list, forgetting(value, values.Values[value]))
		}
	}
	for _, aside := range asidesIn(place) {
		list = append(list, forgettingAside(aside))
	}
	for _, c := range copies {
		list = append(list, forgettingCopy(c))
	}
	if going.Secret == removal.Delete {
		list = append(list, fmt.Sprintf("Secret %s/%s will be deleted, even if pods use it", a.namespace, name))
	}
	everywhere, err := a.scope(true).Objects(ctx)
	if err != nil {
		return err
	}
	for _, obj := range everywhere {
		if going.Secret == removal.Delete && slices.Contains(spec.SecretsOf(obj), client.ObjectKey{Namespace: a.namespace, Name: name}) {
			list = append(list, fmt.Sprintf("GeneratedSecret %s/%s reads it, and will no longer be Ready", obj.Namespace, obj.Name))
		}
	}
	if err := a.confirm(ctx, list...); err != nil {
		return err
	}
	// The writes are conditional on the Secret and its record, but an object may have returned without writing to either.
	if going, err = a.removalOf(ctx, place); err != nil {
		return err
	}
	a.say(action, "forgetting Secret %s/%s", a.namespace, name)
	if err := a.remove(ctx, place, going, backups); err != nil {
		return err
	}
	a.say(success, "forgot Secret %s/%s", a.namespace, name)
	return nil
}

// remove carries out a removal. The record is emptied before its copies go, or the controller would copy it again.
// If the caller may not delete those, the controller does, and then deletes the empty record.
func (a *app) remove(ctx context.Context, place history.Place, going removal.Removal, backups survey.Backups) error {
	w := writer.Writer{Records: a.client, Others: a.client}
	if backups.Namespace == "" && !backups.Forbidden {
		if err := w.Remove(ctx, a.namespace, place, going); err != nil {
			return err
		}
		return a.awaitRevoked(ctx, place.Name, going.Remains.Ledger)
	}
	if err := w.RemoveSecret(ctx, place, going); err != nil {
		return err
	}
	if err := w.Store(ctx, a.namespace, place.Record, going.Remains); err != nil {
		return err
	}
	if err := a.deleteCopies(ctx, backups.Of(client.ObjectKey{Namespace: a.namespace, Name: place.Name})); err != nil {
		return err
	}
	if err := a.awaitRevoked(ctx, place.Name, going.Remains.Ledger); err != nil {
		return err
	}
	return a.poll(ctx, func(ctx context.Context) (bool, error) {
		now, err := a.scope(false).Place(ctx, a.namespace, place.Name)
		switch stored := now.Stored(); {
		case stored == nil, len(stored.Ledger) > 0 && stored.IsBare(): // It stays for a credential that another Secret uses.
			return true, err
		case !stored.IsEmpty():
			return false, errors.New("its record has values again; see whether an object has returned, or run this once more")
		case !backups.Forbidden:
			return true, client.IgnoreNotFound(a.client.Delete(ctx, now.Record, client.Preconditions{ResourceVersion: &now.Record.ResourceVersion}))
		}
		return false, nil
	})
}

var errNotReleased = errors.New("is not released")

// removalOf decides as deletionPolicy Delete would have, with no grace period.
func (a *app) removalOf(ctx context.Context, place history.Place) (removal.Removal, error) {
	cluster := a.scope(false)
	objects, err := cluster.Objects(ctx)
	if err = cmp.Or(err, unseen(cluster)); err != nil {
		return removal.Removal{}, err
	}
	for _, obj := range objects {
		if slices.Contains([]string{obj.SecretName(), obj.Status.Published.SecretName}, place.Name) || history.AwaitsRename(obj, place.Holder(), place.Name) {
			return removal.Removal{}, fmt.Errorf("Secret %q %w: GeneratedSecret %q uses it", place.Name, errNotReleased, obj.Name)
		}
	}
	// A Secret that Flux applies is shared even if its inventory cannot be seen.
	var appliers []string
	if place.Secret != nil && ownership.FluxWrote(place.Secret) {
		appliers = []string{"Flux"}
	}
	going := removal.OfReleased(place, appliers, time.Now())
	if going.Remains == nil {
		return going, fmt.Errorf("Secret %q and its record have separate histories; have a GeneratedSecret declare it, so that they become one, and forget it after that", place.Name)
	}
	return going, nil
}

func (a *app) awaitRevoked(ctx context.Context, secret string, attempts []record.LedgerEntry) error {
	for _, listed := range attempts {
		a.say(waiting, "waiting for credential %s to be revoked", listed.ID)
		if err := a.poll(ctx, func(ctx context.Context) (bool, error) {
			var credential v1alpha1.IssuedCredential
			if err := a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: listed.ID}, &credential); err != nil {
				return true, client.IgnoreNotFound(err)
			}
			switch reason := conditions.GetReason(&credential, meta.ReadyCondition); {
			case reason == v1alpha1.InUseReason && credential.Spec.SecretName != secret:
				a.say(warning, "Secret %q uses it too, so it stays", credential.Spec.SecretName)
				return true, nil
			case conditions.IsFalse(&credential, meta.ReadyCondition):
				return false, fmt.Errorf("%s: %s", reason, conditions.GetMessage(&credential, meta.ReadyCondition))
			}
			return false, nil
		}); err != nil {
			return err
		}
	}
	return nil
}
