package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// forget removes all that the cluster knows of a Secret.
func (e *env) forget(name string) {
	e.whileDown(func() { e.delete(e.objectRef(name), e.secretRef(name), e.recordRef(name)) })
}

func TestSeveralValuesOneCreateEver(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.allow("create", "read")
	spec := `{interval: 1s, values: {a: {password: {}}, b: {bytes: {encoding: raw, prefix: x}}, h: {uuid: {}, hidden: true}}, secret: {template: {t: "{{.h}}"}}, stores: [{` + v.at("all") + `}]}`
	data := e.publish("db", spec)
	e.Equal(v1alpha1.OriginGenerated, valueStatus(e.ready("db"), "a").Origin)
	e.awaitEvent("db", `generated "a", "b", "h"`)

	before := len(e.requests())
	v.awaitReads("all", 4)
	e.Empty(e.requests()[before:], "idle polls cost requests to the API server")

	e.forget("db")
	e.Equal(data, e.publish("db", spec))
	e.Equal(v1alpha1.OriginRestored, valueStatus(e.ready("db"), "a").Origin)
	v.holds("all", 1, keys{"a": data["a"], "h": data["t"]})
	e.Equal(1, v.count("PUT "))
}

func TestTwoClustersAtTheSameMoment(t *testing.T) {
	one := setup(t)
	c, err := cluster.Start(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	two := newEnv(t, c)
	two.start()
	v := one.withVault()
	v.connect(two)
	both := []*env{one, two}

	// A write waits for the other cluster's, so that every round is a race.
	meet := make(chan struct{})
	v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
		if r.Method == http.MethodPut {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-r.Context().Done():
			}
		}
		forward(w)
	})
	for round := range 50 {
		name := fmt.Sprint("db-", round)
		var wg sync.WaitGroup
		for _, e := range both {
			wg.Go(func() {
				assert.NoError(t, e.c.Apply(ctx, e.ns, manifest(name, strings.Replace(v.stored(name, 1), "1s", "1h", 1))))
			})
		}
		wg.Wait()
		one.ready(name)
		two.ready(name)
		v.holds(name, 1, one.data(name))
		for _, e := range both {
			e.Equal([]string{one.data(name)["password"]}, e.history(name, "password"))
		}
	}
	one.Equal(100, v.count("PUT "))
	v.interfere(nil)

	// The second cluster gets the commit before it has polled, and then after.
	rotated := one.publish("db-0", v.stored("db-0", 2))
	one.Equal(rotated, two.publish("db-0", v.stored("db-0", 2)))
	rotated = two.publish("db-0", v.stored("db-0", 3))
	one.awaitData("db-0", rotated)
	one.Equal(rotated, one.publish("db-0", v.stored("db-0", 3)))
	v.holds("db-0", 3, rotated)
	for _, e := range both {
		e.Len(e.history("db-0", "password"), 3)
	}
}

func TestKillOrLostReplyAfterTheStoreWrite(t *testing.T) {
	for _, kill := range []bool{false, true} {
		t.Run(fmt.Sprint("kill: ", kill), func(t *testing.T) {
			e := setup(t)
			v := e.withVault()
			for revision := 1; revision <= 2; revision++ {
				controller, struck := e.controller, make(chan struct{})
				var once atomic.Bool
				v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
					if r.Method != http.MethodPut || once.Swap(true) {
						forward(w)
						return
					}
					defer close(struck)
					forward(httptest.NewRecorder())
					if kill {
						controller.Kill()
					}
					panic(http.ErrAbortHandler)
				})
				e.declare("db", v.stored("db", revision))
				if <-struck; kill {
					e.start()
				}
				e.ready("db")
				v.holds("db", revision, e.data("db"))
				e.Len(e.history("db", "password"), revision)
			}
			e.Equal(2, v.count("PUT "))
		})
	}
}

func TestFirstContactWithAStore(t *testing.T) {
	e := setup(t)
	v := e.withVault()

	v.put("theirs", map[string]any{"password": "already-in-vault", "port": 5432, "nested": map[string]any{"k": "v"}})
	data := e.publish("theirs", `{values: {password: {password: {}, rotation: {revision: 4}}, new: {uuid: {}}}, stores: [{`+v.at("theirs")+`}]}`)
	e.Equal("already-in-vault", data["password"])
	stored, _ := v.read("theirs")
	e.EqualValues("5432", stored["port"])
	e.Equal(map[string]any{"k": "v"}, stored["nested"])
	v.holds("theirs", 2, data)

	t.Log("A store is added and a revision raised in one commit.")
	data = e.publish("raised", rotating(1))
	e.NotEqual(data, e.publish("raised", v.stored("raised", 2)))

	data = e.publish("ours", rotating(1))
	e.Equal(data, e.publish("ours", v.stored("ours", 1)))
	v.holds("ours", 1, data)

	e.createSecret("both", keys{"password": "in-the-secret"})
	v.put("both", map[string]any{"password": "in-the-store"})
	e.declare("both", v.stored("both", 1))
	e.fails("both", v1alpha1.StoreConflictReason, `"password" differs`)
	v.awaitReads("both", 2)
	v.holds("both", 1, keys{"password": "in-the-store"})
	e.Equal(1, e.writes("both"))
	e.cli(0, "resolve", "both", "--take", "store", "--yes")
	e.awaitData("both", keys{"password": "in-the-store"})
}

func TestTheFirstStoreDecides(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.publish("db", v.stored("db", 1))
	old, _ := v.read("db")
	data := e.publish("db", v.stored("db", 2))

	v.put("db", old) // A backup of the store, or another cluster's old copy.
	v.awaitReads("db", 3)
	v.holds("db", 4, data)

	e.NoError(v.kv().DeleteMetadata(ctx, v.key("db")))
	v.awaitReads("db", 3)
	v.holds("db", 1, data)

	_, err := v.kv().Patch(ctx, v.key("db"), map[string]any{"password": "changed-by-hand"})
	e.NoError(err)
	e.awaitData("db", keys{"password": "changed-by-hand"})

	e.publish("db", strings.Replace(v.stored("db", 2), "revision: 2", "revision: 2, locked: true", 1))
	v.put("db", map[string]any{"password": "changed-again"})
	e.fails("db", v1alpha1.StoreConflictReason, "is locked")
	e.Len(e.history("db", "password"), 3)

	e.NoError(v.kv().Delete(ctx, v.key("db")))
	e.awaitEvent("db", "is deleted, and Holdfast does not take that for absent")
}

func TestARefusedRevisionStaysRefusedAfterARebuild(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	data := e.publish("db", v.stored("db", 1))
	e.publish("db", strings.Replace(v.stored("db", 2), "revision: 2", "revision: 2, locked: true", 1))
	e.forget("db")
	e.Equal(data, e.publish("db", v.stored("db", 2)))
}

func TestAKeepersChangeReachesTheStore(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.deploy(files{"apps/secret.yaml": secretInGit})
	e.publish("db", v.stored("db", 1))
	e.update(files{"apps/secret.yaml": strings.Replace(secretInGit, "from-git", "changed-in-git", 1)})
	e.awaitRecorded("db", "password", "changed-in-git")
	v.holds("db", 2, keys{"password": "changed-in-git"})

	v.put("db", map[string]any{"password": "changed-in-vault"})
	e.fails("db", v1alpha1.StoreConflictReason, "Kustomization/")
	v.holds("db", 3, keys{"password": "changed-in-vault"})
}

func TestReEncodingIsNotFoughtOver(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := func(encoding string) string {
		return `{interval: 1s, values: {key: {bytes: {encoding: ` + encoding + `}}}, stores: [{value: key, ` + v.at("key") + `}]}`
	}
	material, err := hex.DecodeString(e.publish("ahead", spec("hex"))["key"])
	e.NoError(err)
	e.publish("behind", spec("hex"))

	want := keys{"key": base64.StdEncoding.EncodeToString(material)}
	e.Equal(want, e.publish("ahead", spec("base64")))
	e.awaitData("behind", want)
	v.awaitReads("key", 3)
	e.publish("behind", spec("base64"))
	e.Empty(valueStatus(e.ready("behind"), "key").Note)
	v.holds("key", 2, keys{"value": want["key"]})
}

func TestMirrors(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := func(first string, revision int) string {
		return fmt.Sprintf(`{interval: 1s, values: {a: {uuid: {}, rotation: {revision: %d}}, b: {uuid: {}}}, stores: [{%s}, {value: a, %s}]}`, revision, v.at(first), v.at("mirror"))
	}
	e.publish("db", spec("first", 1))
	data := e.publish("db", spec("first", 2))
	v.holds("mirror", 2, keys{"value": data["a"]})

	v.put("mirror", map[string]any{"value": "changed-by-hand"})
	e.fails("db", v1alpha1.StoreConflictReason, "the mirror")
	v.holds("mirror", 3, keys{"value": "changed-by-hand"})
	v.put("mirror", map[string]any{"value": data["a"]})
	e.ready("db")

	t.Log("A mirror that is down is reported, and holds up nothing that the first store has.")
	v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
		if strings.HasSuffix(r.URL.Path, "/mirror") {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			forward(w)
		}
	})
	e.forget("db")
	e.declare("db", spec("first", 2))
	e.fails("db", v1alpha1.BackendNotReadyReason, "spec.stores[1]", "502")
	e.Equal(data, e.data("db"))
	v.interfere(nil)
	e.ready("db")

	t.Log("A mirror that has the only copy is not overwritten.")
	e.forget("db")
	e.declare("db", spec("empty", 2))
	e.fails("db", v1alpha1.StoreConflictReason, "the mirror", "--take store")
	e.absent(e.secretRef("db"))
	e.Zero(v.count("PUT /v1/secret/data/" + v.key("empty")))
	e.cli(0, "resolve", "db", "--take", "store", "--yes")
	mirror, _ := v.read("mirror")
	e.Equal(mirror["value"], e.data("db")["a"])
}

func TestBadStoreSpecs(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	for spec, message := range (keys{
		`stores: [{value: typo, ` + v.at("k") + `}]`:                                                  `spec.stores[0].value: spec.values has no "typo"`,
		`stores: [{` + v.at("k") + `}, {` + v.at("k") + `}]`:                                          "spec.stores[1]: an earlier store",
		`stores: [{` + v.at("a/../b") + `}]`:                                                          "must be names joined by single slashes",
		`values: {b: {fromStore: {` + v.at("k") + `}}, a: {uuid: {}}}, stores: [{` + v.at("k") + `}]`: "has yet to be given",
		`interval: 0s, stores: [{` + v.at("k") + `}]`:                                                 "spec.interval must be at least 1s",
		`secret: {template: {t: "{{.x}}"}}, stores: [{` + v.at("k") + `}]`:                            "unknown name",
	}) {
		if !strings.HasPrefix(spec, "values") {
			spec = "values: {a: {uuid: {}}}, " + spec
		}
		e.declare("db", "{"+spec+"}")
		e.awaitEvent("db", message)
	}
	e.Zero(v.count("PUT "))
}

func TestANewcomerToAnEmptiedStoreReplacesNothing(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("adopted", map[string]any{"password": "made-by-hand"})
	for _, key := range []string{"generated", "adopted"} {
		data := e.publish(key, strings.Replace(v.stored(key, 1), "1s", "1h", 1))
		e.NoError(v.kv().DeleteMetadata(ctx, v.key(key)))
		e.declare(key, strings.Replace(v.stored(key, 1), "interval: 1s", "suspend: true", 1))
		e.publish("newcomer-"+key, v.stored(key, 1))

		e.declare(key, v.stored(key, 1))
		e.fails(key, v1alpha1.StoreConflictReason, "no common history")
		e.Equal(data, e.data(key))
	}
}

func TestAnEditByHandDoesNotUseUpARotation(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.publish("db", strings.Replace(v.stored("db", 1), "1s", "1h", 1))
	v.put("db", map[string]any{"password": "temporary"})
	e.Len(e.publish("db", v.stored("db", 2))["password"], 32)
}
