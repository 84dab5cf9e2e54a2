package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
)

// online returns a RunE that connects to the cluster first.
func (a *app) online(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

func (a *app) connect() error {
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return err
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{} // A warning can quote a Secret.
	if a.namespace, _, err = a.kube.ToRawKubeConfigLoader().Namespace(); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), kustomizev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	a.client, err = client.New(config, client.Options{Scheme: scheme, FieldOwner: fieldOwner})
	return err
}

// in returns the app for another namespace.
func (a *app) in(namespace string) *app {
	other := *a
	other.namespace = namespace
	return &other
}

// atOnce is how many objects a command for many waits for at a time.
const atOnce = 16

// forEach does something n times, and tells of every failure. outcome says what those come to.
func (a *app) forEach(ctx context.Context, n int, outcome string, do func(i int) error) error {
	failures := make([]error, n)
	workqueue.ParallelizeUntil(ctx, atOnce, n, func(i int) { failures[i] = do(i) })
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) == 0 {
		return ctx.Err()
	}
	for _, err := range failures {
		a.say(failure, "%s", err)
	}
	return exitf(exitFound, "%d of %d %s", len(failures), n, outcome)
}

// scope returns a reader of the namespace, or of all.
func (a *app) scope(all bool) *survey.Cluster {
	if all {
		return &survey.Cluster{Client: a.client, Fallback: []string{a.namespace}}
	}
	return &survey.Cluster{Client: a.client, Namespace: a.namespace}
}

// unseen is the error of a command that has reported all that it could see.
func unseen(cluster *survey.Cluster) error {
	if len(cluster.Unseen) == 0 {
		return nil
	}
	return exitf(exitIncomplete, "this is incomplete: it could not see %s", strings.Join(cluster.Unseen, "; "))
}

func (a *app) object(ctx context.Context, name string) (*v1alpha1.GeneratedSecret, error) {
	obj := &v1alpha1.GeneratedSecret{}
	switch err := a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, obj); {
	case apimeta.IsNoMatchError(err):
		return nil, errNotInstalled
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("namespace %q has no GeneratedSecret %q", a.namespace, name)
	default:
		return obj, err
	}
}

var errNotInstalled = errors.New("Holdfast's CRDs are not installed in this cluster")
