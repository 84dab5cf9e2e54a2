package sim

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Secret that Flux prunes in the commit that brings the object, and that can still be read as it was.

// past has every state that the object's first Secret has been in, with nil for its deletion.
type past map[int]*corev1.Secret

func (p past) at(version int) (secret *corev1.Secret) {
	for _, written := range slices.Sorted(maps.Keys(p)) {
		if written <= version {
			secret = p[written]
		}
	}
	return secret
}

// pruneFirstSecret deletes it before any controller has looked. With withMissed, none is running.
func (c *cluster) pruneFirstSecret() {
	actions["relabel"].do(c, 0)
	missed := c.world.git.setting.has(withMissed)
	if missed {
		c.stop()
	}
	secret := c.peek(c.applied.secret)
	c.past = past{0: secret}
	c.world.model.byPeople(func() { c.remove(secret) })
	if missed {
		c.start()
	}
}

// remember adds a change to the past, if that is kept.
func (c *cluster) remember(r ref, before, after client.Object) {
	if c.past == nil || r != (ref{secretKind, c.past[0].Name}) {
		return
	}
	c.past[c.version], _ = after.(*corev1.Secret)
	for _, p := range c.processes {
		if after == nil {
			last := before.(*corev1.Secret).ObjectMeta
			last.ResourceVersion = strconv.Itoa(c.version)
			p.deletions.Saw(last)
		}
	}
}

// listAt answers a list of Secrets, or of their metadata, at an exact version. Those are kept for five minutes.
func (c *cluster) listAt(list client.ObjectList, options *client.ListOptions) error {
	version, err := strconv.Atoi(options.Raw.ResourceVersion)
	must(err)
	name, byName := options.FieldSelector.RequiresExactMatch("metadata.name")
	secret := c.past.at(version)
	switch {
	case c.past == nil || time.Since(c.past[0].CreationTimestamp.Time).Abs() > 5*time.Minute:
		return apierrors.NewResourceExpired("too old")
	case secret == nil:
	case !byName:
		list.(*metav1.PartialObjectMetadataList).Items = []metav1.PartialObjectMetadata{{ObjectMeta: *secret.ObjectMeta.DeepCopy()}}
	case secret.Name == name:
		list.(*corev1.SecretList).Items = []corev1.Secret{*secret.DeepCopy()}
	}
	return nil
}
