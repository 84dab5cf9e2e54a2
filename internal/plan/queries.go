package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// PublicKeys returns the names of an object's public keys and certificates.
func PublicKeys(obj *v1alpha1.GeneratedSecret) (names []string) {
	p := newPlanner(Facts{Object: obj})
	_ = p.expand() // An invalid spec has none.
	for _, name := range p.names {
		if p.parts[name].Companion {
			names = append(names, name)
		}
	}
	return names
}

// StoresOf returns, for each of an object's values that is kept in or read from somewhere else, where that is first.
func StoresOf(obj *v1alpha1.GeneratedSecret) map[string]string {
	p, where := newPlanner(Facts{Object: obj}), map[string]string{}
	_ = p.expand() // An invalid spec has none.
	for _, store := range slices.Backward(obj.Spec.Stores) {
		for _, name := range p.covered(store) {
			where[name] = store.BackendRef.Name + ":" + store.Key
		}
	}
	for name, part := range p.parts {
		switch {
		case part.FromStore != nil:
			where[name] = part.FromStore.BackendRef.Name + ":" + part.FromStore.Key
		case part.FromSecret != nil:
			where[name] = "Secret:" + strings.TrimPrefix(part.FromSecret.Namespace+"/"+part.FromSecret.Name, "/")
		}
	}
	return where
}

// Starting returns the values that an object starts a pass with, under the name of the Secret that has them.
func Starting(f Facts) *record.Record {
	p := newPlanner(f)
	if firstProblem(p.validate, p.open) != nil {
		return &record.Record{}
	}
	p.record.Secret = cmp.Or(p.movedFrom, p.record.Secret)
	return p.record
}

// LastRead returns what a fromStore value would read if its store were as it last was, or else the fallback.
func LastRead(f Facts, before *record.Record, name string, fallback []byte) []byte {
	entry, known := before.Values[name]
	if live, inSecret := newLiveSecret(f.Target.Secret, nil).value(name); !known && inSecret {
		return live
	}
	if entry.Lost() || entry.Origin == v1alpha1.OriginRead && entry.Recipe != storeRecipe(f.Object.Spec.Values[name].FromStore) {
		return fallback
	}
	return entry.Data
}

// Declares reports whether one of an object's values gives a key.
func Declares(obj *v1alpha1.GeneratedSecret, name string) bool {
	p := newPlanner(Facts{Object: obj})
	_ = p.expand() // An invalid spec has what it had so far.
	_, declared := p.parts[name]
	_, named := obj.Spec.Values[name]
	return declared || named
}

// AwaitsRename reports whether an object has yet to take the values of a Secret that the given holder last wrote.
func AwaitsRename(obj *v1alpha1.GeneratedSecret, holder, secret string) bool {
	published := obj.Status.Published.Generation == obj.Generation
	return !published && (obj.Name == holder || obj.Spec.RenamedFrom != "" && (obj.Spec.RenamedFrom == holder || obj.Spec.RenamedFrom == secret))
}

// FluxWrote reports whether Flux manages any part of a Secret.
func FluxWrote(secret *corev1.Secret) bool {
	return slices.ContainsFunc(sortedKeys(newLiveSecret(secret, nil).managers), isFlux)
}

// FromFlux reports whether a key's bytes are what Flux applied, and whether it would go if Flux stopped applying it.
func FromFlux(secret *corev1.Secret, key string) (applied, alone bool) {
	s := newLiveSecret(secret, nil)
	writers := s.others(dataKey(key)[:1]) // Whoever applied stringData goes on managing that, also once the key is overwritten.
	applied = slices.ContainsFunc(writers, isFlux) || s.fluxManages(key) && len(writers) == 0
	return applied, applied && !s.ours(dataKey(key)) && len(slices.DeleteFunc(s.others(dataKey(key)), isFlux)) == 0
}

// UnkeptKeys returns the keys that a stamped Secret has beside Holdfast's, as far as its metadata tells.
func UnkeptKeys(secret metav1.ObjectMeta) (keys []string) {
	stamp, _ := record.ReadStamp(&corev1.Secret{ObjectMeta: secret})
	live := newLiveSecret(&corev1.Secret{ObjectMeta: secret}, nil)
	for manager := range live.managers {
		keys = append(keys, slices.DeleteFunc(live.keysOf(manager), func(key string) bool { return stamp == nil || stamp.Wrote(key) })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// BackendsOf returns the backends that the object's spec names.
func BackendsOf(obj *v1alpha1.GeneratedSecret) (refs []v1alpha1.BackendRef) {
	for _, store := range obj.Spec.Stores {
		refs = append(refs, store.BackendRef)
	}
	for _, value := range obj.Spec.Values {
		if request, _ := provider.Requests.RequestOf(value); request != nil {
			refs = append(refs, request.Backend)
		} else if value.FromStore != nil {
			refs = append(refs, value.FromStore.BackendRef)
		}
	}
	return refs
}

// Issues reports whether the object declares an issued value.
func Issues(obj *v1alpha1.GeneratedSecret) bool {
	for _, value := range obj.Spec.Values {
		if request, _ := provider.Requests.RequestOf(value); request != nil && request.Issued {
			return true
		}
	}
	return false
}

// UsesStores reports whether deciding on the object takes readings of stores.
func UsesStores(obj *v1alpha1.GeneratedSecret) bool {
	return len(BackendsOf(obj)) > 0 && !obj.Spec.Suspend && Validate(obj) == nil
}
