// Package doctor finds what puts Secrets at risk in a Flux cluster, with or without Holdfast.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/survey"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// Severity is Warning for what needs attention, and Info for what is worth knowing.
type Severity string

// The severities.
const (
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is one cause, and the objects that it affects.
type Finding struct {
	Severity Severity `json:"severity"`
	Check    string   `json:"check"`
	Cause    string   `json:"cause"`
	Remedy   string   `json:"remedy"`
	Objects  []string `json:"objects"`
}

// exam collects findings.
type exam struct {
	cluster     *survey.Cluster
	inventories survey.Inventories
	backups     survey.Backups
	// declared has the Secrets of GeneratedSecrets, unless those could not all be seen.
	declared map[object.ObjMetadata]bool
	findings []Finding
}

// Examine returns the findings, warnings first. home is the controller's namespace. What it could not see is in the cluster's Unseen.
func Examine(ctx context.Context, cluster *survey.Cluster, home string) (_ []Finding, err error) {
	e := &exam{cluster: cluster, findings: []Finding{}}
	if e.inventories, err = cluster.Inventories(ctx); err != nil {
		return nil, err
	}
	if e.backups, err = cluster.Backups(ctx, home); err != nil {
		return nil, err
	}
	e.overlaps()
	for _, check := range []func(context.Context) error{e.drift, e.objects, e.secrets, e.credentials, e.copies} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	for _, finding := range e.findings {
		slices.Sort(finding.Objects)
	}
	slices.SortFunc(e.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(slices.Index(checks, a.Check), slices.Index(checks, b.Check)), cmp.Compare(a.Cause, b.Cause))
	})
	return e.findings, nil
}

// The checks, in the order in which they are reported.
const (
	overlap, drift, unguarded, owned = "overlap", "drift", "unguarded", "dies-with-owner"
	notReady, sharedEntry, unrevoked = "not-ready", "shared-entry", "unrevoked"
	backupFailed, possibleMove       = "backup-failed", "possible-move"
	backupCopies                     = "backup-copies"
	noCopy, copiedLabels             = "no-copy", "copied-labels"
)

var checks = []string{overlap, drift, unguarded, owned, notReady, backupFailed, possibleMove, sharedEntry, unrevoked, backupCopies, noCopy, copiedLabels}

// find adds an object to the finding with its cause.
func (e *exam) find(finding Finding, id object.ObjMetadata, note string) {
	if e.cluster.Namespace != "" && id.Namespace != e.cluster.Namespace {
		return
	}
	i := slices.IndexFunc(e.findings, func(f Finding) bool { return f.Check == finding.Check && f.Cause == finding.Cause })
	if i < 0 {
		i, e.findings = len(e.findings), append(e.findings, finding)
	}
	if note != "" {
		note = " (" + note + ")"
	}
	e.findings[i].Objects = append(e.findings[i].Objects, describe(id)+note)
}

// describe spells an object as Flux does.
func describe(id object.ObjMetadata) string {
	return id.GroupKind.Kind + "/" + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

func idOf(kind string, obj metav1.Object) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: schema.GroupKind{Kind: kind}, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (e *exam) overlaps() {
	for id, appliers := range e.inventories.Appliers {
		if len(appliers) < 2 {
			continue
		}
		names := make([]string, len(appliers))
		for i, applier := range appliers {
			names[i] = applier.String()
		}
		e.find(Finding{
			Severity: Warning, Check: overlap, Cause: "Applied by each of " + strings.Join(names, ", "),
			Remedy: "They flip the objects' labels at every run, and any of them can prune. Narrow the paths, or add a kustomization.yaml to the outer ones, until one is left. " +
				"Set prune: false on the others until they have let go.",
		}, id, "")
	}
}

var loneValues = Finding{
	Severity: Info, Check: noCopy, Cause: "Values that Holdfast keeps nowhere but in their namespace",
	Remedy: "Add spec.stores, back up the namespace's Secrets, or run `holdfast export` after each change.",
}

func (e *exam) objects(ctx context.Context) error {
	refusals := len(e.cluster.Unseen)
	objects, err := e.cluster.Objects(ctx)
	declared := map[object.ObjMetadata]bool{}
	if len(e.cluster.Unseen) == refusals {
		e.declared = declared
	}
	for _, obj := range objects {
		declared[idOf("Secret", &metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.SecretName()})] = true
		id := idOf(v1alpha1.GeneratedSecretKind, obj)
		if reason := cmp.Or(conditions.GetReason(obj, meta.ReadyCondition), meta.ProgressingReason); !conditions.IsReady(obj) && reason != meta.SuspendedReason {
			e.find(Finding{
				Severity: Warning, Check: notReady, Cause: "Not Ready: " + reason,
				Remedy: "`holdfast describe` gives the cause and the next step. If it gives none, see whether the controller runs.",
			}, id, "")
		}
		elsewhere, lone := provider.Requests.Of(obj).Whereabouts(), []string(nil)
		for _, value := range obj.Status.Values {
			if elsewhere[value.Name] == "" && value.Credential == "" {
				lone = append(lone, value.Name)
			}
		}
		if len(lone) > 0 {
			e.find(loneFinding(obj.Status.BackupNamespace != ""), id, strings.Join(lone, ", "))
		}
		e.backupConditions(obj, id)
	}
	e.sharedEntries(objects)
	return err
}

var sharedValues = Finding{
	Severity: Warning, Check: sharedEntry, Cause: "Objects that keep a value in the same place of a store, and so have the same bytes",
	Remedy: "You can " + spec.SharedEntryRemedy + ".",
}

func (e *exam) sharedEntries(objects []*v1alpha1.GeneratedSecret) {
	for name, shared := range provider.Requests.SharedEntries(objects) {
		id := idOf(v1alpha1.GeneratedSecretKind, &metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name})
		e.find(sharedValues, id, fmt.Sprintf("%s in %s, with %s", strings.Join(shared.Values, ", "), shared.Entry, strings.Join(shared.Others, ", ")))
	}
}

func (e *exam) credentials(ctx context.Context) error {
	credentials, err := survey.List[v1alpha1.IssuedCredential](ctx, e.cluster, "IssuedCredentials", &v1alpha1.IssuedCredentialList{})
	remedies := map[string]string{
		v1alpha1.RevocationFailedReason: "Mend the backend, or revoke each at its provider and delete its IssuedCredential.",
		v1alpha1.GivenUpReason:          "Once nothing uses them, such as a restored copy of their namespace, revoke each at its provider and delete its IssuedCredential.",
		v1alpha1.OrphanedReason:         "Restore the record or, once nothing uses them, revoke each at its provider and delete its IssuedCredential.",
		v1alpha1.UnclaimedReason:        "If the cluster that issued them is gone, run `holdfast claim` on their GeneratedSecrets.",
		v1alpha1.ReleasedReason:         "They are kept for the return of their GeneratedSecret. `holdfast forget` revokes them.",
	}
	for _, credential := range credentials {
		state := conditions.GetReason(credential, meta.ReadyCondition)
		finding := Finding{Severity: Warning, Check: unrevoked, Cause: "Credentials that are not revoked: " + state, Remedy: remedies[state]}
		if state == v1alpha1.ReleasedReason {
			finding.Severity = Info
		}
		if finding.Remedy != "" {
			e.find(finding, idOf("IssuedCredential", credential), fmt.Sprintf("%s of Secret %s, from %s", credential.Spec.Value, credential.Spec.SecretName, credential.Spec.BackendRef))
		}
	}
	return err
}
