package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/guard"
	"github.com/holdfast-dev/holdfast/internal/kube/pruned"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// removeObjects deletes the GeneratedSecrets that go, and carries out their deletion policies.
func (c *commit) removeObjects(ctx context.Context) error {
	going := map[*v1alpha1.GeneratedSecret]string{}
	for name, obj := range c.Objects {
		if reason := c.goes(objectID(name)); reason != "" {
			going[obj] = reason
			delete(c.Objects, name)
		}
	}
	for obj, reason := range going {
		secret := key{Namespace: obj.Namespace, Name: obj.SecretName()}
		place, err := c.Place(ctx, secret)
		if err != nil {
			return err
		}
		var others []v1alpha1.GeneratedSecret
		for _, other := range c.Objects {
			if other.Namespace == obj.Namespace {
				others = append(others, *other)
			}
		}
		going := removal.OfDeleted(obj, place, place, others, c.Appliers(secret), time.Now(), 0)
		switch c.touched[secret] = true; {
		case going.Remains == nil: // Another object takes over.
		case c.deleted[namespaceID(obj.Namespace)] != "":
			c.loseNamespace(obj, secret, place, reason)
		case obj.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete || obj.Spec.Suspend:
			c.add(Released, secret, "", "%s; the Secret and its record stay", reason)
		case going.Secret == removal.Delete || place.Secret == nil:
			c.loseValues(obj, secret, place, nil, reason+", whose deletionPolicy is Delete")
		default:
			stays := place.Secret.DeepCopy()
			if stays.Data == nil {
				stays.Data = map[string][]byte{}
			}
			maps.Copy(stays.Data, going.Return)
			c.loseValues(obj, secret, place, stays, reason+", whose deletionPolicy is Delete")
		}
	}
	return nil
}

// loseNamespace deletes a Secret and its record with their namespace. obj is nil if none declares it.
func (c *commit) loseNamespace(obj *v1alpha1.GeneratedSecret, secret key, place history.Place, reason string) {
	if !c.isBackedUp(obj, secret) || obj != nil && obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !obj.Spec.Suspend {
		c.loseValues(obj, secret, place, nil, reason)
		return
	}
	c.add(Released, secret, "", "%s; the values stay in the backup copy for its retention, and return if Flux brings the namespace back", reason)
	c.Put(secret.Namespace, history.Place{Name: secret.Name})
	delete(c.Holders, secret)
}

// loseValues deletes a record, and its Secret unless that stays. obj is nil if none declares it.
func (c *commit) loseValues(obj *v1alpha1.GeneratedSecret, secret key, place history.Place, stays *corev1.Secret, reason string) {
	var elsewhere map[string]string
	if obj != nil {
		elsewhere = provider.Requests.Of(obj).Whereabouts()
	}
	values, err := place.Values()
	if err != nil || values == nil {
		c.add(Lost, secret, "", "%s", reason)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(values.Values)) {
		switch entry := values.Values[name]; {
		case entry.Lost():
		case entry.Credential != nil && obj != nil && obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete:
			c.add(Lost, secret, name, "%s; the credential is revoked", reason)
		case entry.Credential != nil:
			c.add(Lost, secret, name, "%s; the credential goes on working, and is reported", reason)
		case stays != nil && len(stays.Data[name]) > 0:
			c.add(Released, secret, name, "%s; the key stays in the Secret", reason)
		case len(entry.Synced) > 0, entry.Origin == v1alpha1.OriginRead && elsewhere[name] != "" && conditions.IsReady(obj):
			c.add(Released, secret, name, "%s; it stays in %s", reason, cmp.Or(elsewhere[name], "its store"))
		default:
			c.add(Lost, secret, name, "%s", reason)
		}
	}
	if len(values.SetAside) > 0 {
		c.add(Lost, secret, "", "%s; the bytes that its record has set aside go too", reason)
	}
	c.Put(secret.Namespace, history.Place{Name: secret.Name, Secret: stays})
	delete(c.Holders, secret)
}

// removeSecrets deletes the Secrets that go: pruned, with their namespace, or with their owners.
func (c *commit) removeSecrets(ctx context.Context) error {
	for secret := range c.Holders {
		if reason := c.deleted[namespaceID(secret.Namespace)]; reason != "" {
			place, err := c.Place(ctx, secret)
			if err != nil {
				return err
			}
			c.loseNamespace(nil, secret, place, reason)
		}
	}
	for _, metadata := range c.secrets {
		secret := client.ObjectKeyFromObject(metadata)
		reason, err := c.goes(secretID(secret)), error(nil)
		if reason == "" && len(c.deleted) > 0 {
			reason, err = c.collected(ctx, metadata, 0)
		}
		if err == nil && reason != "" {
			err = c.removeSecret(ctx, metadata, reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unkeptKeys returns the keys of a Secret that its record would not bring back.
func unkeptKeys(place history.Place) []string {
	kept, _ := history.Place{Name: place.Name, Record: place.Record}.Values() // What cannot be read keeps nothing.
	stamp, _ := record.ReadStamp(place.Secret)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(place.Secret.Data)), func(name string) bool {
		return len(place.Secret.Data[name]) == 0 || kept != nil && (!kept.Values[name].Lost() || stamp.Wrote(name))
	})
}

func (c *commit) removeSecret(ctx context.Context, metadata *metav1.PartialObjectMetadata, reason string) error {
	secret := client.ObjectKeyFromObject(metadata)
	place, err := c.Place(ctx, secret)
	if err != nil || place.Secret == nil {
		return err
	}
	unkept := unkeptKeys(place)
	if owner := c.Owner(secret); owner != nil && pruned.Matters(place.Secret) {
		c.Pruned[secret], unkept = place.Secret, slices.DeleteFunc(unkept, provider.Requests.Of(owner).HasKey)
	}
	fromGit := !slices.ContainsFunc(unkept, func(name string) bool { applied, _ := ownership.FromFlux(place.Secret, name); return !applied })
	place.Secret, c.touched[secret] = nil, true
	c.Put(secret.Namespace, place)

	// A chart can draw its values at random, so only what a Kustomization applied is sure to be in Git.
	appliers := c.inventories.Appliers[secretID(secret)]
	fromGit = fromGit && len(appliers) > 0 && appliers[0].Kind == kustomizev1.KustomizationKind
	switch keys := strings.Join(unkept, ", "); {
	case len(unkept) == 0:
	case fromGit:
		c.add(Pruned, secret, "", "%s; Git's history has %s", reason, keys)
	case guard.Replaceable(metadata):
		c.add(Pruned, secret, "", "%s; its owner can make it again", reason)
	default:
		c.add(Lost, secret, "", "%s; no record has %s", reason, keys)
	}
	return nil
}
