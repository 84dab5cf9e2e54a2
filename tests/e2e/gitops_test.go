package e2e

import (
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/tests/cluster"
)

type files = cluster.Files

// keep makes a folder exist when its manifests are gone.
const keep = "\n"

// push commits files and waits until source-controller has the commit. Every
// Kustomization that is not suspended then runs.
func (e *env) push(changes files) string {
	e.t.Helper()
	first := e.repo == nil
	if first {
		var err error
		e.repo, err = e.c.NewRepo(ctx)
		e.NoError(err)
	}
	commit, err := e.repo.Commit(ctx, "Change", changes)
	e.NoError(err)
	if first {
		e.NoError(e.c.Client.Create(ctx, e.repo.Source(e.ns, time.Hour)))
	}
	e.NoError(e.c.Fetch(ctx, e.ns, commit))
	return commit
}

func (e *env) kustomization(name, path string, edits ...func(*kustomizev1.KustomizationSpec)) {
	e.t.Helper()
	k := cluster.Kustomization(e.ns, name, path)
	for _, edit := range edits {
		edit(&k.Spec)
	}
	e.NoError(e.c.Client.Create(ctx, k))
}

func forced(spec *kustomizev1.KustomizationSpec) { spec.Force = true }

func (e *env) kustomizationRef(name string) *kustomizev1.Kustomization {
	return &kustomizev1.Kustomization{ObjectMeta: e.meta(name)}
}

// attempt runs a Kustomization and returns it, failed or not.
func (e *env) attempt(name string) *kustomizev1.Kustomization {
	e.t.Helper()
	k, err := e.c.Sync(ctx, e.ns, name)
	e.NoError(err)
	return k
}

// sync runs Kustomizations in turn, and requires each to succeed.
func (e *env) sync(names ...string) {
	e.t.Helper()
	for _, name := range names {
		k := e.attempt(name)
		e.True(conditions.IsReady(k), conditions.GetMessage(k, meta.ReadyCondition))
	}
}

// deploy puts manifests under apps/ and has a new Kustomization "apps" apply them.
func (e *env) deploy(changes files, edits ...func(*kustomizev1.KustomizationSpec)) string {
	e.t.Helper()
	changes["apps/.keep"] = keep
	commit := e.push(changes)
	e.kustomization("apps", "./apps", edits...)
	e.sync("apps")
	return commit
}

// update commits a change and has "apps" apply it.
func (e *env) update(changes files) string {
	e.t.Helper()
	commit := e.push(changes)
	e.sync("apps")
	return commit
}
