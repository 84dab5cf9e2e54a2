package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/preview"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// holdings returns the keys of the namespace's Secrets, and the values in its records, by "secret/key".
func (e *env) holdings() (published, recorded keys) {
	var list corev1.SecretList
	e.NoError(e.c.Client.List(ctx, &list, client.InNamespace(e.ns)))
	published, recorded = keys{}, keys{}
	for _, secret := range list.Items {
		if r, err := record.Decode(&secret); err == nil {
			for name, entry := range r.Values {
				recorded[r.Secret+"/"+name] = string(entry.Data)
			}
			continue
		}
		for key, data := range secret.Data {
			published[secret.Name+"/"+key] = string(data)
		}
	}
	return published, recorded
}

// foresee commits, and requires plan to say what is wanted, as "action secret/key".
func (e *env) foresee(changes files, want ...string) (commit string, predicted []preview.Change) {
	e.t.Helper()
	commit, err := e.repo.Commit(ctx, "Change", changes)
	e.NoError(err)
	code := 0
	if slices.ContainsFunc(want, func(s string) bool { return strings.HasPrefix(s, "lost") || strings.HasPrefix(s, "blocked") }) {
		code = 3
	}
	r := e.cli(code, "plan", "--kustomization", "apps", "--path", e.repo.Dir, "-o", "json")
	predicted = decoded[struct{ Changes []preview.Change }](e, r).Changes
	var got []string
	for _, c := range predicted {
		got = append(got, strings.TrimSuffix(fmt.Sprint(c.Action, " ", c.Secret, "/", c.Key), "/"))
	}
	e.ElementsMatch(want, got, r.out)
	status, err := e.repo.Git(ctx, "status", "--porcelain")
	e.NoError(err)
	e.Empty(status, "plan writes nothing to the checkout")
	return commit, predicted
}

// planned is foresee, and then has Flux apply the commit. Every prediction must come true, and nothing else happen.
func (e *env) planned(changes files, want ...string) {
	e.t.Helper()
	was, wasRecorded := e.holdings()
	commit, predicted := e.foresee(changes, want...)
	is, _ := e.holdings()
	e.Equal(was, is)
	e.NoError(e.c.Fetch(ctx, e.ns, commit))
	applied := conditions.IsReady(e.attempt("apps"))

	e.await(func() error {
		var objects v1alpha1.GeneratedSecretList
		e.NoError(e.c.Client.List(ctx, &objects, client.InNamespace(e.ns)))
		blocked := map[string]string{}
		for _, obj := range objects.Items {
			if obj.Status.ObservedGeneration != obj.Generation || obj.DeletionTimestamp != nil {
				return fmt.Errorf("%s is under way", obj.Name)
			} else if !conditions.IsReady(&obj) {
				blocked[obj.SecretName()] = conditions.GetReason(&obj, meta.ReadyCondition)
			}
		}
		is, recorded := e.holdings()
		unexplained := maps.Clone(was)
		maps.Copy(unexplained, is)
		for _, c := range predicted {
			at := c.Secret + "/" + c.Key
			all := func(holds func(at string) bool) bool { // For the key, or all that the Secret had or has.
				ok := true
				for id := range unexplained {
					if id == at || c.Key == "" && strings.HasPrefix(id, at) {
						ok = ok && holds(id)
						delete(unexplained, id)
					}
				}
				return ok
			}
			var came bool
			switch c.Action {
			case preview.Generated:
				came = wasRecorded[at] == "" && recorded[at] != "" && all(func(id string) bool { return was[id] == "" })
			case preview.Adopted:
				came = wasRecorded[at] != recorded[at] && all(func(id string) bool { return is[id] == recorded[id] })
			case preview.Rotated, preview.Read, preview.Rerendered:
				came = was[at] != is[at] && all(func(string) bool { return true })
			case preview.Kept:
				came = wasRecorded[at] == recorded[at]
			case preview.Moved:
				came = all(func(id string) bool { return slices.Contains(slices.Collect(maps.Values(was)), is[id]) })
			case preview.Released:
				came = all(func(id string) bool { return wasRecorded[id] == recorded[id] && (is[id] == "") == (c.Key != "") })
			case preview.Lost, preview.Pruned:
				came = recorded[at] == "" && all(func(id string) bool { return is[id] == "" })
			case preview.Blocked:
				came = !applied || strings.HasPrefix(c.Detail, blocked[c.Secret]+":")
				delete(blocked, c.Secret)
			}
			if !came {
				return fmt.Errorf("this has not come true: %+v", c)
			}
		}
		for id := range unexplained {
			if was[id] != is[id] {
				return fmt.Errorf("%s has changed, which was not foreseen", id)
			}
		}
		if len(blocked) > 0 {
			return fmt.Errorf("not foreseen: %v", blocked)
		}
		return nil
	})
}

func TestPlanForeseesEditsOfAnObject(t *testing.T) {
	e := setup(t)
	e.deploy(files{}, func(spec *kustomizev1.KustomizationSpec) {
		spec.PostBuild = &kustomizev1.PostBuild{Substitute: keys{"HOST": "db.example"}}
	})
	db := func(values, secret string) files {
		return files{"apps/db.yaml": manifest("db", `{values: {`+values+`}, secret: {template: {url: "{{ .a }}@${HOST}"}, `+secret+`}}`)}
	}
	e.createSecret("db", keys{"b": planted})
	e.planned(db(`a: {password: {}}, b: {uuid: {}}`, ""), "generated db/a", "adopted db/b", "re-rendered db/url")
	e.planned(files{"README.md": "text", "apps/.sops.yaml": "creation_rules: []\n"})
	e.planned(files{"apps/copy.yaml": manifest("copy", `{values: {a: {fromSecret: {name: db}}, hash: {bcrypt: {from: a, cost: 4}}}}`)}, "read copy/a", "generated copy/hash")
	e.planned(db(`a: {password: {length: 40}}, b: {uuid: {}}`, ""), "kept db/a")
	e.planned(db(`a: {password: {}, rotation: {revision: 2}}, b: {uuid: {}}`, ""), "rotated db/a", "re-rendered db/url", "read copy/a", "re-rendered copy/hash")
	e.planned(db(`a: {password: {}, rotation: {revision: 1}}, b: {uuid: {}, rotation: {revision: 1, locked: true}}`, ""), "kept db/b")
	e.planned(db(`a: {password: {}}`, ""), "released db/b")
	e.planned(db(`a: {password: {}}, b: {uuid: {}}`, ""), "re-rendered db/b")
	e.planned(db(`a: {password: {}}, b: {uuid: {}}, c: {existing: {}}`, ""), "blocked db")
	e.planned(db(`a: {pasword: {}}`, ""), "blocked db")
}

func TestPlanForeseesMovesAndPrunes(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/db.yaml": manifest("db", withHidden), "apps/temp.yaml": manifest("temp", deleting), "apps/typo.yaml": manifest("typo", deleting),
		"apps/plain.yaml": secretManifest("plain", "", "stringData: {k: v}")}, forced)
	for _, name := range []string{"db", "temp", "typo"} {
		e.ready(name)
	}
	e.planned(files{"apps/db.yaml": "", "apps/moved/db.yaml": manifest("db", withHidden)})
	e.planned(files{"apps/moved/db.yaml": "", "apps/plain.yaml": ""}, "released db", "pruned plain")
	e.planned(files{"apps/db.yaml": manifest("db", withHidden)})
	e.planned(files{"apps/db.yaml": manifest("new", strings.Replace(withHidden, "{", "{renamedFrom: db, ", 1))}, "moved new")
	e.planned(files{"apps/temp.yaml": manifest("heir", `{deletionPolicy: Delete, values: {password: {password: {}}}, secret: {name: temp}}`)})
	e.planned(files{"apps/temp.yaml": ""}, "lost temp/password")

	markdown := e.cli(0, "plan", "--kustomization", "apps", "--path", e.repo.Dir+"/apps", "-o", "markdown").out
	e.Contains(markdown, "0 lost, 0 blocked")
	e.planned(files{"apps/typo.yaml": manifest("typo", `{deletionPolicy: Delete, values: {password: {password: {length: 0}}}}`)}, "blocked typo", "lost typo/password")
	e.Contains(e.cli(3, "plan", "--kustomization", "apps", "--path", e.repo.Dir, "-o", "markdown").out, "| **blocked** | "+e.ns+"/typo |")
	e.Contains(e.cli(1, "plan", "--kustomization", "apps", "--path", t.TempDir()).err, "./apps")
}

func TestPlanForeseesWhatARenameDoesToReaders(t *testing.T) {
	e := clusterWide(t)
	shop := e.in(t, e.ns+"-shop")
	source := func(name string) string {
		return manifest("db", `{values: {a: {password: {}}}, shareWith: {namespaces: [`+shop.ns+`]}, secret: {name: `+name+`}}`)
	}
	reader := func(name string) string { return manifest("copy", `{values: {a: {fromSecret: {name: `+name+`}}}}`) }
	e.deploy(files{"apps/db.yaml": source("one"), "apps/copy.yaml": reader("one")})
	e.ready("copy")
	e.planned(files{"apps/db.yaml": source("two"), "apps/copy.yaml": reader("two")}, "moved two")

	t.Log("The Secret that a rename leaves behind is no longer shared with other namespaces.")
	shop.publish("app", `{values: {a: {fromSecret: {name: two, namespace: `+e.ns+`}}}}`)
	commit, predicted := e.foresee(files{"apps/db.yaml": source("three")}, "moved three", "blocked app")
	e.NoError(e.c.Fetch(ctx, e.ns, commit))
	e.sync("apps")
	at := slices.IndexFunc(predicted, func(c preview.Change) bool { return c.Action == preview.Blocked })
	reason, _, _ := strings.Cut(predicted[at].Detail, ":")
	shop.fails("app", reason)
}

func TestPlanForeseesWhatBackendsWouldDo(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("smtp", map[string]any{"password": planted})
	issuer, _ := e.withPostgres(directly)
	e.deploy(files{})
	objects := func(revision int) files {
		return files{
			"apps/db.yaml":   manifest("db", issuer.spec(e.ns, fmt.Sprint("revision: ", revision), `secret: {template: {url: '{{ value "cred.username" }}:{{ .cred }}'}}`)),
			"apps/kept.yaml": manifest("kept", v.stored("kept", revision)),
			"apps/mail.yaml": manifest("mail", `{values: {smtp: {fromStore: {`+v.at("smtp")+`, property: password}}}}`),
		}
	}
	e.planned(objects(1), "generated db/cred", "generated kept/password", "read mail/smtp", "re-rendered db/cred.username", "re-rendered db/url")
	e.planned(files{"README.md": "text"})
	e.planned(objects(2), "rotated db/cred", "re-rendered db/cred.username", "re-rendered db/url", "rotated kept/password")
}

func TestPlanForeseesTheLossOfOthersSecrets(t *testing.T) {
	e := setup(t)
	for _, name := range []string{"lost", "kept", "nested"} {
		e.runOperator(name, true)
	}
	child := fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: child}\n"+
		"spec: {interval: 1h, prune: true, path: ./child, targetNamespace: %s, sourceRef: {kind: GitRepository, name: fleet}}\n", e.ns)
	e.deploy(files{
		"apps/lost.yaml": brokerManifest("lost"), "apps/kept.yaml": brokerManifest("kept"), "apps/keep.yaml": manifest("kept", `{values: {password: {existing: {}}}}`),
		"apps/child.yaml": child, "child/broker.yaml": brokerManifest("nested"), "apps/filled.yaml": secretManifest("filled", "", ""),
		"apps/sops.yaml": e.encrypted("sops", "password: "+planted), "apps/hasty.yaml": e.encrypted("hasty", "password: "+planted),
	}, decrypting)
	e.patch(e.secretRef("filled"), "some-operator", `{"stringData":{"k":"v"}}`)
	e.awaitPruning(e.secretRef("filled"), "disabled")
	e.awaitKeeper("kept", "Broker/kept")
	e.awaitEvent("nested", "prunes its owner")
	e.awaitEvent("lost", "prunes its owner")
	e.awaitCollector()

	e.planned(files{"apps/lost.yaml": "", "apps/kept.yaml": "", "apps/child.yaml": "", "apps/filled.yaml": ""}, "lost lost", "lost nested")
	e.planned(files{"apps/adopt.yaml": manifest("sops", onePassword)}, "adopted sops/password")
	e.planned(files{"apps/sops.yaml": ""})

	t.Log("Leaving SOPS in one commit keeps the value, also if Holdfast is slow.")
	commit, _ := e.foresee(files{"apps/hasty.yaml": manifest("hasty", onePassword)}, "adopted hasty/password")
	e.whileDown(func() {
		e.NoError(e.c.Fetch(ctx, e.ns, commit))
		e.sync("apps")
	})
	e.Equal(planted, e.data(e.ready("hasty").SecretName())["password"])
}

func TestPlanForeseesTheLossOfKeysAndSaysWhatItCannot(t *testing.T) {
	e := setup(t)
	e.createSecret("variables", keys{"PW": planted})
	e.createSecret("source", keys{"k": "read-once"})
	force := "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}"
	child := "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: child}\nspec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: fleet}, path: ./"
	e.deploy(files{
		"apps/retyped.yaml": secretManifest("retyped", force, ""), "apps/split.yaml": secretManifest("split", "", "stringData: {a: stays, b: moves}"),
		"apps/seeded.yaml": secretManifest("seeded", "annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", "stringData: {k: changeme}"),
		"apps/copy.yaml":   manifest("copy", `{deletionPolicy: Delete, values: {k: {fromSecret: {name: source}}}}`), "apps/child.yaml": child + "one}\n", "one/.keep": keep,
	}, func(spec *kustomizev1.KustomizationSpec) {
		spec.PostBuild = &kustomizev1.PostBuild{SubstituteFrom: []kustomizev1.SubstituteReference{{Kind: "Secret", Name: "variables"}}}
	})
	e.ready("copy")
	e.patch(e.secretRef("retyped"), "some-operator", `{"stringData":{"k":"v"}}`)
	e.patch(e.secretRef("seeded"), "kubectl-patch", `{"stringData":{"k":"by-hand"}}`)
	e.planned(files{"apps/copy.yaml": manifest("copy", `{deletionPolicy: Delete, values: {k: {existing: {}}}}`)})
	e.planned(files{"apps/retyped.yaml": secretManifest("retyped", force, "type: example.com/other"), "apps/seeded.yaml": "", "apps/copy.yaml": ""}, "lost retyped/k", "lost seeded", "lost copy/k")

	e.foresee(files{
		"apps/split.yaml": secretManifest("split", "", "stringData: {a: stays}"), "apps/b.yaml": manifest("split", `{values: {b: {password: {}}}}`),
		"apps/store.yaml": manifest("store", `{values: {a: {uuid: {}}}, stores: [{backendRef: {name: nope}, key: x}]}`),
		"apps/leak.yaml":  manifest("leak", `{values: {a: {uuid: {}}}, secret: {template: {t: "{{ ${PW} }}"}}}`),
	}, "adopted split/b", "blocked store", "blocked leak")
	e.foresee(files{"apps/leak.yaml": manifest("leak", `{values: {a: {uuid: {}}}, interval: "${PW}"}`)}, "blocked leak")
	e.noLeaks(planted)

	_, err := e.repo.Commit(ctx, "Change", files{"apps/leak.yaml": "", "apps/store.yaml": "", "apps/b.yaml": "", "apps/child.yaml": child + "two}\n"})
	e.NoError(err)
	e.Contains(e.cli(4, "plan", "--kustomization", "apps", "--path", e.repo.Dir).err, "child prunes once its spec is edited")
}

func TestPlanForeseesTheLossOfANamespace(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	shop := newEnv(t, shared)
	shop.start()
	v := shop.withVault()
	shop.publish("db", withHidden)
	shop.publish("stored", v.stored("db", 0))
	shop.publish("old", onePassword)
	shop.delete(shop.objectRef("old"))
	e.deploy(files{"apps/shop.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + shop.ns + "}\n"}, func(spec *kustomizev1.KustomizationSpec) { spec.TargetNamespace = "" })
	_, recorded := shop.holdings()
	want := []string{"released stored/password", "lost vault"}
	for id := range recorded {
		if id != "stored/password" {
			want = append(want, "lost "+id)
		}
	}
	e.foresee(files{"apps/shop.yaml": ""}, want...)
}
