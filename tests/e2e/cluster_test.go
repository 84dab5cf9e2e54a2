package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// requests returns what the controller has asked of the API server, apart from
// lists, watches, discovery, and its lease with the event of winning it.
// On the shared cluster, that is in e's namespace.
func (e *env) requests() (list []string) {
	all, err := e.c.Requests()
	e.NoError(err)
	for _, r := range all {
		resource := r.ObjectRef.Resource
		lease := r.ObjectRef.Namespace == cluster.Namespace && (resource == "leases" || resource == "events")
		if r.Verb == "list" || r.Verb == "watch" || lease || resource == "" || e.c == shared && r.ObjectRef.Namespace != e.ns {
			continue
		}
		list = append(list, strings.TrimSuffix(r.Verb+" "+resource+"/"+r.ObjectRef.Subresource, "/"))
	}
	return list
}

// One controller for a whole cluster, as it is deployed. The steps build on each other.
func TestLifeOfACluster(t *testing.T) {
	t.Parallel()
	c, err := cluster.Start(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	e := newEnv(t, c)
	health, err := cluster.FreeAddr()
	e.NoError(err)
	start := func(args ...string) *cluster.Process {
		return e.run(cluster.Controller{Args: append(args, "--enable-leader-election",
			"--leader-election-lease-duration=10s", "--leader-election-renew-deadline=8s", "--leader-election-retry-period=500ms")})
	}
	// probe makes a new Secret, and returns the requests since the first `since`.
	// The pause can only let an unwanted request show; it never fails a good controller.
	probes := 0
	probe := func(since int) []string {
		probes++
		name := fmt.Sprint("probe-", probes)
		e.publish(name, onePassword)
		e.awaitEvent(name, "created")
		time.Sleep(time.Second)
		return e.requests()[since:]
	}
	newSecret := []string{"create secrets", "create secrets", "patch secrets", "patch generatedsecrets/status", "create events"}

	t.Log("Without Flux, a new Secret costs four writes, one event and no read.")
	leader := start("--health-addr=" + health)
	e.await(func() error { return e.load(e.at(backupNamespace).secretRef(backupcopy.AnchorName)) })
	probe(0)
	e.ElementsMatch(newSecret, probe(len(e.requests())))
	response, err := http.Get("http://" + health + "/readyz")
	e.NoError(err)
	e.NoError(response.Body.Close())
	e.Equal(http.StatusOK, response.StatusCode)

	t.Log("The log is what `flux logs` reads.")
	log, err := os.ReadFile(leader.Log)
	e.NoError(err)
	var lines []map[string]any
	for line := range strings.Lines(string(log)) {
		var fields map[string]any
		e.NoError(json.Unmarshal([]byte(line), &fields), line)
		e.NotEqual("error", fields["level"], line)
		lines = append(lines, fields)
	}
	e.True(slices.ContainsFunc(lines, func(l map[string]any) bool {
		return l["ts"] != nil && l["level"] == "info" && l["msg"] != nil && l["controllerKind"] == "GeneratedSecret" && l["name"] == "probe-1" && l["namespace"] == e.ns
	}))

	t.Log("Flux is noticed when it arrives.")
	e.NoError(c.StartFlux(ctx))
	e.deploy(files{"apps/db/db.yaml": manifest("db", withHidden), "apps/shared.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: shared}\nstringData: {password: from-git}\n"})
	e.kustomization("db", "./apps/db")
	e.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool { return conditions.IsTrue(obj, v1alpha1.OverlapCondition) })
	e.declare("shared", onePassword)
	e.awaitKeeper("shared", "Kustomization/"+e.ns+"/apps")
	e.declare("stalled", `{values: {a: {password: {length: 1, digits: 2}}}}`)
	e.awaitEvent("stalled", "do not fit")
	probe(0)

	t.Log("Relabelling, idling, a standby, a failover after kill -9 and a restart cost nothing.")
	before := len(e.requests())
	for _, name := range []string{"db", "shared", "stalled", "probe-1"} {
		e.patch(e.objectRef(name), "test", `{"metadata":{"labels":{"new":"label"},"annotations":{"new":"annotation"}}}`)
	}
	holder := func() string {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "holdfast-controller-leader-election"}}
		return *get(e, lease).Spec.HolderIdentity
	}
	first, standby := holder(), start()
	leader.Kill()
	e.await(func() error {
		if holder() == first {
			return errors.New("no failover yet")
		}
		return nil
	})
	time.Sleep(2 * time.Second)
	standby.Terminate()
	start()
	e.await(func() error {
		if log, _ := os.ReadFile(e.logs[len(e.logs)-1]); !strings.Contains(string(log), "Starting workers") {
			return errors.New("not started")
		}
		return nil
	})
	e.ElementsMatch(newSecret, probe(before))

	t.Log("Deleting and reinstalling the CRD changes no Secret.")
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "generatedsecrets.holdfast.dev"}}
	e.delete(crd)
	e.awaitGone(crd)
	e.NoError(c.InstallHoldfast(ctx))
	e.await(func() error {
		if !conditions.IsReady(e.attempt("apps")) {
			return errors.New("not applied again yet")
		}
		return nil
	})
	e.ready("db")
	e.Equal(1, e.writes("db"))
}
