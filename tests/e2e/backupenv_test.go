package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

const backupNamespace = v1alpha1.DefaultBackupNamespace

// peppered has a hidden value, which only a template shows.
func peppered(revision int) string {
	return fmt.Sprintf(`{values: {password: {password: {}, rotation: {revision: %d}}, pepper: {bytes: {}, hidden: true}}, secret: {template: {both: "{{.password}}{{.pepper}}"}}}`, revision)
}

// ownCluster returns an environment in a cluster of the test's own, with no controller yet.
func ownCluster(t *testing.T, apiServerFlags ...string) *env {
	c, err := cluster.Start(ctx, apiServerFlags...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	return newEnv(t, c)
}

// at returns the environment for another namespace, which need not exist.
func (e *env) at(namespace string) *env {
	other := *e
	other.ns = namespace
	return &other
}

func namespaceRef(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func namespaceManifest(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}\n---\n", name)
}

func manifestIn(namespace, name, spec string) string {
	return strings.Replace(manifest(name, spec), "metadata:\n", "metadata:\n  namespace: "+namespace+"\n", 1) + "---\n"
}

// everywhere has a Kustomization apply to any namespace, wait for what it applied, and soon try again.
func everywhere(spec *kustomizev1.KustomizationSpec) {
	spec.TargetNamespace, spec.Wait, spec.RetryInterval = "", true, &metav1.Duration{Duration: time.Second}
}

func (e *env) deleteNamespace() {
	e.t.Helper()
	e.delete(namespaceRef(e.ns))
	e.awaitGone(namespaceRef(e.ns))
}

// copies returns the backup copies from all the namespaces that have had this one's name.
func (e *env) copies() []backupcopy.Copy {
	var list corev1.SecretList
	e.NoError(e.c.Client.List(ctx, &list, client.InNamespace(backupNamespace)))
	return slices.DeleteFunc(backupcopy.Among(list.Items), func(c backupcopy.Copy) bool { return c.Namespace != e.ns })
}

func (e *env) awaitCopies(n int) {
	e.t.Helper()
	e.await(func() error {
		if copies := e.copies(); len(copies) != n {
			return fmt.Errorf("there are %d copies from %s, not %d", len(copies), e.ns, n)
		}
		return nil
	})
}

// awaitBackupsRefused waits until the API server has taken up a policy or a quota for the backup namespace.
func (e *env) awaitBackupsRefused() {
	e.t.Helper()
	e.await(func() error {
		if e.c.Client.Create(ctx, e.at(backupNamespace).secretRef("probe"), client.DryRunAll) == nil {
			return errors.New("the backup namespace still admits Secrets")
		}
		return nil
	})
}

// awaitSponsor waits until the controller has noted who applies the namespace.
func (e *env) awaitSponsor() {
	e.t.Helper()
	note := e.at(backupNamespace).secretRef(backupcopy.NoteName(e.ns, get(e, namespaceRef(e.ns)).UID))
	e.await(func() error { return e.load(note) })
}

// allBytes returns what the record of "db" holds, by name.
func (e *env) allBytes() keys {
	e.t.Helper()
	r, err := record.Decode(get(e, e.recordRef("db")))
	e.NoError(err)
	all := keys{}
	for name, entry := range r.Values {
		all[name], all[name+" before"] = string(entry.Data), string(entry.Previous)
	}
	return all
}

func (e *env) awaitCondition(name, kind string, want bool) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	return e.awaitObject(name, func(obj *v1alpha1.GeneratedSecret) bool { return conditions.IsTrue(obj, kind) == want })
}

// tenant returns the flag with which the CLI has only the role edit in the namespace.
func (e *env) tenant() string {
	e.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: tenant}\n" +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}\nsubjects: [{kind: User, name: tenant}]\n")
	return "--as=tenant"
}
