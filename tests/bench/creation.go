package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// create has the controller start on n new objects.
func (r *rig) create(ctx context.Context, n int) (cost, error) {
	if err := r.declare(ctx, n, password); err != nil {
		return cost{}, err
	}
	if _, err := r.start(ctx); err != nil {
		return cost{}, err
	}
	return r.created(ctx, n)
}

func perSecret(c cost, n int) target {
	return target{"%.2f requests each", float64(c.requests-c.setup) / float64(n), 5}
}

func (b *bench) thousand(ctx context.Context) (cost, error) {
	const n = 1000
	ours, bare := make([]cost, b.rounds), make([]cost, b.rounds)
	for round := range b.rounds {
		var model writes
		if err := b.onCluster(ctx, func(r *rig) (err error) {
			if ours[round], err = r.create(ctx, n); err == nil {
				model, err = r.writesFor(ctx, nth(0))
			}
			return err
		}); err != nil {
			return cost{}, err
		}
		if err := b.onCluster(ctx, func(r *rig) (err error) {
			bare[round], err = r.baseline(ctx, n, model)
			return err
		}); err != nil {
			return cost{}, err
		}
	}
	c, baseline := median(ours), median(bare)
	b.report("Baseline for 1,000", baseline)
	b.report("1,000 new Secrets", c, target{"%.2f times the baseline", c.time.Seconds() / baseline.time.Seconds(), 1.5}, perSecret(c, n), peakAtMost(c, 80))
	return c, nil
}

func (b *bench) tenThousand(ctx context.Context, ofThousand cost) error {
	const n = 10_000
	var model writes
	if err := b.onCluster(ctx, func(r *rig) error {
		c, err := r.create(ctx, n)
		if err != nil {
			return err
		}
		targets := []target{perSecret(c, n), peakAtMost(c, 200)}
		if ofThousand.time > 0 {
			targets = slices.Insert(targets, 0, target{"%.1f times 1,000", c.time.Seconds() / ofThousand.time.Seconds(), 11})
		}
		b.report("10,000 new Secrets", c, targets...)

		if c, err = r.relabel(ctx, n); err != nil {
			return err
		}
		b.report("Relabel them all", c, target{"%.0f requests", float64(c.requests), 0}, peakAtMost(c, 200))
		if model, err = r.writesFor(ctx, nth(0)); err != nil {
			return err
		}
		return b.restart(ctx, r)
	}); err != nil {
		return err
	}
	return b.onCluster(ctx, func(r *rig) error {
		c, err := r.baseline(ctx, n, model)
		if err == nil {
			b.report("Baseline for 10,000", c)
		}
		return err
	})
}

// applications is for sizing. Its objects are like those in real use, where the others are the smallest that there are.
func (b *bench) applications(ctx context.Context) error {
	const n = 5000
	return b.onCluster(ctx, func(r *rig) error {
		if err := errors.Join(r.InstallFluxCRDs(ctx), r.declare(ctx, n, application), r.addInventory(ctx, "apps", n, func(i int) string {
			return namespace + "_" + nth(i) + "_holdfast.dev_GeneratedSecret"
		})); err != nil {
			return err
		}
		if _, err := r.start(ctx); err != nil {
			return err
		}
		c, err := r.created(ctx, n)
		if err == nil {
			b.report("5,000 new Secrets of three values and a template, in a Kustomization", c, perSecret(c, n))
		}
		return err
	})
}

func application(name string) *v1alpha1.GeneratedSecret {
	obj := password(name)
	obj.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": namespace}
	obj.Spec.Values["session_key"], obj.Spec.Values["instance"] = v1alpha1.Value{Bytes: &v1alpha1.Bytes{}}, v1alpha1.Value{UUID: &v1alpha1.UUID{}}
	obj.Spec.Secret = v1alpha1.SecretSpec{Name: name + "-secrets", Template: map[string]string{"url": "postgres://app:{{ .password | urlescape }}@db/app"}}
	return obj
}

func (r *rig) relabel(ctx context.Context, n int) (cost, error) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "renamed"}}}`))
	if err := errors.Join(r.reset(), inParallel(n, func(i int) error { return r.Client.Patch(ctx, password(nth(i)), patch) })); err != nil {
		return cost{}, err
	}
	return r.idle(ctx)
}

// restart declares one object while the controller is down, and one as it begins to go through the old ones.
func (b *bench) restart(ctx context.Context, r *rig) error {
	const early, late = "early", "late"
	r.stop()
	if err := r.Client.Create(ctx, password(early)); err != nil {
		return err
	}
	began := time.Now()
	filled, err := r.start(ctx)
	if err != nil {
		return err
	}
	lateTook, lateErr := r.newcomer(ctx, password(late))
	earlyAt, earlyErr := r.readyAt(ctx, early)
	c, err := r.idle(ctx)
	if err := errors.Join(lateErr, earlyErr, err); err != nil {
		return err
	}
	all := c.requests
	c.requests = len(slices.DeleteFunc(r.requests, func(request cluster.Request) bool {
		return strings.Contains(request.ObjectRef.Name, early) || strings.Contains(request.ObjectRef.Name, late)
	}))
	c.time = filled.Sub(began)
	b.report("Restart over them, until the caches are filled", c, target{"%.0f requests", float64(c.requests), 0}, peakAtMost(c, 200))
	c = cost{time: max(lateTook, earlyAt.Sub(filled)), requests: all - c.requests}
	b.report("Two new objects during that restart, the slower", c, readyAtOnce(c))
	return nil
}
