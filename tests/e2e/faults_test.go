package e2e

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// proxy stands between a controller and the API server.
type proxy struct {
	config *rest.Config
	// countdown is the number of writes until the one that meets the fault.
	countdown atomic.Int32
	// secretWatch, while locked, holds back what the watch on Secrets delivers.
	secretWatch sync.RWMutex
	// replies is the file that has all that the API server has sent.
	replies *os.File
}

// fault handles one write. Calling forward lets it reach the API server.
type fault func(w http.ResponseWriter, forward func())

func (e *env) newProxy(fault fault) *proxy {
	config, err := e.c.ControllerConfig(ctx)
	e.NoError(err)
	target, err := url.Parse(config.Host)
	e.NoError(err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport, err = rest.TransportFor(config)
	e.NoError(err)
	upstream.ErrorLog = log.New(io.Discard, "", 0)

	p := &proxy{}
	p.replies, err = os.OpenFile(e.file(""), os.O_WRONLY|os.O_APPEND, 0)
	e.NoError(err)
	e.t.Cleanup(func() { _ = p.replies.Close() })
	upstream.ModifyResponse = func(r *http.Response) error {
		if strings.HasSuffix(r.Request.URL.Path, "/secrets") && r.Request.URL.Query().Has("watch") {
			r.Body = heldBody{r.Body, &p.secretWatch}
		}
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(r.Body, p.replies), r.Body}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		write := r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.Contains(r.URL.Path, "/events")
		if write && p.countdown.Add(-1) == 0 {
			fault(w, func() { upstream.ServeHTTP(httptest.NewRecorder(), r) })
			return
		}
		upstream.ServeHTTP(w, r)
	}))
	e.t.Cleanup(server.Close)
	p.config = &rest.Config{Host: server.URL}
	return p
}

type heldBody struct {
	io.ReadCloser
	hold *sync.RWMutex
}

func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.hold.RLock()
	defer b.hold.RUnlock()
	return n, err
}

// awaitGrace waits for the last write of a rotation.
func (e *env) awaitGrace(name string) {
	e.await(func() error {
		if !strings.Contains(e.data(e.recordRef(name).Name)["record.json"], "graceFrom") {
			return errors.New("the grace period has not started")
		}
		return nil
	})
}

// Each scenario runs again and again, with the fault at its first write, its
// second, and so on until it has no more.
func TestAFaultAtEachWriteInTurn(t *testing.T) {
	spec := func(secret string, revision int, more string) string {
		return fmt.Sprintf(`{deletionPolicy: Delete, values: {a: {uuid: {}, rotation: {revision: %d}}, h: {uuid: {}, hidden: true}}, secret: {name: %s, template: {t: "{{.h}}"}, %s}}`, revision, secret, more)
	}
	scenarios := []struct {
		name   string
		writes int
		run    func(e *env, name string, arm func())
	}{
		{"create", 4, func(e *env, name string, arm func()) {
			arm()
			data := e.publish(name, spec(name, 1, ""))
			e.Equal([]string{data["a"]}, e.history(name, "a"))
			e.awaitRecorded(name, "h", data["t"])
		}},
		{"adopt", 4, func(e *env, name string, arm func()) {
			e.createSecret(name, keys{"a": "made-by-hand"})
			arm()
			e.publish(name, spec(name, 1, ""))
			e.Equal([]string{"made-by-hand"}, e.history(name, "a"))
		}},
		{"rotate", 4, func(e *env, name string, arm func()) {
			before := e.publish(name, spec(name, 1, ""))
			arm()
			after := e.publish(name, spec(name, 2, ""))
			e.Equal([]string{before["a"], after["a"]}, e.history(name, "a"))
			e.EqualValues(2, valueStatus(e.ready(name), "a").Version)
			e.awaitGrace(name)
		}},
		{"rotate an immutable Secret", 6, func(e *env, name string, arm func()) {
			before := e.publish(name, spec(name, 1, "immutable: true"))
			arm()
			after := e.publish(name, spec(name, 2, "immutable: true"))
			e.Equal([]string{before["a"], gone, after["a"]}, e.history(name, "a"))
			e.Equal(before["t"], after["t"])
			e.awaitGrace(name)
		}},
		{"rename", 5, func(e *env, name string, arm func()) { // Two are dry runs.
			before := e.publish(name, spec(name, 1, ""))
			arm()
			e.Equal(before, e.publish(name, spec(name+"-renamed", 1, "")))
			e.Len(e.history(name+"-renamed", "a"), 1)
		}},
		{"delete", 3, func(e *env, name string, arm func()) {
			e.publish(name, spec(name, 1, ""))
			arm()
			e.delete(e.objectRef(name))
			e.awaitGone(e.objectRef(name))
			e.Len(e.history(name, "a"), 2, "the value, then nothing")
			e.absent(e.recordRef(name))
		}},
	}

	for _, mode := range []string{"failure", "lost reply", "kill -9"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := newEnv(t, shared)
			var mu sync.Mutex // Guards e's controller and logs against the proxy's goroutine.
			var p *proxy
			start := func() {
				mu.Lock()
				defer mu.Unlock()
				if e.controller != nil {
					e.controller.Kill()
				}
				e.controller = e.run(cluster.Controller{Only: e.ns, Config: p.config})
			}
			var handled atomic.Int32
			p = e.newProxy(func(w http.ResponseWriter, forward func()) {
				defer handled.Add(1)
				if mode == "failure" {
					http.Error(w, "injected", http.StatusInternalServerError)
					return
				}
				forward()
				if mode == "kill -9" {
					start()
				}
				panic(http.ErrAbortHandler)
			})
			start()

			for i, scenario := range scenarios {
				for n := 1; ; n++ {
					name, before := fmt.Sprintf("s%d-%d", i, n), handled.Load()
					scenario.run(e, name, func() { p.countdown.Store(int32(n)) })
					if p.countdown.Swap(0) > 0 {
						e.Equal(scenario.writes, n-1, "writes to %s", scenario.name)
						break
					}
					e.await(func() error {
						if handled.Load() == before {
							return errors.New("the fault is still being handled")
						}
						return nil
					})
				}
			}
		})
	}
}

func TestTwoControllersAtOnce(t *testing.T) {
	e := setup(t)
	e.run(cluster.Controller{Only: e.ns})
	e.await(func() error {
		for _, path := range e.logs {
			if log, _ := os.ReadFile(path); !strings.Contains(string(log), "Starting workers") {
				return errors.New("a controller has not started")
			}
		}
		return nil
	})

	const objects = 30
	for revision := 1; revision <= 3; revision++ {
		for i := range objects {
			e.declare(fmt.Sprint("db-", i), rotating(revision))
		}
		for i := range objects {
			name := fmt.Sprint("db-", i)
			e.EqualValues(revision, valueStatus(e.ready(name), "password").Version)
			e.Len(e.history(name, "password"), revision)
			e.awaitRecorded(name, "password", e.data(name)["password"])
		}
	}
	for _, path := range e.logs {
		log, err := os.ReadFile(path)
		e.NoError(err)
		e.Contains(string(log), "cannot create Secret", "this controller never lost a race, so nothing was tested")
	}
}

func TestACacheMissIsNotAbsence(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	p := e.newProxy(nil)
	e.run(cluster.Controller{Only: e.ns, Config: p.config})
	data := e.publish("restored", onePassword)
	secret := e.backup(e.secretRef("restored"))
	e.delete(e.objectRef("restored"))
	e.publish("barrier", onePassword)
	e.delete(e.secretRef("restored"), e.recordRef("restored"))
	e.publish("barrier", rotating(1))
	e.reconcile("barrier") // Reads its own write, so the cache has also seen the deletions.

	p.secretWatch.Lock()
	defer p.secretWatch.Unlock()
	e.createSecret("by-hand", keys{"password": "made-by-hand"})
	e.restore(secret)
	e.Equal(keys{"password": "made-by-hand"}, e.publish("by-hand", onePassword))
	e.Equal(data, e.publish("restored", onePassword))
	e.awaitRecorded("by-hand", "password", "made-by-hand")
	e.awaitRecorded("restored", "password", data["password"])
}

// The controller relies on two behaviours that Kubernetes does not document.
func TestApplyPreconditions(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	apply := func(s *corev1ac.SecretApplyConfiguration) error {
		return e.c.Client.Apply(ctx, s, client.FieldOwner(v1alpha1.ControllerName), client.ForceOwnership)
	}
	e.NoError(apply(corev1ac.Secret("s", e.ns).WithResourceVersion("1")))
	e.True(apierrors.IsConflict(apply(corev1ac.Secret("s", e.ns).WithResourceVersion("1"))), `resourceVersion "1" is create-only`)

	live := get(e, e.secretRef("s"))
	e.delete(live)
	e.True(apierrors.IsConflict(apply(corev1ac.Secret("s", e.ns).WithUID(live.UID).WithResourceVersion(live.ResourceVersion))), "a uid revives nothing")
}
