package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	runtimeclient "github.com/fluxcd/pkg/runtime/client"
	runtimectrl "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/leaderelection"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/spf13/pflag"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

type options struct {
	metricsAddr, healthAddr, eventsAddr     string
	concurrent, concurrentJobs              int
	defaultGrace, issueTimeout, giveUpAfter time.Duration
	gracefulShutdown                        time.Duration
	guard, version                          bool
	guardOwners                             []string
	recordLabels                            map[string]string
	deployment                              string
	backupNamespace, backupRetention        string

	client      runtimeclient.Options
	log         logger.Options
	leader      leaderelection.Options
	rateLimiter runtimectrl.RateLimiterOptions
	watch       runtimectrl.WatchOptions

	// complete sets these. namespace is the controller's own, and watched is "" for all.
	namespace, watched string
	retention          time.Duration
	shard              labels.Selector
	ownerKinds         []schema.GroupKind
}

func (o *options) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.metricsAddr, "metrics-addr", ":8080", "The address of the metrics endpoint, or 0 for none.")
	flags.StringVar(&o.healthAddr, "health-addr", ":9440", "The address of the health endpoints, or 0 for none.")
	flags.StringVar(&o.eventsAddr, "events-addr", "", "The URL of Flux's notification-controller.")
	flags.IntVar(&o.concurrent, "concurrent", 16, "The number of objects reconciled at once.")
	flags.IntVar(&o.concurrentJobs, "concurrent-jobs", 2, "The number of RSA keys and password hashes computed at once. A hash can take 128 MiB.")
	flags.DurationVar(&o.gracefulShutdown, "graceful-shutdown-timeout", 20*time.Second, "How long running reconciles get to finish on shutdown.")
	flags.DurationVar(&o.defaultGrace, "default-grace-period", time.Hour, "The grace period of a value that sets none.")
	flags.DurationVar(&o.issueTimeout, "issue-timeout", 20*time.Second, "How long an attempt to issue a credential may take.")
	flags.DurationVar(&o.giveUpAfter, "revocation-timeout", 5*time.Minute, "How long a failing revocation may hold up the deletion of a namespace.")
	flags.StringToStringVar(&o.recordLabels, "record-labels", nil, "Labels to set on every record, on backup copies and on their namespace, as key=value, for policies that demand them.")
	flags.StringVar(&o.backupNamespace, "backup-namespace", v1alpha1.DefaultBackupNamespace, "The namespace for a copy of each record, or empty for none. Only administrators must be able to read it.")
	flags.StringVar(&o.backupRetention, "backup-retention", "30d", "How long a backup copy is kept after its namespace has gone.")
	flags.BoolVar(&o.guard, "guard", true, "Keep Flux from pruning Secrets that other controllers fill, and report those that would go with their owner.")
	flags.StringSliceVar(&o.guardOwners, "guard-owners", nil, "Kinds of owner, as Kind.group, to exempt from pruning. The controller needs get and patch on them.")
	flags.StringVar(&o.deployment, "deployment", "", "The controller's own Deployment. If that is deleted, it removes its finalizers before it ends.")
	flags.BoolVar(&o.version, "version", false, "Print the version and exit.")
	o.client.BindFlags(flags)
	o.log.BindFlags(flags)
	o.leader.BindFlags(flags)
	o.rateLimiter.BindFlags(flags)
	// Flux's default is 15 minutes. A Secret that cannot be written may be missing, or hold a certificate that is about to expire.
	o.rateLimiter.MaxRetryDelay = time.Minute
	flags.Lookup("max-retry-delay").DefValue = o.rateLimiter.MaxRetryDelay.String()
	o.watch.BindFlags(flags)
	flags.Lookup("watch-configs-label-selector").Hidden = true // Comes with the others; every Secret is watched.
}

func (o *options) complete() (err error) {
	namespace := os.Getenv(runtimectrl.EnvRuntimeNamespace)
	if o.namespace = cmp.Or(namespace, "flux-system"); !o.watch.AllNamespaces {
		o.watched, o.backupNamespace = namespace, ""
	}
	if o.retention, err = v1alpha1.Duration(o.backupRetention).Parse(); err != nil || o.retention < time.Second {
		return errors.New("--backup-retention must be a duration from 1s to 36500d, such as 30d")
	}
	switch events, err := url.Parse(o.eventsAddr); {
	case !o.watch.AllNamespaces && namespace == "":
		return errors.New("--watch-all-namespaces=false needs RUNTIME_NAMESPACE")
	case o.defaultGrace < 0 || o.issueTimeout < time.Second || o.giveUpAfter < 0:
		return errors.New("--default-grace-period and --revocation-timeout must not be negative, and --issue-timeout must be at least 1s")
	case o.backupNamespace != "" && (len(validation.IsDNS1123Label(o.backupNamespace)) > 0 || o.backupNamespace == o.namespace):
		return errors.New("--backup-namespace must be empty, or the name of another namespace than the controller's, which uninstalling deletes")
	case o.concurrentJobs < 1:
		return errors.New("--concurrent-jobs must be at least 1")
	case o.eventsAddr != "" && (err != nil || events.Host == ""):
		return errors.New("--events-addr must be a URL, such as http://notification-controller.flux-system.svc.cluster.local./")
	}
	if err := metavalidation.ValidateLabels(o.recordLabels, field.NewPath("--record-labels")).ToAggregate(); err != nil {
		return err
	}
	for _, text := range o.guardOwners {
		kind := schema.ParseGroupKind(strings.TrimSpace(text))
		if kind.Kind == strings.ToLower(kind.Kind) || strings.Contains(text, "/") {
			return fmt.Errorf("--guard-owners: %q is not a kind and its group, such as RabbitmqCluster.rabbitmq.com", text)
		}
		o.ownerKinds = append(o.ownerKinds, kind)
	}
	if o.shard, err = runtimectrl.GetWatchSelector(o.watch); err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	return nil
}
