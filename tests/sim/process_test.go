package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/controllers/backup"
	"github.com/holdfast-dev/holdfast/controllers/generatedsecret"
	"github.com/holdfast-dev/holdfast/controllers/issuedcredential"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/broker/jobs"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/pruned"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

const grace = time.Minute

// process is one run of the controller, which believes that it is the leader.
type process struct {
	name    string
	world   *world
	cluster *cluster
	ctx     context.Context
	kill    context.CancelFunc

	watches     *watches
	secrets     *secrets.Cache
	deletions   *pruned.Deletions
	reconcilers map[kind]reconcile.Reconciler

	// due has when each object is to be reconciled. It, and running, are guarded by world.mu.
	due     map[ref]time.Time
	running map[ref]bool
	paused  bool
	// overtaken is true if another process has written since this one began its pass over the GeneratedSecret.
	overtaken bool
	// began is when it did, and looked when the last pass began that read a record live. Only such a pass has a store written.
	began, looked time.Time
}

func (c *cluster) start() {
	w := c.world
	w.started++
	p := &process{name: fmt.Sprintf("%s/%d", c.name, w.started), world: w, cluster: c, due: map[ref]time.Time{}, running: map[ref]bool{}}
	log := funcr.New(func(_, line string) { w.model.shown("the log", line) }, funcr.Options{Verbosity: 9})
	p.ctx, p.kill = context.WithCancel(logr.NewContext(context.Background(), log))
	p.watches = &watches{
		live: &c.server, frozen: map[kind]objects{},
		indexes: map[indexOf]client.IndexerFunc{}, indexed: map[indexed][]string{}, summaries: map[client.Object]client.Object{},
	}
	cached, live := apiClient{p: p, cached: true}, apiClient{p: p}
	p.secrets = &secrets.Cache{Metadata: p.watches, APIReader: live}
	events, err := notify.New(log, live, "", namespace)
	must(err)
	watched := &caches.Set{Objects: p.watches, Secrets: p.secrets, Inventory: &inventory.Index{}}
	connector := &backends.Connector{Caches: watched, Pool: pool.New(p.ctx), Define: p.define, Namespace: namespace}
	must(errors.Join(watched.IndexFields(p.ctx), connector.IndexFields(p.ctx)))
	issuing := &issuers.Settings{APIReader: live, Process: rand.Text(), Timeout: 20 * time.Second, DefaultGrace: grace, GiveUpAfter: 5 * time.Minute}
	waker := func(k kind) func(ctrl.Request) { return func(r ctrl.Request) { p.wake(ref{k, r.Name}, 0) } }
	keeper := &backups.Keeper{Home: backupNamespace, Client: cached, Live: live, Caches: watched, Appliers: c.appliers}
	if w.git.setting.has(withBackup) {
		keeper.Namespace = backupNamespace
	}
	p.deletions = pruned.NewDeletions()
	p.reconcilers = map[kind]reconcile.Reconciler{
		objectKind: &generatedsecret.Reconciler{
			Client: cached, Live: live, Events: events, Caches: watched, Backends: connector, Issuers: issuing,
			Backups: keeper, Pruned: pruned.NewFinder(p.deletions, p.watches, live),
			Jobs: jobs.New(p.ctx, 1), Shard: labels.Everything(), DefaultGrace: grace, Wake: waker(objectKind),
		},
		backupKind: &backup.Reconciler{Keeper: keeper, Retention: 30 * 24 * time.Hour},
		credentialKind: &issuedcredential.Reconciler{
			Client: cached, APIReader: live, Events: events, Caches: watched, Backends: connector, Issuers: issuing, Backups: keeper, Wake: waker(credentialKind),
		},
	}
	c.processes = append(c.processes, p)
	for r, obj := range c.objects {
		p.saw(r, nil, obj)
	}
}

func (p *process) crash() {
	p.kill()
	p.cluster.processes = slices.DeleteFunc(p.cluster.processes, func(other *process) bool { return other == p })
}

var credentialID = regexp.MustCompile(`"id":"(\w+)"`)

// saw passes a change on to the watches, unless the cache is frozen.
func (p *process) saw(r ref, before, after client.Object) {
	if _, frozen := p.watches.frozen[watchOf(r.kind)]; !frozen {
		p.notify(r, before, after)
	}
}

// notify stands for the watches. It wakes every GeneratedSecret, and the credentials that the change may concern.
func (p *process) notify(r ref, before, after client.Object) {
	keepsCopies := p.world.git.setting.has(withBackup)
	if !keepsCopies && r.kind >= namespaceKind {
		return
	}
	was, _ := before.(*v1alpha1.GeneratedSecret)
	is, _ := after.(*v1alpha1.GeneratedSecret)
	released := after == nil || was != nil && was.SecretName() != is.SecretName()
	for _, obj := range []client.Object{before, after} {
		for _, name := range concernsOfBackups(r, obj, released, keepsCopies) {
			p.wake(ref{backupKind, name}, 0)
		}
		if secret, ok := obj.(*corev1.Secret); ok {
			p.secrets.Saw(obj, after == nil || obj == before)
			for _, match := range credentialID.FindAllStringSubmatch(secret.Annotations[v1alpha1.StampAnnotation]+string(secret.Data[recordKey]), -1) {
				p.wake(ref{credentialKind, match[1]}, 0)
			}
		}
	}
	if r.kind == objectKind || r.kind == credentialKind {
		p.wake(r, 0)
	}
	for other := range p.cluster.objects {
		if other.kind == objectKind && (r.kind != credentialKind || outline(before) != outline(after)) ||
			other.kind == credentialKind && r.kind != credentialKind && outline(before) != outline(after) {
			p.wake(other, 0)
		}
	}
}

// concernsOfBackups returns the Secrets, and with "" the namespace, for which a change wakes the reconciler of the backup namespace.
func concernsOfBackups(r ref, obj client.Object, released, keepsCopies bool) []string {
	switch obj := obj.(type) {
	case *v1alpha1.GeneratedSecret:
		if keepsCopies && (released || obj.SecretName() != obj.Status.Published.SecretName) {
			return []string{obj.SecretName(), obj.Status.Published.SecretName}
		}
	case *corev1.Secret:
		if r.kind == recordKind && (keepsCopies || record.MayBeEmpty(obj)) {
			return []string{placeOf(r.name)}
		} else if held, _ := backupcopy.Read(obj); r.kind == backupKind {
			return []string{held.Secret, ""}
		}
	case *metav1.PartialObjectMetadata:
		return []string{""}
	}
	return nil
}

// outline is what the watches of one reconciler look at in the other's objects.
func outline(obj client.Object) string {
	switch obj := obj.(type) {
	case *v1alpha1.GeneratedSecret:
		return fmt.Sprint(obj.UID, obj.Generation, obj.Status.Published.SecretName)
	case *v1alpha1.IssuedCredential:
		return fmt.Sprint(obj.UID, obj.Generation)
	case nil:
		return ""
	}
	return obj.GetResourceVersion()
}

func (p *process) thaw() {
	p.cluster.mu.Lock()
	frozen := p.watches.frozen
	p.watches.frozen, p.paused = map[kind]objects{}, false
	p.cluster.mu.Unlock()
	for k, then := range frozen {
		all := slices.Concat(then.sorted(k), p.cluster.objects.sorted(k))
		if k == recordKind {
			all = slices.Concat(all, then.sorted(backupKind), p.cluster.objects.sorted(backupKind))
		}
		for _, obj := range all {
			if r := refTo(obj, obj.GetName()); then[r] != p.cluster.objects[r] {
				p.saw(r, then[r], p.cluster.objects[r])
			}
		}
	}
}

func (p *process) wake(r ref, after time.Duration) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	if at, queued := p.due[r]; !queued || time.Now().Add(after).Before(at) {
		p.due[r] = time.Now().Add(after)
	}
}

func (p *process) reconcile(r ref) {
	defer func() {
		if cause := recover(); cause != nil {
			p.world.tracef("%s", debug.Stack())
			p.world.model.failf("P2", "%s panicked: %v", p.name, cause)
		}
	}()
	result, err := p.reconcilers[r.kind].Reconcile(p.ctx, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: p.cluster.namespace, Name: r.name}})
	if err != nil {
		p.world.model.shown("an error", err.Error())
		result.RequeueAfter = time.Second
	}
	if result.RequeueAfter > 0 {
		p.wake(r, result.RequeueAfter)
	}
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	delete(p.running, r)
}

func (p *process) event(e *corev1.Event) {
	if p.ctx.Err() == nil {
		p.world.writes++
		p.world.tracef("%s: event %s: %s", p.name, e.Reason, e.Message)
		p.world.model.shown("an event", e.Message)
	}
}

func (p *process) read(ctx context.Context, what string, do func() error) error {
	if err := p.world.await(ctx, p, what); err != nil {
		return err
	}
	return do()
}

// fault is what befalls a write.
type fault int

const (
	noFault fault = iota
	crashBefore
	crashAfter
	lostReply
	refused
)

var errNoReply = errors.New("connection reset")

func (p *process) write(ctx context.Context, what string, refusal, do func() error) error {
	decidedAfter := p.began
	if err := p.world.await(ctx, p, what); err != nil {
		return err
	}
	var fault fault
	if w := p.world; len(w.faults) > 0 {
		fault, w.faults = w.faults[0], w.faults[1:]
	}
	var err error
	if fault == refused {
		err = refusal()
	} else if fault != crashBefore {
		p.world.model.overtaken, p.world.model.decidedAfter = p.overtaken, decidedAfter
		err = do()
		for _, other := range p.cluster.processes {
			other.overtaken = other.overtaken || other != p && err == nil
		}
	}
	p.world.tracef("%s: %s: fault %d, error %v", p.name, what, fault, err)
	if fault == crashBefore || fault == crashAfter {
		p.crash()
		p.cluster.start()
	}
	if fault != noFault && fault != refused {
		return errNoReply
	}
	return err
}
