package scenario

import (
	"cmp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestScenarios(t *testing.T) {
	play(t, func(w *world, c command) string { return w.run(c) })
}

// Most scenarios leave backup copies out, to be short. With copies they say other things, but Holdfast must still come to rest.
func TestScenariosComeToRestWithBackupCopies(t *testing.T) {
	play(t, func(w *world, c command) string {
		w.keepsCopies = true
		w.run(c)
		return c.Expected
	})
}

func play(t *testing.T, answer func(*world, command) string) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var w *world
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "given" {
				w = newWorld(t)
			}
			require.NotNil(t, w, "%s: a file starts with given", d.Pos)
			return answer(w, command{d, t})
		})
	})
}

// commands has what each word of the vocabulary does before Holdfast runs.
var commands = map[string]func(*world, command){
	"given":            (*world).given,
	"apply":            (*world).apply,
	"edit-spec":        (*world).editSpec,
	"delete-object":    (*world).deleteObject,
	"lose-status":      (*world).loseStatus,
	"edit-secret":      (*world).editSecret,
	"replace-secret":   (*world).editSecret,
	"flux-apply":       (*world).fluxApply,
	"flux-let-go":      (*world).fluxLetGo,
	"delete-secret":    (*world).deleteSecret,
	"delete-record":    (*world).deleteRecord,
	"damage":           (*world).damage,
	"backup":           (*world).backUp,
	"restore":          (*world).restore,
	"import":           (*world).importRecord,
	"move":             (*world).move,
	"delete-namespace": (*world).deleteNamespace,
	"keep-copies":      (*world).keepCopies,
	"flux-brings-back": (*world).fluxBringsBack,
	"hand-over":        (*world).handOver,
	"restore-copies":   (*world).restoreCopies,
	"prune-secret":     (*world).prune,
	"set":              (*world).set,
	"switch":           (*world).switchTo,
	"wait":             (*world).wait,
	"reconcile":        (*world).reconcileNow,
	"restart":          (*world).restart,
	"rotate":           (*world).order,
	"rollback":         (*world).order,
	"forget":           (*world).order,
	"resolve":          (*world).resolve,
	"claim":            (*world).claim,
	"edit-store":       (*world).editStore,
	"delete-entry":     (*world).deleteEntry,
	"snapshot-stores":  (*world).snapshotStores,
	"restore-stores":   (*world).restoreStores,
	"empty-stores":     (*world).emptyStores,
	"fail":             (*world).fail,
	"mend":             (*world).mend,
	"delete-at-issuer": (*world).deleteAtIssuer,
	"delete-listing":   (*world).deleteListing,
	"workload":         (*world).setWorkload,
	"show":             (*world).show,
}

// run carries out a command, lets Holdfast answer, and returns what was said.
func (w *world) run(c command) string {
	do := commands[c.Cmd]
	require.NotNil(c.t, do, "%s: there is no command %q", c.Pos, c.Cmd)
	w.lines, w.reported, w.position = nil, map[string]bool{}, c.Pos
	w.now = w.now.Add(tick)
	do(w, c)
	if c.HasArg("unseen") || c.HasArg("once") || c.HasArg("crash") {
		return strings.Join(w.lines, "\n")
	}
	w.settle()
	if c.Cmd != "given" && c.Cmd != "show" && c.Cmd != "backup" && c.Cmd != "snapshot-stores" && c.Cmd != "switch" {
		w.conclude()
	}
	return strings.Join(w.lines, "\n")
}

// command is one line of a scenario with the text under it.
type command struct {
	*datadriven.TestData
	t *testing.T
}

// arg returns the value of key=value, or the fallback.
func (c command) arg(key, fallback string) (value string) {
	if c.HasArg(key) {
		c.ScanArgs(c.t, key, &value)
	}
	return cmp.Or(value, fallback)
}

func (c command) name() string { return c.arg("name", "app") }

// word returns the argument at a position if it has no value, and else "".
func (c command) word(i int) string {
	if i >= len(c.CmdArgs) || len(c.CmdArgs[i].Vals) > 0 {
		return ""
	}
	return c.CmdArgs[i].Key
}

// keys returns the text as keys and their values, with nil for one that is to be removed.
func (c command) keys() (keys map[string]*string) {
	require.NoError(c.t, yaml.UnmarshalStrict([]byte(c.Input), &keys), c.Pos)
	return keys
}
