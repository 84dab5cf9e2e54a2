package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// The backup namespace, and the deletion of the namespace that its copies are for.

const backupNamespace, fluxNamespace = "holdfast-backup", "flux-system"

// backupWrites is down while the backup namespace refuses them.
const backupWrites = "backups"

func isCopy(name string) bool { return strings.HasSuffix(name, ".holdfast-backup") }

func inBackups(name string) bool {
	return isCopy(name) || name == backupcopy.AnchorName || strings.HasSuffix(name, ".holdfast-namespace")
}

// namespaces is what a cluster has beside the objects of its one namespace.
type namespaces struct {
	// appliedAt is when Flux last applied the namespace, or zero while a tenant has the name.
	appliedAt time.Time
	// savedCopies is the last backup of the backup namespace.
	savedCopies []client.Object
}

func (c *cluster) createNamespace(name string) {
	namespace := caches.NamespaceMetadata()
	namespace.Name, namespace.Labels = name, map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": fluxNamespace}
	must(c.create(namespace, ""))
}

func (c *cluster) uidOf(name string) types.UID { return c.objects[ref{namespaceKind, name}].GetUID() }

func (c *cluster) createNamespaces() {
	for _, name := range []string{c.namespace, fluxNamespace, backupNamespace} {
		c.createNamespace(name)
	}
	c.appliedAt = time.Now()
	must(c.create(backupcopy.Anchor{Namespace: backupNamespace, UID: c.uidOf(backupNamespace), Token: "token"}.Over(backupNamespace, nil), ""))
}

// appliers stands for Flux's inventories, which list only the namespace.
func (c *cluster) appliers(kind schema.GroupKind, _, name string) []inventory.Applier {
	if kind != inventory.NamespaceKind || name != c.namespace || c.appliedAt.IsZero() {
		return nil
	}
	return []inventory.Applier{{Ref: inventory.Ref{Kind: "Kustomization", Namespace: fluxNamespace, Name: "apps"}, AppliedAt: c.appliedAt}}
}

func (c *cluster) copies() (copies []*corev1.Secret) {
	for _, obj := range c.objects.sorted(backupKind) {
		if isCopy(obj.GetName()) {
			copies = append(copies, obj.(*corev1.Secret))
		}
	}
	return copies
}

// deleteNamespace deletes all that is in it, in some order, while the controllers run. Then Flux or a tenant creates it again.
// The backends stay, and so do the IssuedCredentials, which stand for the reports that they would leave.
func (c *cluster) deleteNamespace(n int) {
	w, random := c.world, rand.New(rand.NewPCG(uint64(n), 1))
	c.terminating = true
	defer func() { c.terminating = false }()
	for _, i := range random.Perm(3) {
		w.model.harmed(c, func() {
			for _, obj := range c.objects.sorted([]kind{secretKind, recordKind, objectKind}[i]) {
				if _, isSecret := obj.(*corev1.Secret); isSecret {
					c.remove(obj)
				} else {
					c.prune(obj.GetName())
				}
			}
		})
		w.work(random, pick(n, 0, 3, 200))
	}
	if w.pass(n, 5*time.Second); len(c.objects.sorted(objectKind)) > 0 {
		return // A finalizer holds it up, which is no different from deleting its contents.
	}
	c.remove(c.objects[ref{namespaceKind, c.namespace}])
	c.createNamespace(c.namespace)
	c.terminating, c.appliedAt = false, time.Now()
	if w.model.reclaimed(c); n/4%3 == 0 {
		c.appliedAt = time.Time{}
		w.model.squatted(c)
	} else if slices.ContainsFunc(c.copies(), c.lacksSponsor) {
		w.model.disinherited(c)
	}
	w.provide()
	c.apply()
}

// lacksSponsor reports whether a copy is from an earlier namespace that was not noted as Flux's.
func (c *cluster) lacksSponsor(secret *corev1.Secret) bool {
	held, _ := backupcopy.Read(secret)
	stored, _ := c.objects[ref{backupKind, backupcopy.NoteName(c.namespace, held.NamespaceUID)}].(*corev1.Secret)
	note, _ := backupcopy.ReadNote(stored)
	return held.NamespaceUID != c.uidOf(c.namespace) && (len(note.Sponsors) == 0 || note.Sponsors[0].UID != c.uidOf(fluxNamespace))
}

// reclaim has Flux apply the namespace, and an administrator hand over the copies for which that proves nothing.
func (c *cluster) reclaim() {
	c.world.model.reclaimed(c)
	c.appliedAt = time.Now().Add(c.world.setBack) // Flux applies again once a clock that was set back has caught up.
	for _, secret := range c.copies() {
		if held, _ := backupcopy.Read(secret); c.lacksSponsor(secret) {
			held.NamespaceUID, held.HandedOver = c.uidOf(c.namespace), true
			c.world.model.byPeople(func() { must(c.update(held.With(held.Origin, held.Text()), "")) })
		}
	}
	for _, secret := range c.copies() { // As the watch on inventories does.
		for _, p := range c.processes {
			p.notify(refTo(secret, secret.Name), nil, secret)
		}
	}
}

// restoreCopies brings back the copies of the last backup, as a restore does that skips what exists.
func (c *cluster) restoreCopies(int) {
	for _, saved := range c.savedCopies {
		if secret := asNew(saved.(*corev1.Secret)); c.objects[refTo(secret, secret.Name)] == nil {
			secret.Namespace = backupNamespace
			c.world.model.copyRestored(c)
			must(c.create(secret, "velero"))
		}
	}
}
