package caches

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// The indexes. An entry costs about 600 bytes, so an ordinary object has just one.
const (
	// byRecord finds GeneratedSecrets and IssuedCredentials by any place that they read. See InPlace.
	byRecord = "record"
	// BySource finds GeneratedSecrets by "namespace/name" of any other Secret that they read or move their values from, and by AnySource or AnyMove.
	BySource = "source"
	// AnySource is the value of BySource for every object that reads another Secret.
	AnySource = "*"
	// AnyMove is its value for every object that moves here from another namespace.
	AnyMove = "move"
	// ByBackend finds GeneratedSecrets by "Kind/name" of any backend that they use.
	ByBackend = "backend"
	// bySlot finds GeneratedSecrets by the places in stores where they keep values. See indexSlots.
	bySlot = "slot"
	// byHolder finds records and stamped Secrets by the object that wrote them, unless that has the Secret's name.
	byHolder = "holder"
	// ByCredentialID finds records and stamped Secrets by the issued credentials that they mention.
	ByCredentialID = "issued"
	// ByLineage finds the records that have an issued value and were carried over in a rename.
	ByLineage = "lineage"
)

// IndexFields adds the indexes that the reconcilers share. It must be called before the caches start.
func (s *Set) IndexFields(ctx context.Context) error {
	errs := []error{
		s.Objects.IndexField(ctx, &v1alpha1.GeneratedSecret{}, byRecord, indexRecords),
		s.Objects.IndexField(ctx, &v1alpha1.GeneratedSecret{}, ByBackend, indexBackends),
		s.Objects.IndexField(ctx, &v1alpha1.GeneratedSecret{}, BySource, indexSources),
		s.Objects.IndexField(ctx, &v1alpha1.GeneratedSecret{}, bySlot, indexSlots),
		s.Objects.IndexField(ctx, &corev1.Secret{}, byOrigin, indexOrigin),
		s.Objects.IndexField(ctx, &v1alpha1.IssuedCredential{}, byRecord, func(o client.Object) []string {
			return []string{record.Name(o.(*v1alpha1.IssuedCredential).Spec.SecretName)}
		}),
	}
	for index, values := range map[string]func(*corev1.Secret) []string{byHolder: indexHolder, ByCredentialID: credentialIDs, ByLineage: indexLineage} {
		extract := func(o client.Object) []string { return values(asSecret(o)) }
		errs = append(errs, s.Objects.IndexField(ctx, &corev1.Secret{}, index, extract), s.Secrets.Metadata.IndexField(ctx, secrets.Metadata(), index, extract))
	}
	return errors.Join(errs...)
}

// InPlace matches the objects that read a Secret or a record of this name.
func InPlace(name string) client.MatchingFields {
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
	obj := o.(*v1alpha1.GeneratedSecret)
	for _, name := range spec.SecretsOf(obj) {
		names = append(names, name.String(), AnySource)
	}
	if source, moves := history.MovedFrom(obj); moves {
		names = append(names, source.String(), AnyMove)
	}
	return names
}

func indexBackends(o client.Object) []string {
	refs := sets.New[string]()
	for _, ref := range provider.Requests.BackendsOf(o.(*v1alpha1.GeneratedSecret)) {
		refs.Insert(ref.String())
	}
	return refs.UnsortedList()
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
