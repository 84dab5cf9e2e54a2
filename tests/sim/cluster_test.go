package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	namespace               = "shop"
	recordKey, recordSuffix = "record.json", ".holdfast-record"
)

func isRecord(name string) bool { return strings.HasSuffix(name, recordSuffix) }

// placeOf returns the name of a Secret, or of the Secret that a record is for.
func placeOf(name string) string { return strings.TrimSuffix(name, recordSuffix) }

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// cluster is an API server, its controllers, and what people do to it.
type cluster struct {
	server
	name, namespace string
	uid             types.UID
	world           *world
	processes       []*process
	applied         manifest
	web             workload
	backups         [][]client.Object // The newest first.

	namespaces
	// terminating is true while the namespace is being deleted.
	terminating bool
	past        past
}

// build makes the cluster a new and empty one.
func (c *cluster) build() {
	c.stop()
	c.version += 100
	c.uid, c.objects = types.UID(fmt.Sprint(c.name, "-", c.version)), objects{}
	c.web, c.past = workload{marks: map[string]any{}}, nil
	if c.world.git.setting.has(withMove) {
		c.origin = objects{}
	}
	c.changed = func(r ref, before, after client.Object) {
		c.world.writes++
		c.remember(r, before, after)
		c.world.model.changed(c, r, before, after)
		c.world.model.traceState(after)
		for _, p := range c.processes {
			p.saw(r, before, after)
		}
	}
	c.world.model.byPeople(c.createNamespaces)
	for _, backend := range backendObjects() {
		must(c.create(backend, ""))
	}
	c.start()
}

func (c *cluster) stop() {
	for _, p := range slices.Clone(c.processes) {
		p.crash()
	}
	synctest.Wait()
}

// object returns a copy of the object that was last applied, unless that is gone or going.
func (c *cluster) object() *v1alpha1.GeneratedSecret { return c.live(c.applied.object).DeepCopy() }

// live returns an object that is not being deleted, or nil. It must not be changed.
func (c *cluster) live(name string) *v1alpha1.GeneratedSecret {
	if obj, ok := c.objects[ref{objectKind, name}].(*v1alpha1.GeneratedSecret); ok && obj.DeletionTimestamp == nil {
		return obj
	}
	return nil
}

func (c *cluster) isGoing(name string) bool {
	return c.objects[ref{objectKind, name}] != nil && c.live(name) == nil
}

// peek returns a Secret or a record, or nil. It must not be changed.
func (c *cluster) peek(name string) *corev1.Secret {
	secret, _ := c.objects[refTo((*corev1.Secret)(nil), name)].(*corev1.Secret)
	return secret
}

func (c *cluster) secret(name string) *corev1.Secret { return c.peek(name).DeepCopy() }

// apply does what Flux does with the last commit: it applies the object, and prunes one of another name.
// It comes to nothing while an object of that name is still being deleted.
func (c *cluster) apply() {
	old, m := c.applied.object, c.world.git
	if c.isGoing(m.object) {
		return
	}
	spec := m.spec()
	spec.RenamedFrom = c.world.model.withOrigin(c, c.world.model.applying(c, m))
	c.applied = m
	c.put(m.object, spec)
	if old != m.object && old != "" {
		c.prune(old)
		c.world.model.assess(c)
	}
	if m.setting.has(withReader) {
		c.applyReader()
	}
}

func (c *cluster) put(name string, spec v1alpha1.GeneratedSecretSpec) {
	obj := c.live(name).DeepCopy()
	if obj == nil {
		obj = &v1alpha1.GeneratedSecret{ObjectMeta: named(name), Spec: spec}
		must(c.create(obj, ""))
	} else {
		obj.Spec = spec
		must(c.update(obj, ""))
	}
	c.world.model.declared(c, obj)
}

func (c *cluster) prune(name string) {
	if obj := c.live(name); obj != nil {
		c.world.model.pruning(c, obj)
		c.remove(obj)
	}
}

func (c *cluster) remove(obj client.Object) { must(client.IgnoreNotFound(c.delete(obj, "", ""))) }

// backUp saves the object's Secrets and records.
func (c *cluster) backUp() {
	saved := slices.DeleteFunc(append(c.objects.sorted(secretKind), c.objects.sorted(recordKind)...), func(obj client.Object) bool {
		return slices.Contains([]string{upstream, reader, strangers}, placeOf(obj.GetName()))
	})
	c.backups, c.savedCopies = slices.Insert(c.backups, 0, saved), c.objects.sorted(backupKind)
}

// asNew returns a Secret as it is restored or copied.
func asNew(saved *corev1.Secret) *corev1.Secret {
	secret := saved.DeepCopy()
	secret.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: secret.Name, Labels: secret.Labels, Annotations: secret.Annotations}
	return secret
}

// restore puts back a backup's Secrets of some kinds, as new objects. Some tools restore their field managers too.
func (c *cluster) restore(age int, managers bool, kinds ...kind) {
	if len(c.backups) == 0 {
		return
	}
	for _, saved := range pick(age, c.backups...) {
		if secret := asNew(saved.(*corev1.Secret)); slices.Contains(kinds, refTo(secret, secret.Name).kind) {
			c.world.model.restored(c, secret)
			if c.remove(secret); managers {
				secret.ManagedFields = slices.Clone(saved.GetManagedFields())
				for i, entry := range secret.ManagedFields {
					// Steps take no time, but nobody writes, backs up and restores within one second.
					if latest := time.Now().Add(-time.Second); entry.Time.After(latest) {
						secret.ManagedFields[i].Time = &metav1.Time{Time: latest}
					}
				}
				c.store(secret)
			} else {
				must(c.create(secret, "velero"))
			}
		}
	}
}
