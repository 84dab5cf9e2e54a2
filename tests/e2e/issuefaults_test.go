package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// Each phase runs again and again with the fault at its first step, its second,
// and so on until it has no more. A step is an API write or a call to the provider.
func TestAFaultAtEachStepOfIssuing(t *testing.T) {
	for _, issuer := range []string{"grafana", "postgres"} {
		for _, mode := range []string{"kill before", "kill after", "lost reply"} {
			t.Run(issuer+", "+mode, func(t *testing.T) {
				t.Parallel()
				e := newEnv(t, shared)
				var (
					mu      sync.Mutex // Guards e's controller and logs against the proxies' goroutines.
					api     *proxy
					handled atomic.Int32
				)
				start := func() {
					mu.Lock()
					defer mu.Unlock()
					if e.controller != nil {
						e.controller.Kill()
					}
					e.controller = e.run(cluster.Controller{Only: e.ns, Config: api.config, Args: quickIssuing})
				}
				strike := func(step func()) {
					defer handled.Add(1)
					if mode != "kill before" {
						step()
					}
					if mode != "lost reply" {
						start()
					}
				}
				api = e.newProxy(func(_ http.ResponseWriter, forward func()) { strike(forward); panic(http.ErrAbortHandler) })
				wrap := func(call func()) bool {
					if api.countdown.Add(-1) != 0 {
						return directly(call)
					}
					strike(call)
					return false
				}
				var p provider
				if issuer == "grafana" {
					p, _, _ = e.withGrafana(wrap)
				} else {
					p, _ = e.withPostgres(wrap)
				}
				start()

				// The three phases of one object share a step number, and stop being struck as they run out.
				finished := map[string]int{}
				for n := int32(1); len(finished) < 3; n++ {
					name := fmt.Sprint(e.ns, "-", n)
					stop := e.keepTrying(p, name, 0)
					for revision, phase := range []string{"issue", "rotate", "delete"} {
						before := handled.Load()
						if finished[phase] == 0 {
							api.countdown.Store(n)
						}
						if phase == "delete" {
							e.delete(e.objectRef(name))
							e.awaitGone(e.recordRef(name))
							e.awaitCredentials(name)
							e.Zero(p.active(name), "%s, step %d", phase, n)
						} else {
							e.publish(name, p.spec(name, fmt.Sprintf("revision: %d, gracePeriod: 0s", revision), "deletionPolicy: Delete"))
							e.awaitCredentials(name, v1alpha1.InUseReason)
							e.Equal(1, p.active(name), "%s, step %d", phase, n)
							e.True(p.works(e.data(name)))
							e.Len(e.history(name, "cred"), revision+1)
						}
						if api.countdown.Swap(0) > 0 {
							finished[phase] = int(n - 1)
						}
						e.await(func() error {
							if finished[phase] == 0 && handled.Load() == before {
								return errors.New("the fault is still being handled")
							}
							return nil
						})
					}
					stop()
				}
				t.Log("steps:", finished)
				for phase, steps := range finished {
					e.GreaterOrEqual(steps, 7, phase)
				}
			})
		}
	}
}

func TestTwoControllersIssueOnce(t *testing.T) {
	e := setup(t)
	e.run(cluster.Controller{Only: e.ns})
	p, grafana, _ := e.withGrafana(directly)
	const objects = 8
	for revision := range 3 {
		for i := range objects {
			e.declare(fmt.Sprint("db-", i), p.spec(fmt.Sprint("account-", i), fmt.Sprintf("revision: %d, gracePeriod: 0s", revision), ""))
		}
		for i := range objects {
			e.ready(fmt.Sprint("db-", i))
			e.awaitCredentials(fmt.Sprint("db-", i), v1alpha1.InUseReason)
			e.True(p.works(e.data(fmt.Sprint("db-", i))))
		}
	}
	e.Equal(3*objects, grafana.Issued())
}
