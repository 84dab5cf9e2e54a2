package connect

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/fluxcd/pkg/auth"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
)

// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create

func init() { auth.EnableObjectLevelWorkloadIdentity() }

// Env is all of the outside that a store may use. No store reads the process's
// environment, files or a metadata server for credentials.
type Env struct {
	// Client is the controller's, uncached, and Config its configuration.
	Client client.Client
	Config *rest.Config
	// Namespace is the SecretBackend's, or "" for a ClusterSecretBackend.
	Namespace string
	// Transport is the base of every HTTP client. See NewTransport.
	Transport *http.Transport
}

// Locate returns the object that a reference means. A SecretBackend's is always in its own namespace.
func Locate(namespace string, ref v1alpha1.ObjectRef) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(namespace, ref.Namespace), Name: ref.Name}
}

// Secret returns a credential, without the white space that files and shells leave around it.
func (e Env) Secret(ctx context.Context, ref v1alpha1.SecretKeyRef) (string, error) {
	var secret corev1.Secret
	key := Locate(e.Namespace, ref.ObjectRef)
	if err := e.Client.Get(ctx, key, &secret); err != nil {
		return "", clusterError("read Secret", key, err)
	}
	if secret.Type == corev1.SecretTypeServiceAccountToken || secret.Type == v1alpha1.RecordType {
		return "", backend.Errorf(backend.Rejected, "Secret %s has type %s, which Holdfast sends nowhere", key, secret.Type)
	}
	value := strings.TrimSpace(strings.TrimPrefix(string(secret.Data[ref.Key]), "\ufeff"))
	if value == "" {
		return "", backend.Errorf(backend.Rejected, "Secret %s has nothing under key %q", key, ref.Key)
	}
	return value, nil
}

// Token returns a short-lived token of a ServiceAccount that only the audience accepts.
func (e Env) Token(ctx context.Context, ref v1alpha1.ObjectRef, audience string) (string, error) {
	account, err := e.serviceAccount(ctx, ref)
	if err != nil {
		return "", err
	}
	const shortest = 600
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{audience}, ExpirationSeconds: new(int64(shortest))}}
	if err := e.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", clusterError("get a token for ServiceAccount", client.ObjectKeyFromObject(account), err)
	}
	return request.Status.Token, nil
}

// WorkloadIdentity exchanges a ServiceAccount's token for a cloud's.
func (e Env) WorkloadIdentity(ctx context.Context, provider auth.Provider, ref v1alpha1.ObjectRef, options ...auth.Option) (auth.Token, error) {
	// Also proves that name and namespace are not empty, which would select the controller's identity.
	account, err := e.serviceAccount(ctx, ref)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(account)
	if _, err := provider.GetIdentity(*account); err != nil {
		return nil, backend.Errorf(backend.Rejected, "ServiceAccount %s: %s", key, err)
	}
	token, err := auth.GetAccessToken(ctx, provider, append(options,
		auth.WithClient(e.Client), auth.WithServiceAccountName(key.Name), auth.WithServiceAccountNamespace(key.Namespace))...)
	if err != nil {
		return nil, LoginError(err, "the token of ServiceAccount "+key.String()+" was not exchanged; check its annotations and the cloud's trust in it")
	}
	return token, nil
}

// serviceAccount reads a ServiceAccount, and refuses the controller's own.
func (e Env) serviceAccount(ctx context.Context, ref v1alpha1.ObjectRef) (*corev1.ServiceAccount, error) {
	key := Locate(e.Namespace, ref)
	account, self := &corev1.ServiceAccount{}, &authenticationv1.SelfSubjectReview{}
	if err := cmp.Or(e.Client.Get(ctx, key, account), e.Client.Create(ctx, self)); err != nil {
		return nil, clusterError("use ServiceAccount", key, err)
	}
	if self.Status.UserInfo.Username == "system:serviceaccount:"+key.Namespace+":"+key.Name {
		return nil, backend.Errorf(backend.Denied, "ServiceAccount %s is the controller's own; give the backend another", key)
	}
	return account, nil
}

func clusterError(action string, key client.ObjectKey, err error) error {
	return backend.Errorf(backend.Unavailable, "cannot %s %s: %s", action, key, cmp.Or(string(apierrors.ReasonForError(err)), Safe(err).Message))
}
