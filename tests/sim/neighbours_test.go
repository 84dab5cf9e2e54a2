package sim

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// What else is in the namespace: other Secrets, other objects and other programs.

// The names of their Secrets.
const upstream, reader, strangers, copied = "upstream", "reader", "sessions", "app"

// The field managers of programs.
const operator, chart = "cert-manager", "helm-controller"

const smtpPassword, relayPassword = "the-mail-servers-password", "the-relays-password"

// invent returns bytes that are like no others, and long enough to sign with.
func (w *world) invent(how string) string {
	w.invented++
	data := fmt.Sprintf("%s-%03d-and-so-on-and-so-forth", how, w.invented)
	w.model.note(data)
	return data
}

// provide puts back the inputs that smtp and relay read.
func (w *world) provide() {
	if w.entries[smtp].Version == "" {
		w.put(smtp, fmt.Appendf(nil, `{"value": %q}`, smtpPassword))
	}
	for _, c := range w.clusters {
		if w.git.setting.has(withInput) && c.peek(upstream) == nil {
			must(c.create(&corev1.Secret{ObjectMeta: named(upstream), Data: map[string][]byte{relay: []byte(relayPassword)}}, "kubectl-create"))
		}
	}
}

func thereFirst(name string) string { return "the-" + name + "-that-was-there-first" }

// furnish creates the Secret that is there before the object, if the setting has one.
func (c *cluster) furnish() {
	s, secret, manager := c.world.git.setting, &corev1.Secret{ObjectMeta: named("app"), Type: corev1.SecretTypeOpaque, Data: map[string][]byte{}}, "kubectl-create"
	switch {
	case s.has(withMove):
		c.leaveBehind()
		return
	case s.has(withCopy, withClone):
		secret = abroad.secrets[0].DeepCopy()
	case s.has(withAdopted, withPruned, withMissed):
		if !s.has(withAdopted) {
			manager = "kustomize-controller"
		}
		for _, name := range c.world.git.among(password, key, pepper, master) {
			secret.Data[name] = []byte(thereFirst(name))
		}
	case s.has(withWriter, withOwner):
		secret.Data, manager = c.world.newPair(), operator
	default:
		return
	}
	if s.has(withOwner) {
		secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "cert-manager.io/v1", Kind: "Certificate", Name: "app", UID: "certificate", Controller: new(true)}}
	}
	c.world.model.byPeople(func() { must(c.create(secret, manager)) })
	c.world.model.furnished(c, secret)
}

func (w *world) newPair() map[string][]byte {
	data := w.invent("renewed")
	return map[string][]byte{pairCert: []byte(pairCert + ":" + data), pairKey: []byte(pairKey + ":" + data)}
}

// overwrite has a program set keys of the Secret in one write.
func (c *cluster) overwrite(manager string, data map[string][]byte) {
	secret := c.secret(c.applied.secret)
	if secret == nil {
		return
	}
	for name := range data {
		secret.Data[name] = data[name]
		c.world.model.programWrote(c, name, string(data[name]), manager)
	}
	must(c.update(secret, manager))
}

// applyReader applies an object that copies the password.
func (c *cluster) applyReader() {
	from := &v1alpha1.FromSecret{SecretSource: v1alpha1.SecretSource{Name: c.applied.secret}}
	c.put(reader, v1alpha1.GeneratedSecretSpec{Values: map[string]v1alpha1.Value{password: {FromSecret: from}}})
}

// hostStranger prunes the object. Another application then has its name for a while, with a Secret of its own, under Delete.
func (c *cluster) hostStranger(n int) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	c.world.model.harmed(c, func() { c.prune(c.applied.object) })
	if c.world.work(random, 200); c.isGoing(c.applied.object) {
		return
	}
	c.put(c.applied.object, v1alpha1.GeneratedSecretSpec{
		Values: map[string]v1alpha1.Value{"cookie": {Bytes: &v1alpha1.Bytes{}}}, Secret: v1alpha1.SecretSpec{Name: strangers}, DeletionPolicy: v1alpha1.DeletionPolicyDelete,
	})
	c.world.work(random, pick(n, 200, 200, n/4))
	c.prune(c.applied.object)
}

// copyIn puts a version of the other namespace's Secret here, over whatever has its name.
func (c *cluster) copyIn(n int) {
	secret := pick(n, abroad.secrets...).DeepCopy()
	c.world.model.copiedIn(c, secret)
	if c.peek(copied) != nil && n/3%2 == 0 {
		old := c.secret(copied)
		old.Labels, old.Annotations, old.Data = secret.Labels, secret.Annotations, secret.Data
		must(c.update(old, "kubectl-replace"))
		return
	}
	c.remove(secret)
	must(c.create(secret, "kubectl-create"))
}

// abroad has three versions of a Secret that the controller wrote in another namespace, as they would be copied into this one.
var abroad struct {
	once    sync.Once
	secrets []*corev1.Secret
	// record is that of the last.
	record *corev1.Secret
}

func runAbroad(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 2)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(firstClock - time.Minute)
		w, random := newWorld(setting{plain}), rand.New(rand.NewPCG(0, 0))
		defer w.stop()
		c, spec := w.clusters[0], w.git.spec()
		c.namespace, w.model.byHand = otherNamespace, true
		spec.ShareWith = &v1alpha1.ShareWith{Namespaces: []string{namespace}}
		c.version += 10_000 // So that its UIDs are like no others.
		c.build()
		spec.Values[password] = v1alpha1.Value{Password: &v1alpha1.Password{}, Rotation: v1alpha1.Rotation{Every: "5s"}}
		must(c.create(&v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: copied}, Spec: spec}, ""))
		for range 3 {
			w.work(random, 200)
			abroad.secrets = append(abroad.secrets, asNew(c.peek(copied)))
			abroad.record = c.peek(copied + recordSuffix)
			w.sleep(6 * time.Second)
		}
	})
}
