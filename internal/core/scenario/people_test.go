package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// What people and other programs do to objects and Secrets.

func (w *world) object(c command) *v1alpha1.GeneratedSecret {
	obj := w.objects[w.key(c.name())]
	require.NotNil(w.t, obj, "%s: there is no object %q", c.Pos, c.name())
	return obj
}

func (w *world) apply(c command) {
	if w.objects[w.key(c.name())] == nil {
		w.objects[w.key(c.name())] = &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{
			Namespace: w.namespace, Name: c.name(), UID: types.UID("uid-" + w.next()), CreationTimestamp: metav1.NewTime(w.now),
		}}
	}
	delete(w.going, w.namespace)
	w.object(c).Spec = v1alpha1.GeneratedSecretSpec{}
	w.editSpec(c)
}

func (w *world) editSpec(c command) {
	obj := w.object(c)
	text, err := json.Marshal(obj.Spec)
	w.must(err)
	patch, err := yaml.YAMLToJSONStrict([]byte(c.Input))
	w.must(err)
	text, err = jsonpatch.MergePatch(text, patch)
	w.must(err)
	// Without the spec's own decoding, so that a misspelt field fails the test.
	type plain v1alpha1.GeneratedSecretSpec
	var spec plain
	w.must(yaml.UnmarshalStrict(text, &spec))
	obj.Spec = v1alpha1.GeneratedSecretSpec(spec)
	obj.Generation++
	clear(w.process.setbacks)
}

func (w *world) deleteObject(c command) {
	if obj := w.object(c); obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete {
		obj.DeletionTimestamp = new(metav1.NewTime(w.now))
	} else {
		delete(w.objects, w.key(c.name()))
	}
}

func (w *world) loseStatus(c command) { w.object(c).Status = v1alpha1.GeneratedSecretStatus{} }

// edited returns the data with a command's keys set or removed.
func (w *world) edited(data map[string][]byte, c command) map[string][]byte {
	next := map[string][]byte{}
	maps.Copy(next, data)
	for key, text := range c.keys() {
		if delete(next, key); text != nil {
			next[key] = w.names.bytes(*text)
		}
	}
	return next
}

func (w *world) editSecret(c command) {
	secret := w.current(w.key(c.name()))
	if c.Cmd == "replace-secret" {
		secret.Data, secret.Labels, secret.Annotations = nil, nil, nil
	}
	secret.Data = w.edited(secret.Data, c)
	secret.Type = corev1.SecretType(c.arg("type", string(secret.Type)))
	if kind := c.arg("owner", ""); kind != "" {
		secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: kind, Name: "main", UID: "owner", Controller: new(true)}}
	}
	if label := c.arg("label", ""); label != "" {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, label, "theirs")
	}
	if c.HasArg("immutable") {
		secret.Immutable = new(true)
	}
	w.update(secret, c.arg("by", "kubectl-edit"))
}

func (w *world) fluxApply(c command) {
	manager, applier := c.arg("by", "kustomize-controller"), "Kustomization/flux-system/apps"
	if manager == "helm-controller" {
		applier = "HelmRelease/" + w.namespace + "/chart"
	}
	w.appliers[w.key(c.name())] = []string{applier}
	w.serverSideApply(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: c.name()}, Data: w.edited(nil, c)}, manager)
}

func (w *world) fluxLetGo(c command) { delete(w.appliers, w.key(c.name())) }

func (w *world) deleteSecret(c command) { delete(w.secrets, w.key(c.name())) }

func (w *world) deleteRecord(c command) { delete(w.secrets, recordKey(w.key(c.name()))) }

func (w *world) damage(c command) {
	spoil := func(text string) string {
		if c.HasArg("newer") {
			return strings.Replace(text, fmt.Sprintf(`"format":%d`, record.Format), fmt.Sprintf(`"format":%d`, record.Format+1), 1)
		}
		return "garbage"
	}
	if c.HasArg("record") {
		secret := w.current(recordKey(w.key(c.name())))
		secret.Data[record.Key] = []byte(spoil(string(secret.Data[record.Key])))
		w.store(secret)
		return
	}
	secret := w.current(w.key(c.name()))
	secret.Annotations[v1alpha1.StampAnnotation] = spoil(secret.Annotations[v1alpha1.StampAnnotation])
	w.update(secret, "kubectl-annotate")
}

// order does what the CLI's rotate, rollback and forget do.
func (w *world) order(c command) {
	if c.Cmd == "forget" && c.word(0) == "" {
		key := w.key(c.name())
		w.remove(key, removal.OfReleased(w.place(key), w.appliers[key], w.now))
		return
	}
	obj := w.object(c)
	o, err := plan.PrepareOrder(w.facts(obj), order.Verb(c.Cmd), c.word(0))
	if err != nil {
		w.say("the command fails: %s", err)
		return
	}
	metav1.SetMetaDataAnnotation(&obj.ObjectMeta, v1alpha1.OrderAnnotation, o.Annotation(obj))
}

func (w *world) resolve(c command) {
	obj, r := w.object(c), order.Resolution{Take: record.Side(c.arg("take", "")), Value: c.arg("value", order.Everything)}
	metav1.SetMetaDataAnnotation(&obj.ObjectMeta, v1alpha1.OrderAnnotation, r.Annotation(obj, w.place(w.key(obj.SecretName()))))
}

func (w *world) claim(c command) {
	metav1.SetMetaDataAnnotation(&w.object(c).ObjectMeta, v1alpha1.ClaimAnnotation, w.home(w.namespace))
}

func (w *world) setWorkload(c command) {
	obstacles := map[string]string{"paused": "is paused", "missing": ask.Missing}
	state := w.workloads[c.word(0)]
	state.Done, state.Obstacle = c.word(1) == "up", obstacles[c.word(1)]
	w.workloads[c.word(0)] = state
}
