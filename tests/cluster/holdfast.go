package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

// Namespace is where Flux and Holdfast are installed.
const Namespace = "flux-system"

// BuildController builds the commands from the checkout, and returns holdfast-controller's path. holdfast is beside it.
// They have the race detector if the caller has.
func BuildController(ctx context.Context) (string, error) {
	path := filepath.Join(tools.Root(), "bin", v1alpha1.ControllerName)
	info, known := debug.ReadBuildInfo()
	race := known && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return path, tools.Run(ctx, "Building Holdfast", "go", "-C", tools.Root(), "build", fmt.Sprint("-race=", race), "-o", filepath.Dir(path)+"/", "./cmd/...")
}

// Build returns what kustomize makes of a folder.
func Build(folder string) (string, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		return "", err
	}
	manifests, err := resources.AsYaml()
	return string(manifests), err
}

// InstallHoldfast applies config/default.
func (c *Cluster) InstallHoldfast(ctx context.Context) error {
	manifests, err := Build(filepath.Join(tools.Root(), "config", "default"))
	if err != nil {
		return err
	}
	if err := c.CreateNamespace(ctx, Namespace); err != nil {
		return err
	}
	return c.Apply(ctx, "", manifests)
}

// ControllerConfig returns credentials of the controller's service account,
// which has the shipped roles and no others.
func (c *Cluster) ControllerConfig(ctx context.Context) (*rest.Config, error) {
	return c.ConfigOf(ctx, Namespace, v1alpha1.ControllerName)
}

// ConfigOf returns credentials of a service account.
func (c *Cluster) ConfigOf(ctx context.Context, namespace, name string) (*rest.Config, error) {
	const week = 7 * 24 * 60 * 60
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(week))}}
	if err := c.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = token.Status.Token
	return config, nil
}

// Controller says how to run holdfast-controller.
type Controller struct {
	// Path is the result of BuildController.
	Path string
	// Config replaces ControllerConfig, for going through a proxy.
	Config *rest.Config
	// Only confines the controller to a namespace.
	Only      string
	Args, Env []string
}

// StartController runs holdfast-controller.
func (c *Cluster) StartController(ctx context.Context, options Controller) (p *Process, err error) {
	config := options.Config
	if config == nil {
		if config, err = c.ControllerConfig(ctx); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(c.Dir, "credentials-")
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"local": {Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		CurrentContext: "local",
	}, kubeconfig); err != nil {
		return nil, err
	}

	namespace, args := Namespace, append([]string{"--metrics-addr=0", "--health-addr=0"}, options.Args...)
	if options.Only != "" {
		namespace, args = options.Only, append(args, "--watch-all-namespaces=false")
	}
	return c.start(options.Path, append([]string{"KUBECONFIG=" + kubeconfig, "RUNTIME_NAMESPACE=" + namespace}, options.Env...), args)
}

// AwaitWorkers waits until a controller's caches are filled and it begins on GeneratedSecrets, and returns when that was.
func (p *Process) AwaitWorkers(ctx context.Context) (time.Time, error) {
	var entry struct {
		Msg, Controller string
		TS              time.Time
	}
	err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		log, err := os.ReadFile(p.Log)
		for line := range bytes.Lines(log) {
			if json.Unmarshal(line, &entry) == nil && entry.Msg == "Starting workers" && entry.Controller == "generatedsecret" {
				return true, nil
			}
		}
		return false, err
	})
	return entry.TS, err
}
