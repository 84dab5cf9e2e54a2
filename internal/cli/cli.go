// Package cli is the holdfast command. Results go to standard output, and progress to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/holdfast-dev/holdfast/internal/version"
)

// fieldOwner does not start with "kubectl", whose fields Flux takes away.
const fieldOwner = "holdfast-cli"

// The exit codes, beside 0.
const (
	exitFailed = iota + 1
	exitUsage
	exitFound
	exitIncomplete
)

// exit is an error with its own exit code.
type exit struct {
	code int
	error
}

func exitf(code int, format string, args ...any) error {
	return exit{code, fmt.Errorf(format, args...)}
}

// app is what the commands share.
type app struct {
	input       io.Reader
	out, errOut io.Writer

	kube *genericclioptions.ConfigFlags
	// home is the controller's namespace.
	home          string
	allNamespaces bool
	timeout       time.Duration
	output        format
	yes           bool

	// connect sets these.
	client    client.Client
	namespace string
}

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	log.SetLogger(logr.Discard())
	a := &app{input: in, out: out, errOut: errOut}
	root, began := a.root(), false
	// As flux-holdfast or kubectl-holdfast, it is a plugin of that program.
	if host, isPlugin := strings.CutSuffix(filepath.Base(args[0]), "-holdfast"); isPlugin {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " holdfast"}
	}
	for _, cmd := range root.Commands() {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			began = true
			return run(cmd, args)
		}
	}
	root.SetArgs(args[1:])
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	a.say(failure, "%s", err)
	if e, ok := errors.AsType[exit](err); ok {
		return e.code
	} else if !began {
		a.say(" ", "see '%s --help'", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// Root returns the commands, for documenting them.
func Root() *cobra.Command { return (&app{}).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "See what Holdfast keeps, what a commit would do to it, and what is at risk",
		Long: `See what Holdfast keeps, what a commit would do to it, and what is at risk.
It prints no secret value, except the one that "get --value" or "get --set-aside" names.

Exit codes:
  0  Done, and nothing was found.
  1  It failed, was declined, or timed out.
  2  The command line is wrong.
  3  Something was found: a loss, a warning, an invalid manifest or a conflict.
  4  Incomplete: something could not be seen or was skipped.`,
		Version: version.String(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("holdfast {{.Version}}\n")
	root.SetIn(a.input)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	a.kube = genericclioptions.NewConfigFlags(true)
	a.kube.CacheDir = nil
	a.kube.AddFlags(root.PersistentFlags())
	root.PersistentFlags().StringVar(&a.home, "controller-namespace", "flux-system", "The namespace that the controller runs in, which says where the backup copies are.")
	root.AddCommand(a.get(), a.describe(), a.set(), a.rotate(), a.rollback(), a.resolve(), a.restore(), a.move(), a.reconcile(), a.suspend(), a.resume(), a.claim(), a.forget(),
		a.render(), a.plan(), a.doctor(), a.migrate(), a.export(), a.importRecords(), a.install())
	_ = root.RegisterFlagCompletionFunc("namespace", a.completing(func() client.ObjectList { return &corev1.NamespaceList{} })) // The flag exists.
	return root
}

func required(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.MarkFlagRequired(flag) // The flag exists.
	}
}
