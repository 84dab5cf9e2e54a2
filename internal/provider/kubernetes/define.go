// Package kubernetes keeps entries as the Secrets of one namespace.
package kubernetes

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Provider describes the store.
var Provider = connect.Provider{
	Field:  "kubernetes",
	IsSet:  func(s *v1alpha1.SecretBackendSpec) bool { return s.Kubernetes != nil },
	Define: func(s *v1alpha1.SecretBackendSpec) (*connect.Definition, error) { return define(*s.Kubernetes) },
}

func define(spec v1alpha1.KubernetesStore) (*connect.Definition, error) {
	ref := spec.KubeConfigSecretRef
	d := &connect.Definition{Location: "kubernetes " + spec.Namespace, Fields: true, Separator: "/", CheckKey: checkKey}
	if ref == nil {
		d.ClusterOnly, d.SetAside = "spec.kubernetes without kubeConfigSecretRef", spec.Namespace
	} else {
		d.Secrets = []v1alpha1.ObjectRef{ref.ObjectRef}
	}
	d.Open = func(ctx context.Context, env connect.Env) (backend.Client, error) {
		config, server := env.Config, ""
		if ref != nil {
			kubeconfig, err := env.Secret(ctx, *ref)
			if err != nil {
				return nil, err
			}
			if config, err = remoteConfig(kubeconfig); err != nil {
				return nil, err
			}
			server = config.Host
			config.Dial, config.QPS, config.WarningHandlerWithContext = env.Transport.DialContext, -1, rest.NoWarnings{}
		}
		transport, err := rest.TransportFor(config)
		if err != nil {
			return nil, backend.Errorf(backend.Rejected, "the kubeconfig's certificates or key do not parse")
		}
		client, err := corev1client.NewForConfigAndClient(config, connect.Guard(transport))
		if err != nil {
			return nil, err
		}
		return store{client.Secrets(spec.Namespace), server}, nil
	}
	return d, nil
}

// secretName encodes slashes as dots. No namespace has a dot in its name, so that
// cannot carry a key into another namespace's prefix.
func secretName(key string) string { return strings.ReplaceAll(key, "/", ".") }

func checkKey(key string) error {
	if name := secretName(key); len(validation.IsDNS1123Subdomain(name)) > 0 || record.IsName(name) {
		return errors.New("must be a Secret's name, with slashes allowed in place of dots, and not a record's")
	}
	return nil
}

// remoteConfig admits only a kubeconfig that is complete in itself. Any other
// would run a program or read a file of the controller's, such as its token.
func remoteConfig(kubeconfig string) (*rest.Config, error) {
	refuse := func(why string) (*rest.Config, error) {
		return nil, backend.Errorf(backend.Rejected, "the kubeconfig %s", why)
	}
	file, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return refuse("does not parse")
	}
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile+user.ClientCertificate+user.ClientKey != "" {
			return refuse("names a plugin or a file; put a token or a certificate in it instead")
		}
	}
	for _, cluster := range file.Clusters {
		if _, err := connect.Address(cluster.Server, false); err != nil || cluster.CertificateAuthority+cluster.ProxyURL != "" || cluster.InsecureSkipTLSVerify {
			return refuse("needs an https:// server that is verified, with no proxy-url and any CA in certificate-authority-data")
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return refuse("has no complete current context")
	}
	return config, nil
}
