// Package cluster runs a Kubernetes control plane, a Git server, Flux and
// Holdfast as local processes on loopback. The tests and the demo share it.
// There is no kubelet, so no pod runs.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

// Cluster is etcd, kube-apiserver, and the controllers that collect garbage,
// delete namespaces and aggregate roles.
type Cluster struct {
	// Client and Config are an administrator's, as is the file at Kubeconfig.
	Client     client.WithWatch
	Config     *rest.Config
	Kubeconfig string
	// TokenSigner is the PEM certificate that verifies service account tokens.
	TokenSigner string
	// Dir holds logs, repositories and all other state. Stop removes it.
	Dir string

	apiServerFlags []string

	mu    sync.Mutex
	stops []func() error
}

// Start starts a cluster with Holdfast's manifests installed, or cleans up and says why it could not.
// The API server gets further flags, each as name=value.
func Start(ctx context.Context, apiServerFlags ...string) (*Cluster, error) {
	return start(ctx, (*Cluster).InstallHoldfast, apiServerFlags)
}

// StartEmpty starts one with nothing installed.
func StartEmpty(ctx context.Context) (*Cluster, error) {
	return start(ctx, func(*Cluster, context.Context) error { return nil }, nil)
}

func start(ctx context.Context, install func(*Cluster, context.Context) error, apiServerFlags []string) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "holdfast-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), apiServerFlags: apiServerFlags}
	c.onStop(func() error { return os.RemoveAll(dir) })
	for _, step := range []func(*Cluster, context.Context) error{(*Cluster).startAPIServer, install, (*Cluster).startControllerManager} {
		if err := step(c, ctx); err != nil {
			return nil, errors.Join(err, c.Stop())
		}
	}
	return c, nil
}

// Stop ends everything that was started, in reverse order.
func (c *Cluster) Stop() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stop := range slices.Backward(c.stops) {
		err = errors.Join(err, stop())
	}
	c.stops = nil
	return err
}

func (c *Cluster) onStop(stop func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stops = append(c.stops, stop)
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	etcd, err := tools.Find(ctx, "etcd")
	if err != nil {
		return err
	}
	apiServer, err := tools.Find(ctx, "kube-apiserver")
	if err != nil {
		return err
	}
	policy := filepath.Join(c.Dir, "audit-policy.yaml")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlane:             envtest.ControlPlane{Etcd: &envtest.Etcd{Path: etcd}, APIServer: &envtest.APIServer{Path: apiServer}},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	env.ControlPlane.APIServer.Configure().
		Set("audit-policy-file", policy).Set("audit-log-path", c.auditLog()).Set("audit-log-maxsize", "10000").
		Set("shutdown-watch-termination-grace-period", "1s")
	for _, flag := range c.apiServerFlags {
		name, value, _ := strings.Cut(flag, "=")
		env.ControlPlane.APIServer.Configure().Set(name, value)
	}
	c.onStop(env.Stop)
	if c.Config, err = env.Start(); err != nil {
		return fmt.Errorf("starting the control plane: %w", err)
	}
	signer, err := os.ReadFile(filepath.Join(env.ControlPlane.APIServer.CertDir, "sa-signer.crt"))
	if err != nil {
		return err
	}
	c.TokenSigner = string(signer)

	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, sourcev1.AddToScheme, kustomizev1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	return os.WriteFile(c.Kubeconfig, env.KubeConfig, 0o600)
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	_, err := c.StartTool(ctx, "kube-controller-manager", "--kubeconfig="+c.Kubeconfig,
		"--controllers=garbagecollector,namespace,clusterrole-aggregation", "--concurrent-namespace-syncs=20", "--leader-elect=false", "--secure-port=0")
	return err
}

// Await polls check until it returns nil. After two minutes it returns check's last error.
func Await(ctx context.Context, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", err, last)
	}
	return nil
}
