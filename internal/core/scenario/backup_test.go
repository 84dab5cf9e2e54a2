package scenario

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// saved has a namespace's Secrets, records and IssuedCredentials by name.
type saved struct {
	secrets  map[string]*corev1.Secret
	listings map[string]v1alpha1.IssuedCredentialSpec
}

func (w *world) backUp(command) {
	w.backup = saved{map[string]*corev1.Secret{}, map[string]v1alpha1.IssuedCredentialSpec{}}
	for key, secret := range w.secrets {
		if key.Namespace == w.namespace {
			w.backup.secrets[key.Name] = secret
		}
	}
	for key, listing := range w.listings {
		if key.Namespace == w.namespace {
			w.backup.listings[key.Name] = listing.Spec
		}
	}
}

// restore creates copies without UIDs or field managers or, in place, writes over what is there.
func (w *world) restore(c command) {
	delete(w.going, w.namespace)
	for _, copied := range []struct{ word, name string }{{"secret", c.name()}, {"record", record.Name(c.name())}} {
		if !c.HasArg(copied.word) {
			continue
		}
		if !c.HasArg("in-place") {
			delete(w.secrets, w.key(copied.name))
		}
		old, secret := w.backup.secrets[copied.name].DeepCopy(), w.current(w.key(copied.name))
		secret.Labels, secret.Annotations, secret.Type, secret.Data, secret.Immutable = old.Labels, old.Annotations, old.Type, old.Data, old.Immutable
		w.update(secret, c.arg("by", "velero"))
	}
	if c.HasArg("credentials") {
		for id, spec := range w.backup.listings {
			w.listings[w.key(id)] = &v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: id}, Spec: spec}
		}
	}
}

func (w *world) importRecord(c command) {
	exported, err := record.Decode(w.backup.secrets[record.Name(c.name())])
	w.must(err)
	next, err := history.Import(w.place(w.key(c.name())), exported, w.now)
	w.putRecord(w.namespace, next, err)
}

func (w *world) move(c command) {
	values, err := w.place(w.key(c.name())).Values()
	w.must(err)
	moving, to := history.Portable(values, w.namespace), client.ObjectKey{Namespace: c.word(0), Name: c.name()}
	moving.RenamedFrom = w.key(c.name()).String()
	next, err := history.Move(w.place(to), to.Namespace, moving, provider.Requests.Of(cmp.Or(w.objects[to], &v1alpha1.GeneratedSecret{})).IsLocked, w.now)
	w.putRecord(to.Namespace, next, err)
}

func (w *world) putRecord(namespace string, next *record.Record, err error) {
	if next != nil {
		w.writeRecord(namespace, next)
	}
	if err != nil {
		w.say("the command fails: %s", err)
	}
}

// deleteNamespace deletes all at once, except the IssuedCredentials, which have a finalizer.
func (w *world) deleteNamespace(command) {
	w.going[w.namespace], w.heirs[w.namespace] = true, false
	w.earlier[w.namespace]++
	maps.DeleteFunc(w.secrets, func(key client.ObjectKey, _ *corev1.Secret) bool { return key.Namespace == w.namespace })
	maps.DeleteFunc(w.objects, func(key client.ObjectKey, _ *v1alpha1.GeneratedSecret) bool { return key.Namespace == w.namespace })
	for key, listing := range w.listings {
		if key.Namespace == w.namespace {
			listing.DeletionTimestamp = new(metav1.NewTime(w.now))
		}
	}
}
