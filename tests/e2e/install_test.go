package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	catalogue "github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/tests/cluster"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

func TestSamplesAndDocumentedManifestsWork(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"config/samples/*.yaml", "README.md", "docs/*.md", "docs/*/*.md"} {
		matches, _ := filepath.Glob(filepath.Join(tools.Root(), pattern))
		paths = append(paths, matches...)
	}
	e := setup(t)
	v := e.withVault()
	e.patch(e.secretRef("vault"), "test", `{"stringData":{"token":"`+v.Token()+`"}}`)
	v.write("secret/data/shared/smtp", map[string]any{"data": keys{"password": "already-in-vault"}})
	e.withPostgres(directly)
	e.alias("postgres")
	e.delete(e.secretRef("admin"))
	e.withGrafana(directly)
	e.alias("grafana")
	e.patch(e.secretRef("admin"), "test", `{"stringData":{"password":"admin-password"}}`)
	e.createSecret("broker-admin", keys{"password": "made-by-hand"})

	tested := map[string]int{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		e.NoError(err)
		for _, manifest := range regexp.MustCompile("apiVersion: holdfast.dev/[^`]*").FindAllString(string(text), -1) {
			obj, err := ssautils.ReadObject(strings.NewReader(manifest))
			e.NoError(err, path)
			if tested[obj.GetKind()]++; obj.GetKind() == v1alpha1.GeneratedSecretKind {
				e.apply(manifest)
				e.ready(obj.GetName())
				continue
			}
			// Backends have addresses that are not loopback, so they are only validated.
			if obj.GetKind() == v1alpha1.SecretBackendKind {
				obj.SetNamespace(e.ns)
			}
			obj.SetName("dry-run")
			e.NoError(e.c.Client.Create(ctx, obj, client.DryRunAll, client.FieldValidation("Strict")), path)
			var parsed v1alpha1.SecretBackend
			e.NoError(yaml.Unmarshal([]byte(manifest), &parsed))
			definition, err := catalogue.Define(&parsed.Spec)
			e.NoError(err, path)
			e.NoError(definition.CheckRefs(obj.GetNamespace()), path)
		}
	}
	e.Len(tested, 3)
}

// alias copies SecretBackend "issuer" to another name.
func (e *env) alias(name string) {
	e.NoError(e.c.Client.Create(ctx, &v1alpha1.SecretBackend{ObjectMeta: e.meta(name), Spec: get(e, &v1alpha1.SecretBackend{ObjectMeta: e.meta("issuer")}).Spec}))
}

func TestDeploymentPassesRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	e.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}}, "test", `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	deployment := get(e, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: v1alpha1.ControllerName}})
	pod := &corev1.Pod{ObjectMeta: e.meta("controller"), Spec: deployment.Spec.Template.Spec}
	e.NoError(e.c.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll))

	pod.Spec.Containers[0].SecurityContext = nil
	e.ErrorContains(e.c.Client.Create(ctx, pod, client.DryRunAll), "violates PodSecurity")
}

func TestBuiltInRolesCoverGeneratedSecrets(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	allowed := func(role, verb, subresource string) bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: role, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: e.ns, Verb: verb, Group: "holdfast.dev", Resource: "generatedsecrets", Subresource: subresource,
		}}}
		e.NoError(e.c.Client.Create(ctx, review))
		return review.Status.Allowed
	}
	for _, role := range []string{"view", "admin"} {
		e.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: " + role + "}\n" +
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: " + role + "}\nsubjects: [{kind: User, name: " + role + "}]\n")
	}
	e.await(func() error {
		if !allowed("view", "list", "") || !allowed("admin", "list", "") || !allowed("admin", "create", "") {
			return errors.New("not aggregated")
		}
		return nil
	})
	e.False(allowed("view", "create", ""))
	e.False(allowed("admin", "patch", "status"))
}
