package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// providers converts each provider that Holdfast has. References to Secrets and
// ServiceAccounts are spelled alike on both sides, so they decode into Holdfast's types.
var providers = map[string]func(*store, any) error{
	"vault":      provider(vaultProvider.convert),
	"azurekv":    provider(azureProvider.convert),
	"aws":        provider(awsProvider.convert),
	"gcpsm":      provider(gcpProvider.convert),
	"kubernetes": provider(kubernetesProvider.convert),
}

func provider[P any](convert func(P, *store) error) func(*store, any) error {
	return func(s *store, from any) error {
		p, err := decode[P]("the provider", from)
		if err != nil {
			return err
		}
		return convert(p, s)
	}
}

var errAmbient = errors.New("it names no Secret or ServiceAccount to log in with, and Holdfast never lends its own identity")

// unlessDefault returns "" for a default, which need not be spelled out.
func unlessDefault(value, standard string) string {
	if value == standard {
		return ""
	}
	return value
}

// accountRef is a ServiceAccount. Holdfast chooses the audience of its tokens itself.
type accountRef struct {
	Name      string   `json:"name"`
	Namespace string   `json:"namespace"`
	Audiences []string `json:"audiences"`
}

func (r accountRef) ref() *v1alpha1.ObjectRef {
	return &v1alpha1.ObjectRef{Name: r.Name, Namespace: r.Namespace}
}

type vaultProvider struct {
	Server     string `json:"server"`
	Path       string `json:"path"`
	Version    string `json:"version"`
	Namespace  string `json:"namespace"`
	CAProvider *struct {
		Type      string `json:"type"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Key       string `json:"key"`
	} `json:"caProvider"`
	Auth struct {
		TokenSecretRef *v1alpha1.SecretKeyRef `json:"tokenSecretRef"`
		AppRole        *struct {
			Path      string                `json:"path"`
			RoleID    string                `json:"roleId"`
			SecretRef v1alpha1.SecretKeyRef `json:"secretRef"`
		} `json:"appRole"`
		Kubernetes *struct {
			MountPath         string     `json:"mountPath"`
			Role              string     `json:"role"`
			ServiceAccountRef accountRef `json:"serviceAccountRef"`
		} `json:"kubernetes"`
		JWT *struct {
			Path  string `json:"path"`
			Role  string `json:"role"`
			Token struct {
				ServiceAccountRef accountRef `json:"serviceAccountRef"`
				Audiences         []string   `json:"audiences"`
				ExpirationSeconds int64      `json:"expirationSeconds"`
			} `json:"kubernetesServiceAccountToken"`
		} `json:"jwt"`
	} `json:"auth"`
}

func (p vaultProvider) convert(s *store) error {
	mount := strings.Trim(p.Path, "/")
	switch {
	case cmp.Or(p.Version, "v2") != "v2":
		return errors.New("Holdfast needs version 2 of the KV engine")
	case mount == "" || strings.HasSuffix(mount, "/data"):
		return errors.New("its path does not name the mount, and a backend has only one")
	case p.CAProvider != nil && p.CAProvider.Type != "Secret":
		return errors.New("Holdfast reads a CA only from a Secret")
	}
	vault := &v1alpha1.Vault{Address: p.Server, Mount: unlessDefault(mount, "secret"), Namespace: p.Namespace, Insecure: strings.HasPrefix(p.Server, "http://")}
	if ca := p.CAProvider; ca != nil {
		vault.CASecretRef = &v1alpha1.SecretKeyRef{ObjectRef: v1alpha1.ObjectRef{Name: ca.Name, Namespace: ca.Namespace}, Key: ca.Key}
	}
	role := func(name, mount string, account accountRef) *v1alpha1.VaultRole {
		s.notef("Holdfast's tokens have the audience `vault`; let Vault's role %q accept it", name)
		return &v1alpha1.VaultRole{Role: name, Mount: mount, ServiceAccountRef: *account.ref()}
	}
	switch auth := p.Auth; {
	case auth.TokenSecretRef != nil:
		vault.Auth.TokenSecretRef = auth.TokenSecretRef
	case auth.AppRole != nil:
		vault.Auth.AppRole = &v1alpha1.VaultAppRole{RoleID: auth.AppRole.RoleID, SecretIDRef: auth.AppRole.SecretRef, Mount: unlessDefault(auth.AppRole.Path, "approle")}
	case auth.Kubernetes != nil && auth.Kubernetes.ServiceAccountRef.Name != "":
		vault.Auth.Kubernetes = role(auth.Kubernetes.Role, unlessDefault(auth.Kubernetes.MountPath, "kubernetes"), auth.Kubernetes.ServiceAccountRef)
	case auth.JWT != nil:
		vault.Auth.JWT = role(auth.JWT.Role, unlessDefault(auth.JWT.Path, "jwt"), auth.JWT.Token.ServiceAccountRef)
	default:
		return errAmbient
	}
	s.spec.Vault = vault
	return nil
}

type azureProvider struct {
	VaultURL          string      `json:"vaultUrl"`
	AuthType          string      `json:"authType"`
	TenantID          string      `json:"tenantId"`
	EnvironmentType   string      `json:"environmentType"`
	UseAzureSDK       bool        `json:"useAzureSDK"`
	AuthSecretRef     fields      `json:"authSecretRef"`
	ServiceAccountRef *accountRef `json:"serviceAccountRef"`
}

func (p azureProvider) convert(s *store) error {
	switch {
	case p.AuthSecretRef != nil:
		return errors.New("its client ID is in a Secret, and Holdfast needs it in the manifest")
	case p.AuthType != "WorkloadIdentity" || p.ServiceAccountRef == nil:
		return errAmbient
	}
	if p.TenantID != "" {
		s.notef("Holdfast takes the tenant from the ServiceAccount; annotate %q with azure.workload.identity/tenant-id: %s", p.ServiceAccountRef.Name, p.TenantID)
	}
	if cmp.Or(p.EnvironmentType, "PublicCloud") != "PublicCloud" {
		s.notef("for %s, set AZURE_AUTHORITY_HOST on the controller", p.EnvironmentType)
	}
	s.spec.AzureKeyVault = &v1alpha1.AzureKeyVault{Address: p.VaultURL, Auth: v1alpha1.AzureAuth{ServiceAccountRef: p.ServiceAccountRef.ref()}}
	return nil
}

type awsProvider struct {
	Service string `json:"service"`
	Region  string `json:"region"`
	// SecretsManager says only how to delete entries, which Holdfast never does.
	SecretsManager struct {
		ForceDeleteWithoutRecovery bool  `json:"forceDeleteWithoutRecovery"`
		RecoveryWindowInDays       int64 `json:"recoveryWindowInDays"`
	} `json:"secretsManager"`
	Auth struct {
		SecretRef *struct {
			ID     v1alpha1.SecretKeyRef `json:"accessKeyIDSecretRef"`
			Secret v1alpha1.SecretKeyRef `json:"secretAccessKeySecretRef"`
		} `json:"secretRef"`
		JWT *struct {
			ServiceAccountRef accountRef `json:"serviceAccountRef"`
		} `json:"jwt"`
	} `json:"auth"`
}

func (p awsProvider) convert(s *store) error {
	aws := &v1alpha1.AWSSecretsManager{Region: p.Region}
	switch {
	case p.Service != "SecretsManager":
		return fmt.Errorf("Holdfast has no backend for the service %q", p.Service)
	case p.Auth.SecretRef != nil:
		aws.Auth.AccessKey = &v1alpha1.AWSAccessKey{IDRef: p.Auth.SecretRef.ID, SecretRef: p.Auth.SecretRef.Secret}
	case p.Auth.JWT != nil:
		aws.Auth.ServiceAccountRef = p.Auth.JWT.ServiceAccountRef.ref()
	default:
		return errAmbient
	}
	s.spec.AWSSecretsManager = aws
	return nil
}

type gcpProvider struct {
	ProjectID string `json:"projectID"`
	Auth      struct {
		SecretRef *struct {
			Key v1alpha1.SecretKeyRef `json:"secretAccessKeySecretRef"`
		} `json:"secretRef"`
		// Holdfast learns which cluster it is in from GKE.
		WorkloadIdentity *struct {
			ServiceAccountRef accountRef `json:"serviceAccountRef"`
			ClusterLocation   string     `json:"clusterLocation"`
			ClusterName       string     `json:"clusterName"`
			ClusterProjectID  string     `json:"clusterProjectID"`
		} `json:"workloadIdentity"`
	} `json:"auth"`
}

func (p gcpProvider) convert(s *store) error {
	gcp := &v1alpha1.GCPSecretManager{Project: p.ProjectID}
	switch {
	case p.Auth.SecretRef != nil:
		gcp.Auth.KeySecretRef = &p.Auth.SecretRef.Key
	case p.Auth.WorkloadIdentity != nil:
		gcp.Auth.ServiceAccountRef = p.Auth.WorkloadIdentity.ServiceAccountRef.ref()
	default:
		return errAmbient
	}
	s.spec.GCPSecretManager = gcp
	return nil
}

type kubernetesProvider struct {
	RemoteNamespace string                 `json:"remoteNamespace"`
	AuthRef         *v1alpha1.SecretKeyRef `json:"authRef"`
	Auth            fields                 `json:"auth"`
	Server          fields                 `json:"server"`
}

func (p kubernetesProvider) convert(s *store) error {
	if p.AuthRef == nil {
		return errors.New("Holdfast reaches another cluster only with a kubeconfig, and another namespace with fromSecret")
	}
	s.spec.Kubernetes = &v1alpha1.KubernetesStore{Namespace: cmp.Or(p.RemoteNamespace, "default"), KubeConfigSecretRef: p.AuthRef}
	return nil
}
