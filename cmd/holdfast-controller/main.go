// Command holdfast-controller generates Kubernetes secret values once and keeps them.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	runtimeclient "github.com/fluxcd/pkg/runtime/client"
	runtimectrl "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/leaderelection"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/fluxcd/pkg/runtime/probes"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/controllers/backup"
	"github.com/holdfast-dev/holdfast/controllers/generatedsecret"
	"github.com/holdfast-dev/holdfast/controllers/guard"
	"github.com/holdfast-dev/holdfast/controllers/issuedcredential"
	"github.com/holdfast-dev/holdfast/controllers/secretbackend"
	"github.com/holdfast-dev/holdfast/internal/backoff"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/broker/jobs"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/metrics"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/pruned"
	"github.com/holdfast-dev/holdfast/internal/kube/uninstall"
	"github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
	"github.com/holdfast-dev/holdfast/internal/version"
)

// letGoTimeout, with --graceful-shutdown-timeout, fits in the pod's 30 seconds of grace.
const letGoTimeout = 9 * time.Second

// gcPercent trades a little CPU for memory. The heap is mostly caches, which Go's default would let double.
const gcPercent = 40

func main() {
	var o options
	o.bind(pflag.CommandLine)
	pflag.Parse()
	if o.version {
		fmt.Println(v1alpha1.ControllerName, version.String())
		return
	}
	logger.SetLogger(logger.NewLogger(o.log))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	backoff.Randomize()

	if err := run(ctrl.SetupSignalHandler(), o); err != nil {
		ctrl.Log.Error(err, "the controller stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	if err := o.complete(); err != nil {
		return err
	}
	mgr, err := newManager(o)
	if err != nil {
		return err
	}
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	if err := setUp(ctrl.LoggerInto(ctx, ctrl.Log), mgr, live, o); err != nil {
		return err
	}
	deployment := client.ObjectKey{Namespace: o.namespace, Name: o.deployment}
	if o.deployment != "" {
		if err := uninstall.CheckDeployment(ctx, live, deployment); err != nil {
			ctrl.Log.Error(err, "--deployment must name the controller's own Deployment; uninstalling will leave its finalizers")
			o.deployment = ""
		}
	}
	ctrl.Log.Info("starting", "version", version.String())
	if err = mgr.Start(ctx); o.deployment == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), letGoTimeout)
	defer cancel()
	return errors.Join(err, uninstall.LetGo(ctx, live, deployment, o.watched, o.shard))
}

func setUp(ctx context.Context, mgr ctrl.Manager, live client.Client, o options) error {
	events, eventsErr := notify.New(ctrl.Log, live, o.eventsAddr, o.namespace)
	index, indexErr := inventory.New(ctx, mgr.GetConfig(), o.watched)
	deletions := pruned.NewDeletions()
	secrets, secretsErr := caches.NewSecretCache(mgr, o.watched, deletions)
	served, servedErr := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err := errors.Join(eventsErr, indexErr, secretsErr, servedErr); err != nil {
		return err
	}
	cached := &caches.Set{Objects: mgr.GetCache(), Secrets: secrets, Inventory: index, Namespace: o.watched}
	connector := &backends.Connector{
		Caches: cached, Pool: pool.New(ctx), Define: provider.Define, Namespace: o.namespace,
		Env: connect.Env{Client: live, Config: mgr.GetConfig(), Transport: connect.NewTransport()},
	}
	issuing := &issuers.Settings{APIReader: live, Process: rand.Text(), Timeout: o.issueTimeout, DefaultGrace: o.defaultGrace, GiveUpAfter: o.giveUpAfter, Confined: o.watched != ""}
	keeper := &backups.Keeper{Namespace: o.backupNamespace, Home: o.namespace, Labels: o.recordLabels, Client: mgr.GetClient(), Live: live, Caches: cached, Appliers: index.Appliers}
	generated := &generatedsecret.Reconciler{
		Client: mgr.GetClient(), Live: live, Discovery: served, Events: events, Caches: cached, Backends: connector, Issuers: issuing,
		Backups: keeper, Pruned: pruned.NewFinder(deletions, secrets.Metadata, live),
		Jobs: jobs.New(ctx, o.concurrentJobs), Shard: o.shard, DefaultGrace: o.defaultGrace, RecordLabels: o.recordLabels,
	}
	checks := &secretbackend.Reconciler{Client: mgr.GetClient(), Events: events, Caches: cached, Backends: connector, Shard: o.shard}
	credentials := &issuedcredential.Reconciler{Client: mgr.GetClient(), APIReader: live, Events: events, Caches: cached, Backends: connector, Issuers: issuing, Backups: keeper}
	guarding := &guard.Reconciler{Client: live, Secrets: secrets, Inventory: index, Events: events, Namespace: o.namespace, OwnerKinds: o.ownerKinds}

	ctrlmetrics.Registry.MustRegister(metrics.Collector{Cache: mgr.GetCache(), Shard: o.shard, Elected: mgr.Elected(), GuardStates: guarding.States, BackupNamespace: o.backupNamespace}, pool.Calls, notify.Dropped)
	probes.SetupChecks(mgr, ctrl.Log)
	workers := func(n int) controller.Options {
		return controller.Options{MaxConcurrentReconciles: n, RateLimiter: runtimectrl.GetRateLimiter(o.rateLimiter)}
	}
	err := cmp.Or(mgr.Add(events), cached.IndexFields(ctx), connector.IndexFields(ctx), generated.SetupWithManager(mgr, workers(o.concurrent)), checks.SetupWithManager(mgr))
	// IssuedCredentials, released Secrets and other people's have no shard, so they are the work of the one that takes unlabelled objects.
	if err == nil && o.shard.Matches(labels.Set{}) {
		tending := &backup.Reconciler{Keeper: keeper, Retention: o.retention}
		if err = cmp.Or(credentials.SetupWithManager(mgr, workers(o.concurrent)), tending.SetupWithManager(mgr, workers(o.concurrent))); err == nil && o.guard {
			err = guarding.SetupWithManager(ctx, mgr, workers(1))
		}
	}
	return err
}

func newManager(o options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	lease := v1alpha1.ControllerName + "-leader-election"
	if o.watch.LabelSelector != "" {
		lease = leaderelection.GenerateID(lease, o.watch.LabelSelector)
	}

	config := runtimeclient.GetConfigOrDie(o.client)
	config.WarningHandlerWithContext = rest.NoWarnings{} // An admission warning can quote a Secret.

	return ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme,
		Cache:  caches.Options(o.watched),
		// Otherwise the reconcile that follows a write would often see the state before it.
		Client:                        client.Options{Cache: &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}},
		Metrics:                       metricsserver.Options{BindAddress: o.metricsAddr},
		HealthProbeBindAddress:        o.healthAddr,
		GracefulShutdownTimeout:       &o.gracefulShutdown,
		LeaderElection:                o.leader.Enable,
		LeaderElectionID:              lease,
		LeaderElectionNamespace:       o.namespace,
		LeaderElectionReleaseOnCancel: o.leader.ReleaseOnCancel,
		LeaseDuration:                 &o.leader.LeaseDuration,
		RenewDeadline:                 &o.leader.RenewDeadline,
		RetryPeriod:                   &o.leader.RetryPeriod,
	})
}
