package inventory

import (
	"cmp"
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"
)

// summary is the little that is remembered of a Flux object. An inventory can
// have tens of thousands of entries, and few of them matter here.
type summary struct {
	metav1.TypeMeta
	metav1.ObjectMeta // Namespace, name and resourceVersion, for the informer.

	ref        Ref
	source     Ref    // Where an applier or a HelmChart gets its content.
	url        string // Where a source does.
	path       string
	revision   string
	working    bool      // The applier has begun a run and not finished it.
	applyBegan time.Time // When a Kustomization began the apply that it is in, if it is in one.
	appliedAt  time.Time // When it last got to the end of an apply.
	account    string
	whole      bool // lists is to have every entry.
	prunes     bool
	lists      []object.ObjMetadata // The entries that are Namespaces, Secrets or of Holdfast's kinds.
	all        []uint64             // A hash of every entry, sorted.
}

// DeepCopyObject makes it a runtime.Object. A summary never changes.
func (s *summary) DeepCopyObject() runtime.Object { return s }

// fluxKind is a kind to watch and the way to summarise it.
type fluxKind struct {
	kind     string
	resource schema.GroupVersionResource
	fill     func(*summary, *unstructured.Unstructured)
}

var fluxKinds = []fluxKind{
	{kustomizev1.KustomizationKind, kustomizev1.GroupVersion.WithResource("kustomizations"), typed(fillKustomization)},
	{helmv2.HelmReleaseKind, helmv2.GroupVersion.WithResource("helmreleases"), typed(fillHelmRelease)},
	{sourcev1.GitRepositoryKind, sourcev1.GroupVersion.WithResource("gitrepositories"), typed(func(s *summary, o *sourcev1.GitRepository) {
		s.url = publicURL(o.Spec.URL)
	})},
	{sourcev1.OCIRepositoryKind, sourcev1.GroupVersion.WithResource("ocirepositories"), typed(func(s *summary, o *sourcev1.OCIRepository) {
		s.url = publicURL(o.Spec.URL)
	})},
	{sourcev1.HelmRepositoryKind, sourcev1.GroupVersion.WithResource("helmrepositories"), typed(func(s *summary, o *sourcev1.HelmRepository) {
		s.url = publicURL(o.Spec.URL)
	})},
	{sourcev1.BucketKind, sourcev1.GroupVersion.WithResource("buckets"), typed(func(s *summary, o *sourcev1.Bucket) {
		endpoint := o.Spec.Endpoint
		if !strings.Contains(endpoint, "://") {
			endpoint = "//" + endpoint
		}
		s.url = strings.TrimPrefix(publicURL(endpoint+"/"+o.Spec.BucketName), "//")
	})},
	{sourcev1.HelmChartKind, sourcev1.GroupVersion.WithResource("helmcharts"), typed(func(s *summary, o *sourcev1.HelmChart) {
		s.source = Ref{o.Spec.SourceRef.Kind, o.Namespace, o.Spec.SourceRef.Name}
	})},
}

// summarise is the informer's transform.
func (k fluxKind) summarise(in any) (any, error) {
	if u, ok := in.(*unstructured.Unstructured); ok {
		return k.summaryOf(u), nil
	}
	return in, nil
}

func (k fluxKind) summaryOf(u *unstructured.Unstructured) *summary {
	s := &summary{
		ObjectMeta: metav1.ObjectMeta{Namespace: u.GetNamespace(), Name: u.GetName(), ResourceVersion: u.GetResourceVersion()},
		ref:        Ref{k.kind, u.GetNamespace(), u.GetName()},
	}
	k.fill(s, u)
	slices.Sort(s.all)
	return s
}

// typed converts objects one at a time. One that does not fit its Go type, which
// Flux cannot act on either, stays empty instead of breaking the whole list.
func typed[T any](fill func(*summary, *T)) func(*summary, *unstructured.Unstructured) {
	return func(s *summary, u *unstructured.Unstructured) {
		var obj T
		if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &obj) == nil {
			fill(s, &obj)
		}
	}
}

func fillKustomization(s *summary, k *kustomizev1.Kustomization) {
	if k.Spec.KubeConfig != nil {
		return // Its inventory is another cluster's.
	}
	from := k.Spec.SourceRef
	s.source = Ref{from.Kind, cmp.Or(from.Namespace, k.Namespace), from.Name}
	s.path, s.revision = cmp.Or(k.Spec.Path, "./"), k.Status.LastAttemptedRevision
	s.prunes = k.Spec.Prune || k.GetDeletionPolicy() == kustomizev1.DeletionPolicyDelete || k.GetDeletionPolicy() == kustomizev1.DeletionPolicyWaitForTermination
	// At the end of a run, Flux writes the conditions first, and then the revision together with the inventory.
	s.working = apimeta.IsStatusConditionTrue(k.Status.Conditions, meta.ReconcilingCondition) || k.Status.LastAppliedRevision != s.revision
	// Health checks come after the apply, and may be waiting for Holdfast.
	ready, healthy := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition), apimeta.FindStatusCondition(k.Status.Conditions, meta.HealthyCondition)
	if ready != nil && ready.Status == metav1.ConditionUnknown && (healthy == nil || healthy.Status != metav1.ConditionUnknown) {
		s.applyBegan = ready.LastTransitionTime.Time
	}
	s.account = k.Spec.ServiceAccountName
	if healthy != nil {
		s.appliedAt = healthy.LastTransitionTime.Time
	}
	if len(k.Status.History) > 0 && k.Status.History[0].LastReconciledStatus == meta.ReconciliationSucceededReason && k.Status.History[0].LastReconciled.After(s.appliedAt) {
		s.appliedAt = k.Status.History[0].LastReconciled.Time
	}
	if ready != nil && ready.Status == metav1.ConditionTrue && ready.LastTransitionTime.After(s.appliedAt) {
		s.appliedAt = ready.LastTransitionTime.Time
	}
	if k.Status.Inventory != nil {
		for _, entry := range k.Status.Inventory.Entries {
			s.list(entry.ID)
		}
	}
}

func fillHelmRelease(s *summary, h *helmv2.HelmRelease) {
	if h.Spec.KubeConfig != nil {
		return
	}
	if from := h.Spec.ChartRef; from != nil {
		s.source = Ref{from.Kind, cmp.Or(from.Namespace, h.Namespace), from.Name}
	} else if h.Spec.Chart != nil {
		from := h.Spec.Chart.Spec.SourceRef
		s.source = Ref{from.Kind, cmp.Or(from.Namespace, h.Namespace), from.Name}
	}
	s.revision, s.prunes = h.Status.LastAttemptedRevision, true
	s.working = apimeta.IsStatusConditionTrue(h.Status.Conditions, meta.ReconcilingCondition)
	if s.account = h.Spec.ServiceAccountName; len(h.Status.History) > 0 && h.Status.History[0] != nil {
		s.appliedAt = h.Status.History[0].LastDeployed.Time
	}
	if h.Status.Inventory != nil {
		for _, entry := range h.Status.Inventory.Entries {
			s.list(entry.ID)
		}
	}
}

var seed = maphash.MakeSeed()

// list notes an inventory entry. Old ones may not parse.
func (s *summary) list(entry string) {
	s.all = append(s.all, maphash.String(seed, entry))
	if id, err := object.ParseObjMetadata(entry); err == nil && (s.whole || id.GroupKind == SecretKind || id.GroupKind == NamespaceKind || id.GroupKind.Group == GeneratedSecretKind.Group) {
		s.lists = append(s.lists, id)
	}
}

// publicURL drops the parts of a URL that can carry a credential.
func publicURL(raw string) string {
	const longest = 256 // It is stored with every value.
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	public := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	return public[:min(len(public), longest)]
}
