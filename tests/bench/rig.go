package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

const (
	namespace = "bench"
	// workers is the default of --concurrent.
	workers  = 16
	patience = 15 * time.Minute
)

// rig is a cluster and its controller. It follows their work in the audit log, which puts no load on them.
type rig struct {
	*cluster.Cluster
	binary     string
	controller *cluster.Process

	offset   int64
	requests []cluster.Request // Since the last reset.
	cpuAt    time.Duration
}

func (b *bench) onCluster(ctx context.Context, do func(*rig) error) (err error) {
	c, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := c.CreateNamespace(ctx, namespace); err != nil {
		return err
	}
	return do(&rig{Cluster: c, binary: b.controller})
}

func inParallel(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func nth(i int) string { return fmt.Sprintf("app-%05d", i) }

func password(name string) *v1alpha1.GeneratedSecret {
	return &v1alpha1.GeneratedSecret{ObjectMeta: named(name), Spec: v1alpha1.GeneratedSecretSpec{
		Values: map[string]v1alpha1.Value{"password": {Password: &v1alpha1.Password{}}},
	}}
}

func (r *rig) declare(ctx context.Context, n int, object func(name string) *v1alpha1.GeneratedSecret) error {
	return inParallel(n, func(i int) error { return r.Client.Create(ctx, object(nth(i))) })
}

func (r *rig) stop() {
	if r.controller != nil {
		r.controller.Terminate()
		r.controller = nil
	}
}

// start starts or restarts the controller, and returns when its caches were filled.
func (r *rig) start(ctx context.Context) (filled time.Time, err error) {
	r.stop()
	if err := r.reset(); err != nil {
		return filled, err
	}
	if r.controller, err = r.StartController(ctx, cluster.Controller{Path: r.binary}); err != nil {
		return filled, err
	}
	return r.controller.AwaitWorkers(ctx)
}

// reset begins a measurement. Peak memory counts from the controller's start all the same.
func (r *rig) reset() error {
	err := r.follow()
	r.requests, r.cpuAt = nil, 0
	used, usageErr := r.usage()
	r.cpuAt = used.cpu
	return errors.Join(err, usageErr)
}

func (r *rig) follow() error {
	requests, err := r.RequestsSince(&r.offset)
	for _, request := range requests {
		if request.Verb != "list" && request.Verb != "watch" && request.ObjectRef.Resource != "" {
			r.requests = append(r.requests, request)
		}
	}
	return err
}

// usage returns the controller's CPU time since the last reset, and the peak of its resident memory.
func (r *rig) usage() (cost, error) {
	if r.controller == nil {
		return cost{}, nil
	}
	process, err := procfs.NewProc(r.controller.PID())
	if err != nil {
		return cost{}, err
	}
	stat, statErr := process.Stat()
	status, err := process.NewStatus()
	return cost{cpu: time.Duration(stat.CPUTime()*float64(time.Second)) - r.cpuAt, peak: mebibytes(status.VmHWM) / (1 << 20)}, errors.Join(statErr, err)
}

// idle waits until the controller has all but stopped using CPU, and returns the cost since the last reset.
func (r *rig) idle(ctx context.Context) (c cost, err error) {
	err = wait.PollUntilContextTimeout(ctx, time.Second, patience, false, func(context.Context) (_ bool, err error) {
		before := c
		c, err = r.usage()
		return c.peak == before.peak && c.cpu-before.cpu < 30*time.Millisecond, err
	})
	err = errors.Join(err, r.follow())
	c.requests = len(r.requests)
	for _, request := range r.requests {
		if ref := request.ObjectRef; ref.Resource == "namespaces" || ref.Name == backupcopy.AnchorName || strings.HasSuffix(ref.Name, ".holdfast-namespace") {
			c.setup++
		}
	}
	return c, err
}

// created waits until n objects are Ready. The time is from the first write to the last, events included.
func (r *rig) created(ctx context.Context, n int) (cost, error) {
	var seen, statuses int
	if err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, patience, false, func(context.Context) (bool, error) {
		err := r.follow()
		for ; seen < len(r.requests); seen++ {
			if ref := r.requests[seen].ObjectRef; ref.Resource == "generatedsecrets" && ref.Subresource == "status" {
				statuses++
			}
		}
		return statuses >= n, err
	}); err != nil {
		return cost{}, fmt.Errorf("%d of %d objects have a status: %w", statuses, n, err)
	}
	c, err := r.idle(ctx)
	if err != nil {
		return c, err
	}
	c.time = r.requests[len(r.requests)-1].Answered.Sub(r.requests[0].Received)
	return c, r.allReady(ctx)
}

func (r *rig) allReady(ctx context.Context) error {
	var all v1alpha1.GeneratedSecretList
	err := r.Client.List(ctx, &all)
	for i := range all.Items {
		if !conditions.IsReady(&all.Items[i]) {
			return fmt.Errorf("%s is not Ready: %v", all.Items[i].Name, all.Items[i].Status.Conditions)
		}
	}
	return err
}

// readyAt waits until an object is Ready, and returns when the API server stored that.
func (r *rig) readyAt(ctx context.Context, name string) (at time.Time, err error) {
	err = cluster.Await(ctx, func() error {
		var obj v1alpha1.GeneratedSecret
		if err := errors.Join(r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &obj), r.follow()); err != nil {
			return err
		}
		for _, request := range r.requests {
			if request.ObjectRef.Name == name && request.ObjectRef.Subresource == "status" {
				at = request.Answered
			}
		}
		if !conditions.IsReady(&obj) || at.IsZero() {
			return fmt.Errorf("%s is not Ready", name)
		}
		return nil
	})
	return at, err
}

// newcomer creates an object and returns how long it took to become Ready.
func (r *rig) newcomer(ctx context.Context, obj *v1alpha1.GeneratedSecret) (time.Duration, error) {
	began := time.Now()
	if err := r.Client.Create(ctx, obj); err != nil {
		return 0, err
	}
	at, err := r.readyAt(ctx, obj.Name)
	return at.Sub(began), err
}
