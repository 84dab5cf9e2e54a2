package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// kept returns, as one text, all that the Secrets and records of the namespace hold, with what those have set aside.
func (e *env) kept() string {
	var text strings.Builder
	var list corev1.SecretList
	e.NoError(e.c.Client.List(ctx, &list, client.InNamespace(e.ns)))
	for _, secret := range list.Items {
		fmt.Fprintf(&text, "%s\n", secret.Data)
		for _, match := range regexp.MustCompile(`"(?:data|previous)":("[^"]*")`).FindAllSubmatch(secret.Data["record.json"], -1) {
			fmt.Fprintf(&text, "%s\n", decoded[[]byte](e, ran{out: string(match[1])}))
		}
	}
	return text.String()
}

// scene is an object "db" that has a second value and a hidden one, beside the value "a" that its trouble is about.
type scene struct {
	*env
	// precious is all the bytes that must still be somewhere in the end.
	precious []string
}

func sceneSpec(a, secret, more string) string {
	return fmt.Sprintf(`{interval: 1s, values: {a: %s, b: {uuid: {}}, h: {uuid: {}, hidden: true}}, secret: {%s}, %s}`, a, secret, more)
}

// show publishes the object, and holds on to its values.
func (s *scene) show(a, secret, more string) keys {
	s.t.Helper()
	data := s.publish("db", sceneSpec(a, secret, more))
	s.precious = append(s.precious, data["a"], data["b"], s.value("db", "h"))
	return data
}

// theirs returns bytes that someone else has, and that must not be lost either.
func (s *scene) theirs() string {
	s.precious = append(s.precious, "bytes-that-someone-else-has")
	return "bytes-that-someone-else-has"
}

func (s *scene) write(manager, key, text string) {
	s.patch(s.secretRef("db"), manager, fmt.Sprintf(`{"stringData":{%q:%q}}`, key, text))
}

// own gives the Secret a controller owner, whose field manager is "operator".
func (s *scene) own() {
	owner := &corev1.ConfigMap{ObjectMeta: s.meta("cluster")}
	s.NoError(s.c.Client.Create(ctx, owner))
	s.patch(s.secretRef("db"), "operator", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"cluster","uid":%q,"controller":true}]}}`, owner.UID))
	s.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, "a").KeptBy != "" })
}

// restoreLaterCopy puts there the Secret of a cluster that began as a copy of this one, and has rotated "a" since.
func (s *scene) restoreLaterCopy() {
	later := s.backup(s.secretRef("db"))
	later.Data["a"] = []byte(s.theirs())
	later.Annotations[v1alpha1.StampAnnotation] = strings.NewReplacer(`"a":{"version":1`, `"a":{"version":2`, `"sequence":1`, `"sequence":5`).Replace(later.Annotations[v1alpha1.StampAnnotation])
	s.restore(later)
}

// otherHistory returns the Secret of another installation of the object.
func (s *scene) otherHistory() *corev1.Secret {
	data := s.publish("db", sceneSpec(generated, "", ""))
	s.precious = append(s.precious, data["a"], data["b"])
	backup := s.backup(s.secretRef("db"))
	s.whileDown(func() { s.delete(s.objectRef("db"), s.secretRef("db"), s.recordRef("db")) })
	return backup
}

const (
	generated       = `{password: {}}`
	lockedValue     = `{password: {}, rotation: {locked: true}}`
	secretConflict  = v1alpha1.SecretConflictReason
	storeConflict   = v1alpha1.StoreConflictReason
	secretOrRecord  = "secret record"
	storeOrRecord   = "store record"
	someoneElsesKey = "bytes-that-someone-else-has"
)

// Each trouble ends in a message that names `holdfast resolve`. sides are those that it must offer.
var troubles = map[string]struct {
	reason, sides string
	cause         func(s *scene)
}{
	"separate histories": {secretConflict, secretOrRecord, func(s *scene) {
		other := s.otherHistory()
		s.show(generated, "", "")
		s.restore(other)
	}},
	"a locked value that a program rewrites": {secretConflict, secretOrRecord, func(s *scene) {
		s.createSecret("db", keys{"a": "the-first-bytes"})
		s.show(lockedValue, "", "")
		s.write("operator", "a", s.theirs())
	}},
	"a locked value under a later copy": {secretConflict, secretOrRecord, func(s *scene) {
		s.show(lockedValue, "", "")
		s.restoreLaterCopy()
	}},
	"an edit together with another key": {secretConflict, secretOrRecord, func(s *scene) {
		s.createSecret("db", keys{"a": "the-first-bytes", "with": "one"})
		s.show(`{existing: {}}`, "", "")
		s.patch(s.secretRef("db"), "kubectl-edit", fmt.Sprintf(`{"stringData":{"a":%q,"with":"another"}}`, s.theirs()))
	}},
	"a rename onto another Secret": {secretConflict, secretOrRecord, func(s *scene) {
		s.createSecret("db", keys{"a": s.theirs()})
		s.show(generated, "name: former", "")
		s.declare("db", sceneSpec(generated, "", ""))
	}},
	"a late renamedFrom": {secretConflict, secretOrRecord, func(s *scene) {
		old := s.publish("old", sceneSpec(generated, "", ""))
		s.precious = append(s.precious, old["a"], old["b"], s.value("old", "h"))
		s.remove("old")
		s.show(generated, "", "")
		s.declare("db", sceneSpec(generated, "", "renamedFrom: old"))
	}},
	"a damaged record": {secretConflict, "secret", func(s *scene) {
		s.show(generated, "", "stores: [{"+s.withVault().at("db")+"}]")
		damaged := s.backup(s.recordRef("db"))
		damaged.Data["record.json"] = append(damaged.Data["record.json"], "}"...)
		s.restore(damaged)
	}},
	"a damaged stamp and no record": {secretConflict, "secret", func(s *scene) {
		s.show(generated, "", "stores: [{"+s.withVault().at("db")+"}]")
		s.whileDown(func() {
			s.delete(s.recordRef("db"))
			s.patch(s.secretRef("db"), "kubectl-edit", `{"metadata":{"annotations":{"holdfast.dev/stamp":"junk"}}}`)
		})
	}},
	"a lost value that is put back": {v1alpha1.ValueLostReason, "secret", func(s *scene) {
		s.show(generated, "", "")
		old := s.backup(s.recordRef("db"))
		right := s.show(`{password: {}, rotation: {revision: 1}}`, "", "")["a"]
		s.whileDown(func() { s.restore(old); s.write("kubectl-edit", "a", "typo") })
		s.fails("db", v1alpha1.ValueLostReason)
		s.write("kubectl-edit", "a", right)
	}},
	"a locked value that returns to the Secret that it left": {secretConflict, secretOrRecord, func(s *scene) {
		s.show(lockedValue, "", "")
		s.remove("db")
		s.show(`{password: {}, rotation: {revision: 1}}`, "name: other", "")
		s.remove("db")
		s.declare("db", sceneSpec(lockedValue, "", ""))
	}},
	"the input of a locked hash that a program rewrites": {secretConflict, "record", func(s *scene) {
		s.createSecret("db", keys{"a": "the-first-bytes"})
		s.precious = append(s.precious, "the-first-bytes")
		s.publish("db", strings.Replace(sceneSpec(`{existing: {}}`, "", ""), "b: {uuid: {}", "b: {bcrypt: {from: a, cost: 4}, rotation: {locked: true}", 1))
		s.write("operator", "a", s.theirs())
	}},
	"a key that a program removes as it rewrites another": {secretConflict, "record", func(s *scene) {
		s.createSecret("db", keys{"a": "the-first-bytes", "b": "the-first-authority"})
		s.precious = append(s.precious, "the-first-bytes", "the-first-authority")
		s.publish("db", strings.Replace(sceneSpec(`{existing: {}}`, "", ""), "b: {uuid:", "b: {existing:", 1))
		s.patch(s.secretRef("db"), "operator", fmt.Sprintf(`{"stringData":{"a":%q},"data":{"b":null}}`, s.theirs()))
	}},
	"half of a program's pair that changes in a store": {storeConflict, storeOrRecord, func(s *scene) {
		v := s.withVault()
		s.NoError(s.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: s.meta("db"), StringData: keys{"a": "the-certificate", "key": "its-key"}}, client.FieldOwner(certManager)))
		s.show(`{existing: {}}`, "", "stores: [{"+v.at("db")+"}]")
		entry, _ := v.read("db")
		entry["a"] = s.theirs()
		v.put("db", entry)
	}},
	"a template over someone's key": {secretConflict, "record", func(s *scene) {
		s.show(generated, "", "")
		s.write("kubectl-edit", "t", s.theirs())
		s.declare("db", sceneSpec(generated, `template: {t: "{{ .h }}"}`, ""))
	}},
	"an owner's placeholder": {secretConflict, "record", func(s *scene) {
		s.show(generated, "", "")
		s.own()
		s.write("operator", "a", "")
	}},
	"an immutable Secret with someone's key": {secretConflict, "record", func(s *scene) {
		s.createSecret("db", keys{"other": s.theirs()})
		s.show(generated, "immutable: true", "")
		s.declare("db", sceneSpec(`{password: {}, rotation: {revision: 1}}`, "immutable: true", ""))
	}},
	"a hash of something else": {secretConflict, "record", func(s *scene) {
		s.createSecret("db", keys{"a": s.theirs()})
		s.declare("db", sceneSpec(`{bcrypt: {from: h, cost: 4}}`, "", ""))
	}},
	"a locked hash whose input rotates": {secretConflict, "record", func(s *scene) {
		const hash = `{bcrypt: {from: b, cost: 4}, rotation: {locked: true}}`
		s.show(hash, "", "")
		s.declare("db", strings.Replace(sceneSpec(hash, "", ""), "b: {uuid: {}", "b: {uuid: {}, rotation: {revision: 1}", 1))
	}},
	"ciphertext": {v1alpha1.ValueMissingReason, "record", func(s *scene) {
		s.createSecret("db", keys{"a": "ENC[" + s.theirs() + "]"})
		s.declare("db", sceneSpec(generated, "", ""))
	}},
	"a key in the place of a credential": {secretConflict, "record", func(s *scene) {
		p, _, _ := s.withGrafana(directly)
		s.createSecret("db", keys{"a": s.theirs()})
		s.declare("db", sceneSpec("{"+p.source("shop")+"}", "", ""))
	}},
	"a credential that no record knows": {v1alpha1.ValueLostReason, "record", func(s *scene) {
		p, _, _ := s.withGrafana(directly)
		spec := sceneSpec("{"+p.source("shop")+"}", "", "")
		s.publish("db", spec)
		s.whileDown(func() { s.delete(s.objectRef("db"), s.secretRef("db"), s.recordRef("db")); s.declare("db", spec) })
	}},
	"a key in the place of a copy": {secretConflict, "store", func(s *scene) {
		s.createSecret("db", keys{"a": s.theirs()})
		s.createSecret("source", keys{"a": "the-sources-bytes"})
		s.declare("db", sceneSpec(`{fromSecret: {name: source}}`, "", ""))
	}},
	"a locked copy whose source changes": {secretConflict, "store", func(s *scene) {
		s.createSecret("source", keys{"a": "the-sources-bytes"})
		s.show(`{fromSecret: {name: source}, rotation: {locked: true}}`, "", "")
		s.patch(s.secretRef("source"), "kubectl-edit", fmt.Sprintf(`{"stringData":{"a":%q}}`, s.theirs()))
	}},
	"a store with another history": {storeConflict, storeOrRecord, func(s *scene) {
		v := s.withVault()
		v.put("db", map[string]any{"a": s.theirs()})
		s.show(generated, "", "")
		s.declare("db", sceneSpec(generated, "", "stores: [{"+v.at("db")+"}]"))
	}},
	"a locked value that is edited in a store": {storeConflict, storeOrRecord, func(s *scene) {
		v := s.withVault()
		s.show(lockedValue, "", "stores: [{"+v.at("db")+"}]")
		entry, _ := v.read("db")
		entry["a"] = s.theirs()
		v.put("db", entry)
	}},
	"a mirror with another value": {storeConflict, storeOrRecord, func(s *scene) {
		v := s.withVault()
		v.put("mirror", map[string]any{"a": s.theirs()})
		s.show(lockedValue, "", "stores: [{"+v.at("db")+"}]")
		s.declare("db", sceneSpec(lockedValue, "", "stores: [{"+v.at("db")+"}, {"+v.at("mirror")+"}]"))
	}},
	"a store with a hash of something else": {storeConflict, "record", func(s *scene) {
		v := s.withVault()
		v.put("db", map[string]any{"a": s.theirs()})
		s.declare("db", sceneSpec(`{bcrypt: {from: h, cost: 4}}`, "", "stores: [{"+v.at("db")+"}]"))
	}},
}

var (
	advisedCommand = regexp.MustCompile("`holdfast (resolve [^`]*) --take \\w+`")
	destructive    = regexp.MustCompile(`(?i)\b(delete|remove) (the|it|that|whichever|them|its)\b`)
)

func TestFollowingAMessageLosesNothing(t *testing.T) {
	for name, trouble := range troubles {
		for side := range strings.FieldsSeq(trouble.sides) {
			t.Run(name+", take "+side, func(t *testing.T) {
				s := &scene{env: setup(t)}
				trouble.cause(s)
				message := conditions.GetMessage(s.fails("db", trouble.reason, "`holdfast resolve db ", "--take "+side+"`"), meta.ReadyCondition)
				s.NotRegexp(destructive, message)
				before := s.secretRef("db")
				s.NoError(client.IgnoreNotFound(s.load(before)))

				s.cli(0, append(strings.Fields(advisedCommand.FindStringSubmatch(message)[1]), "--take", side, "--yes")...)
				s.NotContains(s.ready("db").Annotations, v1alpha1.OrderAnnotation)
				after := s.data("db")
				s.nothingIsLost()
				switch side {
				case "secret":
					s.Equal(dataOf(before)["a"], after["a"])
				case "store":
					s.NotEqual(dataOf(before)["a"], after["a"])
				default:
					s.NotContains(after["a"]+after["t"]+after["other"], someoneElsesKey)
				}

				t.Log("It is settled for good.")
				s.whileDown(func() {})
				s.reconcile("db")
				s.ready("db")
				s.True(maps.Equal(after, s.data("db")))
			})
		}
	}
}

// The advice that is an edit of the manifest.
func TestFollowingAdviceToEditLosesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		cause  func(s *scene)
		advice string
		edited string
	}{
		"another name for a Secret that cannot be created again": {func(s *scene) {
			s.createSecret("db", keys{"other": s.theirs()})
			s.show(generated, "", "")
			s.declare("db", sceneSpec(generated, "type: example.com/other", ""))
		}, "set another spec.secret.name", sceneSpec(generated, "name: other, type: example.com/other", "")},
		"renamedFrom for a takeover": {func(s *scene) {
			old := s.publish("old", `{values: {c: {uuid: {}}, b: {uuid: {}}, h: {uuid: {}, hidden: true}}, secret: {name: db}}`)
			s.precious = append(s.precious, old["b"], old["c"], s.value("old", "h"))
			s.remove("old")
			s.declare("db", sceneSpec(generated, "", ""))
		}, `set spec.renamedFrom to "old"`, sceneSpec(generated, "", "renamedFrom: old")},
		"another name for a Secret that has another object": {func(s *scene) {
			first := s.publish("first", sceneSpec(generated, "name: db", ""))
			s.precious = append(s.precious, first["a"], first["b"], s.value("first", "h"))
			s.declare("db", sceneSpec(generated, "", ""))
		}, "another spec.secret.name", sceneSpec(generated, "name: other", "")},
		"another name for a Secret whose owner removes keys": {func(s *scene) {
			s.show(generated, "", "")
			s.own()
			s.patch(s.secretRef("db"), "operator", `{"data":{"a":null}}`)
			s.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool { return obj.Status.Published.Reasserted })
			s.patch(s.secretRef("db"), "operator", `{"data":{"a":null}}`)
		}, "set spec.secret.name to a Secret of their own", sceneSpec(generated, "name: other", "")},
		"renamedFrom between two namesakes": {func(s *scene) {
			s.show(generated, "name: one", "")
			s.remove("db")
			s.precious = append(s.precious, s.publish("db", `{values: {c: {uuid: {}}}, secret: {name: two}}`)["c"])
			s.remove("db")
			s.declare("db", strings.Replace(sceneSpec(generated, "", ""), "values: {", "values: {c: {uuid: {}}, ", 1))
		}, "set spec.renamedFrom to the one", sceneSpec(generated, "", "renamedFrom: one")},
		"existing for a key that a program keeps writing": {func(s *scene) {
			s.show(generated, "", "")
			for i := 0; !conditions.IsFalse(s.reconcile("db"), meta.ReadyCondition) && i < 40; i++ {
				s.write("syncer", "a", s.theirs())
			}
		}, "declare its keys as existing", sceneSpec(`{existing: {}}`, "", "")},
		"existing for a locked copy": {func(s *scene) {
			s.createSecret("source", keys{"a": "the-sources-bytes"})
			s.show(`{fromSecret: {name: source}, rotation: {locked: true}}`, "", "")
			s.patch(s.secretRef("source"), "kubectl-edit", `{"stringData":{"a":"other-bytes"}}`)
		}, "declare it as existing", sceneSpec(`{existing: {}, rotation: {locked: true}}`, "", "")},
		"a revision for a lost value that a template still shows": {func(s *scene) {
			s.show(generated, `template: {t: "{{ .h }}"}`, "")
			s.delete(s.recordRef("db"))
		}, "raise rotation.revision above 0", strings.Replace(sceneSpec(generated, `template: {t: "{{ .h }}"}`, ""), "hidden: true", "hidden: true, rotation: {revision: 1}", 1)},
		"no grace period for a lost previous value": {func(s *scene) {
			stores := "stores: [{" + s.withVault().at("db") + "}]"
			s.show(generated, `template: {t: '{{ previous "a" }}'}`, stores)
			s.show(`{password: {}, rotation: {revision: 1}}`, `template: {t: '{{ previous "a" }}'}`, stores)
			s.delete(s.recordRef("db"))
		}, "set rotation.gracePeriod to 0s", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{env: setup(t)}
			tc.cause(s)
			s.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool {
				return strings.Contains(conditions.GetMessage(obj, meta.ReadyCondition), tc.advice)
			})
			if tc.edited == "" {
				s.patch(s.objectRef("db"), "test", `{"spec":{"values":{"a":{"rotation":{"gracePeriod":"0s"}}}}}`)
			} else {
				s.declare("db", tc.edited)
			}
			s.ready("db")
			s.nothingIsLost()
		})
	}
}

func TestFollowingTheAdviceOfAnImportLosesNothing(t *testing.T) {
	s := &scene{env: setup(t)}
	exported, hidden := s.show(lockedValue, "", ""), s.value("db", "h")
	identity, export := s.exec("", "age-keygen"), s.file("")
	s.cli(0, "export", "-r", strings.TrimSpace(s.exec(identity, "age-keygen", "-y")), "-f", export)
	s.whileDown(func() { s.delete(s.objectRef("db"), s.secretRef("db"), s.recordRef("db")) })
	s.show(lockedValue, "", "")

	message := s.cli(3, "import", "-i", s.file(identity), "-f", export).err
	s.NotRegexp(destructive, message)
	s.cli(0, append(strings.Fields(advisedCommand.FindStringSubmatch(message)[1]), "--take", "backup", "--yes")...)
	s.Equal(exported, s.data("db"))
	s.Equal(hidden, s.value("db", "h"))
	s.nothingIsLost()
}

func TestFollowingTheAdviceOfAFullRecordLosesOnlyWhatIsForgotten(t *testing.T) {
	s := &scene{env: setup(t)}
	data := s.show(generated, "", "")
	s.write("kubectl-edit", "a", strings.Repeat("1", 500_000))
	s.awaitData("db", data)
	second := strings.Repeat("2", 500_000)
	s.write("kubectl-edit", "a", second)
	s.fails("db", secretConflict, "no room", "`holdfast forget db -n "+s.ns+" --set-aside`")
	s.cli(0, "forget", "db", "--set-aside", "--yes")
	s.awaitData("db", data)
	s.True(second == s.cli(0, "get", "db", "--set-aside", "1").out)
	s.nothingIsLost()
}

func (s *scene) nothingIsLost() {
	s.t.Helper()
	kept := s.kept()
	for _, data := range s.precious {
		s.Contains(kept, data)
	}
}
