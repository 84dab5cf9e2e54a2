package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// Cache indexes. An entry costs about 600 bytes, so an ordinary object has just one.
const (
	// byRecord finds GeneratedSecrets and IssuedCredentials by any place that they read. See inPlace.
	byRecord = "record"
	// bySource finds GeneratedSecrets by "namespace/name" of any other Secret that they read, and by anySource.
	bySource, anySource = "source", "*"
	// byBackend finds GeneratedSecrets by "Kind/name" of any backend that they use.
	byBackend = "backend"
	// bySlot finds GeneratedSecrets by the places in stores where they keep values. See indexSlots.
	bySlot = "slot"
	// byHolder finds records and stamped Secrets by the object that wrote them, unless that has the Secret's name.
	byHolder = "holder"
	// byCredentialID finds records and stamped Secrets by the issued credentials that they mention.
	byCredentialID = "issued"
	// byLineage finds the records that have an issued value and were carried over in a rename.
	byLineage = "lineage"
	// byLogin finds backends by "Secret/namespace/name" or "ServiceAccount/namespace/name".
	byLogin = "login"
)

// IndexFields adds the indexes that the reconcilers share. It must be called before the caches start.
func (b *Backends) IndexFields(ctx context.Context) error {
	errs := []error{
		b.Cache.IndexField(ctx, &v1alpha1.GeneratedSecret{}, byRecord, indexRecords),
		b.Cache.IndexField(ctx, &v1alpha1.GeneratedSecret{}, byBackend, indexBackends),
		b.Cache.IndexField(ctx, &v1alpha1.GeneratedSecret{}, bySource, indexSources),
		b.Cache.IndexField(ctx, &v1alpha1.GeneratedSecret{}, bySlot, indexSlots),
		b.Cache.IndexField(ctx, &v1alpha1.IssuedCredential{}, byRecord, func(o client.Object) []string {
			return []string{record.Name(o.(*v1alpha1.IssuedCredential).Spec.SecretName)}
		}),
	}
	for index, values := range map[string]func(*corev1.Secret) []string{byHolder: indexHolder, byCredentialID: credentialIDs, byLineage: indexLineage} {
		extract := func(o client.Object) []string { return values(asSecret(o)) }
		errs = append(errs, b.Cache.IndexField(ctx, &corev1.Secret{}, index, extract), b.Secrets.Metadata.IndexField(ctx, secrets.Metadata(), index, extract))
	}
	for _, kind := range b.kinds() {
		errs = append(errs, b.Cache.IndexField(ctx, kind, byLogin, b.indexLogins))
	}
	return errors.Join(errs...)
}

// inPlace matches the objects that read a Secret or a record of this name.
func inPlace(name string) client.MatchingFields {
	if !record.IsName(name) {
		name = record.Name(name)
	}
	return client.MatchingFields{byRecord: name}
}

func indexRecords(o client.Object) (names []string) {
	obj := o.(*v1alpha1.GeneratedSecret)
	for name := range sets.New(obj.SecretName(), obj.Status.Published.SecretName, obj.Spec.RenamedFrom).Delete("") {
		names = append(names, record.Name(name))
	}
	return names
}

func indexSources(o client.Object) (names []string) {
	for _, name := range plan.SecretsOf(o.(*v1alpha1.GeneratedSecret)) {
		names = append(names, name.String(), anySource)
	}
	return names
}

func indexBackends(o client.Object) []string {
	refs := sets.New[string]()
	for _, ref := range plan.BackendsOf(o.(*v1alpha1.GeneratedSecret)) {
		refs.Insert(ref.String())
	}
	return refs.UnsortedList()
}

// maxIndexedSlots bounds what one object adds to the index. Many values in many stores would take megabytes.
const maxIndexedSlots = 64

// slotKey ends with the name, which has no space in it. anyValue stands for all of an entry.
func slotKey(entry, value string) string { return entry + " " + value }

const anyValue = "*"

// indexSlots lists each slot, so that objects which keep different values in one entry never meet.
// An object with too many is listed under its entries instead.
func indexSlots(o client.Object) []string {
	slots, keys := plan.SlotsOf(o.(*v1alpha1.GeneratedSecret)), sets.New[string]()
	for _, slot := range slots {
		if len(slots) > maxIndexedSlots {
			slot.Value = anyValue
		}
		keys.Insert(slotKey(slot.Entry, slot.Value))
	}
	return keys.UnsortedList()
}

// possibleSharers returns, from the cache, all other objects that may have a slot in common with one. They must not be changed.
func possibleSharers(ctx context.Context, cache client.Reader, obj *v1alpha1.GeneratedSecret) ([]*v1alpha1.GeneratedSecret, error) {
	keys, found := sets.New[string](), map[string]*v1alpha1.GeneratedSecret{}
	for _, slot := range plan.SlotsOf(obj) {
		keys.Insert(slotKey(slot.Entry, slot.Value), slotKey(slot.Entry, anyValue))
	}
	for key := range keys {
		var list v1alpha1.GeneratedSecretList
		if err := cache.List(ctx, &list, client.InNamespace(obj.Namespace), client.MatchingFields{bySlot: key}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for i := range list.Items {
			found[list.Items[i].Name] = &list.Items[i]
		}
	}
	delete(found, obj.Name)
	return slices.Collect(maps.Values(found)), nil
}

func indexHolder(secret *corev1.Secret) []string {
	if header := headerOf(secret); header.Holder != "" && header.Holder != header.Secret {
		return []string{header.Holder}
	}
	return nil
}

func indexLineage(secret *corev1.Secret) []string {
	if rec, err := record.Decode(secret); err == nil && len(rec.CredentialIDs()) > 0 && (len(rec.Left) > 0 || rec.RenamedFrom != "") {
		return []string{rec.Lineage}
	}
	return nil
}

func (b *Backends) indexLogins(o client.Object) (ids []string) {
	spec, _ := o.(backendObject).Backend()
	if definition, err := b.Define(spec); err == nil {
		for _, credential := range credentials(o.GetNamespace(), definition) {
			ids = append(ids, credentialID(credential.Kind, credential))
		}
	}
	return ids
}

// credentialIDs returns the credentials that a record or a stamp mentions.
func credentialIDs(s *corev1.Secret) []string {
	if s.Type == v1alpha1.RecordType {
		return plan.Place{Record: s}.CredentialIDs()
	}
	return plan.Place{Secret: s}.CredentialIDs()
}

// placesBy returns the names of the Secrets whose record or stamp is under a value of byHolder, byCredentialID or byLineage.
func (b *Backends) placesBy(ctx context.Context, namespace, index, value string) (names []string, err error) {
	options := []client.ListOption{client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy}
	records, stamped := &corev1.SecretList{}, secrets.MetadataList()
	err = errors.Join(b.Cache.List(ctx, records, options...), b.Secrets.Metadata.List(ctx, stamped, options...))
	for i := range records.Items {
		names = append(names, headerOf(&records.Items[i]).Secret)
	}
	for i := range stamped.Items {
		names = append(names, stamped.Items[i].Name)
	}
	return names, err
}

// holdsNamesake reports whether an object wrote the Secret of its own name, or that Secret's record.
func (b *Backends) holdsNamesake(ctx context.Context, holder client.ObjectKey) (bool, error) {
	rec, stamped := &corev1.Secret{}, secrets.Metadata()
	err := errors.Join(
		client.IgnoreNotFound(b.Cache.Get(ctx, client.ObjectKey{Namespace: holder.Namespace, Name: record.Name(holder.Name)}, rec)),
		client.IgnoreNotFound(b.Secrets.Metadata.Get(ctx, holder, stamped)))
	return headerOf(rec).Holder == holder.Name || headerOf(asSecret(stamped)).Holder == holder.Name || maps.Equal(stamped.Annotations, plainStamp), err
}

// asSecret returns a record as it is, and the metadata of another Secret as one with no data.
func asSecret(o client.Object) *corev1.Secret {
	if metadata, ok := o.(*metav1.PartialObjectMetadata); ok {
		return &corev1.Secret{ObjectMeta: metadata.ObjectMeta}
	}
	return o.(*corev1.Secret)
}

// headerOf returns the header of a record or of a stamped Secret, else the zero Header.
func headerOf(s *corev1.Secret) record.Header {
	if s.Type == v1alpha1.RecordType {
		if rec, err := record.Decode(s); err == nil {
			return rec.Header
		}
	} else if stamp, _ := record.ReadStamp(s); stamp != nil {
		return stamp.Header
	}
	return record.Header{}
}
