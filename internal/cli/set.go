package cli

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/client-go/util/retry"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// mostBytes leaves room in a record for the value, its previous one and its encoding.
const mostBytes = 128 << 10

func (a *app) set() *cobra.Command {
	var name, path string
	cmd := &cobra.Command{
		Use: "set NAME --value VALUE", Short: "Give a value your own bytes",
		Long: "Give a value its bytes, such as a vendor's new API key, from a hidden prompt, standard input or a file, and wait until the Secret has them.\n" +
			"It is a new version like any other: stores, `previous`, readers and rollouts follow. One line from standard input loses its line\n" +
			"break, and a file is taken as it is. It takes the right to write Secrets in the namespace, and at most 128 KiB.",
		Example: "  holdfast set shop --value api_key\n  pass show stripe | holdfast set shop --value api_key --yes\n  holdfast set shop --value licence --from-file licence.key",
		RunE: a.onObject(func(ctx context.Context, obj *v1alpha1.GeneratedSecret) error {
			return a.setValue(ctx, obj, name, path)
		}),
	}
	cmd.Flags().StringVar(&name, "value", "", "The value's name.")
	cmd.Flags().StringVar(&path, "from-file", "", "The file that has the bytes.")
	required(cmd, "value")
	a.asks(cmd)
	return a.waits(cmd)
}

func (a *app) setValue(ctx context.Context, obj *v1alpha1.GeneratedSecret, name, path string) error {
	facts, given, err := a.prepare(ctx, obj, order.Set, name)
	if err != nil {
		return err
	}
	data, err := a.readBytes(given.Value, path)
	if err != nil {
		return err
	}
	present := plan.Starting(facts).Values
	if err := value.CheckBytes(provider.Requests.Of(obj), given.Value, data, present, time.Now()); err != nil {
		return fmt.Errorf("the input %w", err)
	}
	if bytes.Equal(present[given.Value].Data, data) {
		return a.outcomeOfSet(obj, given.Value, "has those bytes already")
	}
	if given.Version > 0 {
		if !a.yes && path == "" && !a.isTerminal() {
			return fmt.Errorf("nothing was changed; %q has a value, and standard input cannot also answer a question, so pass --yes to replace it", given.Value)
		}
		if err := a.confirm(ctx, consequences(facts, given)...); err != nil {
			return err
		}
	}
	if err := a.offer(ctx, obj, given.Value, data); err != nil {
		return err
	}

	isRecorded := func(place history.Place) bool {
		return place.Stored() != nil && bytes.Equal(place.Stored().Values[given.Value].Data, data)
	}
	if err := a.carryOut(ctx, obj, given, isRecorded); err != nil {
		return fmt.Errorf("%w; the bytes are set aside, where `holdfast forget %s --set-aside` drops them", err, obj.Name)
	}
	if err := a.awaitReported(ctx, obj, given); err != nil {
		return err
	}
	return a.outcomeOfSet(obj, given.Value, "is set")
}

func (a *app) outcomeOfSet(obj *v1alpha1.GeneratedSecret, name, done string) error {
	if !conditions.IsReady(obj) {
		return exitf(exitIncomplete, "%q is in the record, and the object is not Ready yet: %s", name, notReady(obj))
	}
	a.say(success, "%q %s", name, done)
	return nil
}

func (a *app) isTerminal() bool {
	file, isFile := a.input.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// offer sets bytes aside in an object's record, for an order to take.
func (a *app) offer(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string, data []byte) error {
	isStale := func(err error) bool { return errors.Is(err, writer.ErrStale) }
	return retry.OnError(retry.DefaultRetry, isStale, func() error {
		place, err := a.scope(false).Place(ctx, obj.Namespace, obj.SecretName())
		if err != nil {
			return err
		}
		next, err := history.Offer(obj, place, record.Aside{Key: name, Data: data, From: record.CommandSide, At: time.Now().UTC()}, rand.Text())
		if err != nil {
			return err
		}
		return writer.Writer{Records: a.client}.Store(ctx, obj.Namespace, place.Record, next)
	})
}

func (a *app) readBytes(name, path string) (data []byte, err error) {
	switch {
	case path != "":
		file, err := os.Open(filepath.Clean(path))
		if err != nil {
			return nil, fmt.Errorf("--from-file cannot be opened: %w", errors.Unwrap(err)) // The name may be the value itself, so it is not quoted.
		}
		defer func() { _ = file.Close() }()
		if data, err = io.ReadAll(io.LimitReader(file, mostBytes+1)); err != nil {
			return nil, err
		}
	case a.isTerminal():
		_, _ = fmt.Fprintf(a.errOut, "%s: ", name)
		data, err = term.ReadPassword(int(a.input.(*os.File).Fd()))
		_, _ = fmt.Fprintln(a.errOut)
	default:
		data, err = io.ReadAll(io.LimitReader(a.input, mostBytes+1))
		if line, rest, _ := bytes.Cut(data, []byte("\n")); len(rest) == 0 && len(data) <= mostBytes && len(line) < len(data) && utf8.Valid(line) {
			data = bytes.TrimSuffix(line, []byte("\r"))
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(data) == 0:
		return nil, errors.New("the input is empty")
	case len(data) > mostBytes:
		return nil, errors.New("the input is longer than 128 KiB")
	case ownership.IsCiphertext(data):
		return nil, errors.New("the input is SOPS ciphertext; decrypt it first")
	}
	return data, nil
}
