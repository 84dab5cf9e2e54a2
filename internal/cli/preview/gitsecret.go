package preview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// applySecret writes one of Git's Secrets as Flux would.
func (c *commit) applySecret(ctx context.Context, name key, u *unstructured.Unstructured, force bool) error {
	place, err := c.Place(ctx, name)
	if err != nil || place.Secret != nil && (ownership.ExemptFromApply(place.Secret) || ownership.ExemptFromApply(u)) {
		return err
	}
	live := cmp.Or(place.Secret, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}, Type: corev1.SecretTypeOpaque})
	next, inGit := live.DeepCopy(), keysInGit(u, live)
	next.Data = maps.Collect(maps.All(live.Data))
	maps.DeleteFunc(next.Data, func(key string, _ []byte) bool { _, alone := ownership.FromFlux(live, key); return alone })
	maps.Copy(next.Data, inGit)

	kind, _, _ := unstructured.NestedString(u.Object, "type")
	retyped := kind != "" && !strings.HasPrefix(kind, "ENC[") && kind != string(live.Type)
	changed := !maps.EqualFunc(next.Data, live.Data, bytes.Equal)
	recreated := force && place.Secret != nil && (retyped || changed && ptr.Deref(live.Immutable, false))
	if recreated {
		next.Data, next.ManagedFields, next.Annotations = inGit, nil, nil
	} else if place.Secret != nil && !changed {
		return nil
	}
	if place.Secret != nil {
		c.loseKeys(place, next, recreated)
	}

	const applier = "kustomize-controller"
	owned := map[string]struct{}{}
	for key := range inGit {
		owned["f:"+key] = struct{}{}
	}
	fields, _ := json.Marshal(map[string]any{"f:data": owned}) // Plain data cannot fail.
	next.ManagedFields = slices.DeleteFunc(next.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == applier })
	next.ManagedFields = append(next.ManagedFields, metav1.ManagedFieldsEntry{Manager: applier, FieldsV1: metav1.NewFieldsV1(string(fields))})
	place.Secret, c.touched[name] = next, true
	c.Put(name.Namespace, place)
	return nil
}

// keysInGit returns a manifest's data. An encrypted key is taken to be what is live, if anything is.
func keysInGit(u *unstructured.Unstructured, live *corev1.Secret) map[string][]byte {
	keys := map[string][]byte{}
	_, encrypted := u.Object["sops"]
	for _, field := range []string{"data", "stringData"} {
		values, _, _ := unstructured.NestedMap(u.Object, field)
		for key, value := range values {
			switch text, _ := value.(string); {
			case encrypted && len(live.Data[key]) > 0:
				keys[key] = live.Data[key]
			case encrypted:
				keys[key] = Placeholder(key)
			case field == "data":
				keys[key], _ = base64.StdEncoding.DecodeString(text) // The API server refuses what is not base64.
			default:
				keys[key] = []byte(text)
			}
		}
	}
	return keys
}

// loseKeys reports the keys that an apply takes out of a Secret, if they are not Git's to take. One that is still wanted is adopted.
func (c *commit) loseKeys(place history.Place, next *corev1.Secret, recreated bool) {
	name := client.ObjectKeyFromObject(next)
	for _, key := range unkeptKeys(place) {
		applied, _ := ownership.FromFlux(place.Secret, key)
		switch owner := c.Owner(name); {
		case len(next.Data[key]) > 0:
		case owner != nil && provider.Requests.Of(owner).Declares(key):
			c.Pruned[name] = place.Secret
		case recreated && !applied:
			c.add(Lost, name, key, "force has %s delete the Secret and create it again, with only Git's keys", c.applier)
		}
	}
}
