package scenario

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// The backup namespace, and Secrets that have been pruned.

// shelved is what a cluster has for those.
type shelved struct {
	keepsCopies bool
	// copies is the content of the backup namespace.
	copies map[string]*corev1.Secret
	// earlier counts the deleted namespaces of each name, and heirs has those that Flux has brought back.
	earlier map[string]int
	heirs   map[string]bool
	pruned  map[client.ObjectKey]value.Pruned
}

func newShelved() shelved {
	return shelved{copies: map[string]*corev1.Secret{}, earlier: map[string]int{}, heirs: map[string]bool{}, pruned: map[client.ObjectKey]value.Pruned{}}
}

func (c *cluster) uidOf(namespace string) types.UID {
	return types.UID(fmt.Sprint(c.clusterName, "-", namespace, "-", c.earlier[namespace]))
}

func (c *cluster) copiesNamed(_ context.Context, name client.ObjectKey) (copies []backupcopy.Copy, _ error) {
	for _, key := range dict.Keys(c.copies) {
		if held, _ := backupcopy.Read(c.copies[key]); held.Namespace == name.Namespace && (name.Name == "" || held.Secret == name.Name || held.Holder == name.Name) {
			copies = append(copies, held)
		}
	}
	return copies, nil
}

func (w *world) shelf(namespace string, places ...history.Place) backup.Shelf {
	if !w.keepsCopies {
		return backup.Shelf{}
	}
	shelf := backup.Shelf{Namespace: v1alpha1.DefaultBackupNamespace, UID: w.uidOf(namespace)}
	for _, place := range places {
		copies, _ := w.copiesNamed(w.t.Context(), client.ObjectKey{Namespace: namespace, Name: place.Name})
		copies = slices.DeleteFunc(copies, func(c backupcopy.Copy) bool { return c.Secret != place.Name })
		if place.IsAbroad() {
			copies, _ = w.copiesNamed(w.t.Context(), client.ObjectKey{Namespace: namespace})
		}
		shelf = shelf.With(copies, func(types.UID) bool { return w.heirs[namespace] })
	}
	return shelf
}

// writeCopies makes a decision's writes to the backup namespace, and returns the decision as it then is.
func (w *world) writeCopies(d plan.Decision) plan.Decision {
	if w.failing["copies"] != "" && !d.Backup.Empty() {
		return d.WithoutBackup(unready.Because(v1alpha1.BackupFailedReason, "the backup copy cannot be written"))
	}
	w.shelve(d.Backup.Writes)
	return d
}

func (w *world) shelve(writes backup.Writes) {
	for _, secret := range writes.Put {
		held, _ := backupcopy.Read(secret)
		if secret.ResourceVersion == "" {
			secret.CreationTimestamp = metav1.NewTime(w.now)
		}
		if old := w.copies[secret.Name]; old == nil || !bytes.Equal(old.Data[record.Key], held.Text()) {
			w.say("copy record %s", held.Secret)
		}
		secret.ResourceVersion, w.copies[secret.Name], w.busy = w.next(), secret, true
	}
	for _, secret := range writes.Delete {
		held, _ := backupcopy.Read(secret)
		w.say("delete a copy of record %s", held.Secret)
		delete(w.copies, secret.Name)
	}
}

func (w *world) keepCopies(command) { w.keepsCopies = true }

func (w *world) fluxBringsBack(command) { w.heirs[w.namespace] = true }

func (w *world) handOver(c command) {
	copies, _ := w.copiesNamed(w.t.Context(), w.key(c.name()))
	for _, held := range copies {
		if held.NamespaceUID != w.uidOf(w.namespace) {
			held.NamespaceUID, held.HandedOver = w.uidOf(w.namespace), true
			w.copies[held.Object.Name] = held.With(held.Origin, held.Text())
		}
	}
}

// restoreCopies brings another cluster's copies to this one.
func (w *world) restoreCopies(c command) {
	for name, secret := range w.clusters[c.word(0)].copies {
		if w.copies[name] == nil {
			w.copies[name] = secret.DeepCopy()
			w.copies[name].CreationTimestamp = metav1.NewTime(w.now)
		}
	}
}

func (w *world) prune(c command) {
	key := w.key(c.name())
	createdAt := w.secrets[key].CreationTimestamp.Time
	w.pruned[key] = value.Pruned{Secret: w.secrets[key], WrittenAt: createdAt}
	if c.HasArg("compacted") {
		w.pruned[key] = value.Pruned{Unreadable: dict.Keys(w.secrets[key].Data), WrittenAt: createdAt}
	}
	delete(w.secrets, key)
	delete(w.appliers, key)
}

// set does what `holdfast set` does.
func (w *world) set(c command) {
	obj := w.object(c)
	o, err := plan.PrepareOrder(w.facts(obj), order.Set, c.word(0))
	if err != nil {
		w.say("the command fails: %s", err)
		return
	}
	aside := record.Aside{Key: o.Value, Data: []byte(strings.TrimSpace(c.Input)), From: record.CommandSide, At: w.now}
	next, err := history.Offer(obj, w.place(w.key(obj.SecretName())), aside, "lineage-"+w.next())
	w.must(err)
	w.writeRecord(obj.Namespace, next)
	metav1.SetMetaDataAnnotation(&obj.ObjectMeta, v1alpha1.OrderAnnotation, o.Annotation(obj))
}
