package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/conditions/check"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// env is one test's corner of a cluster.
type env struct {
	*require.Assertions
	t *testing.T
	c *cluster.Cluster

	ns            string
	repo          *cluster.Repo
	controller    *cluster.Process
	args, environ []string // Added to the controller's.
	logs          []string
	witness       *witness
}

type keys = map[string]string

const onePassword = `{values: {password: {password: {}}}}`

var ownLabel = keys{v1alpha1.ManagedLabel: "true"}

var namespaces atomic.Int32

// setup returns a running environment for a parallel test.
func setup(t *testing.T, args ...string) *env {
	t.Parallel()
	e := newEnv(t, shared)
	e.args = args
	e.start()
	return e
}

// newEnv returns an environment with no controller yet. Every test ends with a search for leaks.
func newEnv(t *testing.T, c *cluster.Cluster) *env {
	return newEnvIn(t, c, fmt.Sprintf("test-%d", namespaces.Add(1)))
}

func newEnvIn(t *testing.T, c *cluster.Cluster, namespace string) *env {
	e := &env{Assertions: require.New(t), t: t, c: c, ns: namespace}
	e.NoError(c.CreateNamespace(ctx, e.ns))
	// A controller that is confined to the namespace takes it for its own.
	var role rbacv1.Role
	var binding rbacv1.RoleBinding
	for _, own := range []client.Object{&role, &binding} {
		if c.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: "holdfast-leader-election"}, own) == nil {
			own.SetNamespace(e.ns)
			own.SetResourceVersion("")
			e.NoError(client.IgnoreAlreadyExists(c.Client.Create(ctx, own)))
		}
	}
	e.witness = e.watchSecrets()
	t.Cleanup(func() {
		if !t.Failed() {
			e.noLeaks()
			return
		}
		for _, path := range e.logs {
			log, _ := os.ReadFile(path)
			t.Logf("the end of a controller's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return e
}

func (e *env) start() { e.controller = e.run(cluster.Controller{Only: e.ns}) }

func (e *env) run(options cluster.Controller) *cluster.Process {
	options.Path, options.Env = cmp.Or(options.Path, controllerPath), append(options.Env, e.environ...)
	options.Args = append(slices.Concat(e.args, options.Args), "--log-level=trace", "--min-retry-delay=50ms", "--max-retry-delay=1s")
	process, err := e.c.StartController(ctx, options)
	e.NoError(err)
	e.logs = append(e.logs, process.Log)
	e.t.Cleanup(process.Kill)
	return process
}

// whileDown does something between a kill -9 and a restart.
func (e *env) whileDown(do func()) {
	e.controller.Kill()
	do()
	e.start()
}

func (e *env) await(check func() error) {
	e.t.Helper()
	e.NoError(cluster.Await(ctx, check))
}

func (e *env) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.ns, Name: name}
}

func (e *env) objectRef(name string) *v1alpha1.GeneratedSecret {
	return &v1alpha1.GeneratedSecret{ObjectMeta: e.meta(name)}
}

func (e *env) secretRef(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: e.meta(name)} }

func (e *env) recordRef(name string) *corev1.Secret { return e.secretRef(record.Name(name)) }

func (e *env) load(obj client.Object) error {
	return e.c.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

func get[T client.Object](e *env, obj T) T {
	e.t.Helper()
	e.NoError(e.load(obj))
	return obj
}

func manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: holdfast.dev/v1alpha1\nkind: GeneratedSecret\nmetadata:\n  name: %s\nspec: %s\n", name, spec)
}

func (e *env) apply(manifests string) {
	e.t.Helper()
	e.NoError(e.c.Apply(ctx, e.ns, manifests))
}

func (e *env) declare(name, spec string) {
	e.t.Helper()
	e.apply(manifest(name, spec))
}

// publish declares an object, waits until it is Ready, and returns its Secret's data.
func (e *env) publish(name, spec string) keys {
	e.t.Helper()
	e.declare(name, spec)
	return e.data(e.ready(name).SecretName())
}

// patch edits an object as the given field manager.
func (e *env) patch(obj client.Object, manager, patch string) {
	e.t.Helper()
	e.NoError(e.c.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager)))
}

func (e *env) clearStatus(name string) {
	e.NoError(e.c.Client.Status().Patch(ctx, e.objectRef(name), client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))))
}

func (e *env) createSecret(name string, data keys) {
	e.t.Helper()
	e.NoError(e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta(name), StringData: data}, client.FieldOwner("kubectl-create")))
}

func (e *env) delete(objects ...client.Object) {
	e.t.Helper()
	for _, obj := range objects {
		e.NoError(e.c.Client.Delete(ctx, obj))
	}
}

func (e *env) absent(obj client.Object) {
	e.t.Helper()
	e.True(apierrors.IsNotFound(e.load(obj)), "%s exists", obj.GetName())
}

func (e *env) awaitGone(obj client.Object) {
	e.t.Helper()
	e.await(func() error {
		if err := e.load(obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is not gone: %w", obj.GetName(), err)
		}
		return nil
	})
}

// awaitObject waits until the controller has seen the current spec and ok holds.
func (e *env) awaitObject(name string, ok func(*v1alpha1.GeneratedSecret) bool) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	var obj *v1alpha1.GeneratedSecret
	e.await(func() error {
		obj = e.objectRef(name)
		if err := e.load(obj); err != nil || obj.Status.ObservedGeneration == obj.Generation && ok(obj) {
			return err
		}
		return fmt.Errorf("%s at generation %d has status %+v", name, obj.Generation, obj.Status)
	})
	negative := &check.Conditions{NegativePolarity: []string{meta.StalledCondition, meta.ReconcilingCondition}}
	checker := check.NewChecker(e.c.Client, negative)
	checker.DisableFetch = true
	fail, _ := checker.Check(ctx, obj)
	e.NoError(fail, "the status breaks Flux's conventions")
	return obj
}

func (e *env) ready(name string) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	return e.awaitObject(name, func(obj *v1alpha1.GeneratedSecret) bool { return conditions.IsReady(obj) })
}

// fails waits for Ready=False with a reason, and a message that has all the parts.
func (e *env) fails(name, reason string, parts ...string) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	obj := e.awaitObject(name, func(obj *v1alpha1.GeneratedSecret) bool {
		return conditions.GetReason(obj, meta.ReadyCondition) == reason
	})
	for _, part := range parts {
		e.Contains(conditions.GetMessage(obj, meta.ReadyCondition), part)
	}
	e.Equal(reason == v1alpha1.InvalidSpecReason || reason == v1alpha1.TemplateFailedReason, conditions.IsStalled(obj))
	return obj
}

// reconcile waits for a whole pass that starts after the call.
func (e *env) reconcile(name string) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	obj := e.objectRef(name)
	e.NoError(e.c.RequestReconcile(ctx, obj, func() string { return obj.Status.LastHandledReconcileAt }))
	return get(e, e.objectRef(name))
}

func dataOf(secret *corev1.Secret) keys {
	data := keys{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func (e *env) data(secret string) keys {
	e.t.Helper()
	return dataOf(get(e, e.secretRef(secret)))
}

func (e *env) awaitData(name string, want keys) {
	e.t.Helper()
	e.await(func() error {
		secret := e.secretRef(name)
		if err := e.load(secret); err != nil || maps.Equal(dataOf(secret), want) {
			return err
		}
		return fmt.Errorf("Secret %s has %v, not %v", name, dataOf(secret), want)
	})
}

// awaitRecorded waits until the record holds the bytes as a value's current ones.
func (e *env) awaitRecorded(secret, name, want string) {
	e.t.Helper()
	e.await(func() error {
		stored := e.recordRef(secret)
		if err := e.load(stored); err != nil {
			return err
		}
		rec, err := record.Decode(stored)
		if err == nil && string(rec.Values[name].Data) != want {
			err = fmt.Errorf("the record has %q, not %q", rec.Values[name].Data, want)
		}
		return err
	})
}

func (e *env) events(name string) []corev1.Event {
	var list corev1.EventList
	e.NoError(e.c.Client.List(ctx, &list, client.InNamespace(e.ns), client.MatchingFields{"involvedObject.name": name}))
	return list.Items
}

// awaitEvent waits for an event about the object whose message has the text.
func (e *env) awaitEvent(name, text string) (found corev1.Event) {
	e.t.Helper()
	e.await(func() error {
		events := e.events(name)
		i := slices.IndexFunc(events, func(event corev1.Event) bool { return strings.Contains(event.Message, text) })
		if i < 0 {
			return fmt.Errorf("no event says %q among %v", text, events)
		}
		found = events[i]
		return nil
	})
	return found
}

func valueStatus(obj *v1alpha1.GeneratedSecret, name string) v1alpha1.ValueStatus {
	for _, value := range obj.Status.Values {
		if value.Name == name {
			return value
		}
	}
	return v1alpha1.ValueStatus{}
}
