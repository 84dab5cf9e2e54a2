//go:build soak

// Package soak shows that the simulator catches bugs. Each is planted with an overlay, so the checkout stays as it is.
package soak

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/tests/tools"
)

// A bug can break several promises. with, if set, keeps to the histories in which it breaks this one first.
var bugs = []struct{ promise, with, name, file, sound, buggy string }{
	{"P1", "plain", "a revert rotates", "internal/core/value/state.go",
		"Rotation.Revision > d.Entry(name).Revision", "Rotation.Revision != d.Entry(name).Revision"},
	{"P1", "", "the record is written without its precondition", "internal/kube/writer/writer.go",
		"next.Data, next.Labels = data, relabel(stored, rec)", `next.Data, next.Labels, next.ResourceVersion = data, relabel(stored, rec), ""`},
	{"P2", "", "an old record wins over a newer Secret", "internal/core/history/merge.go",
		"case relation == Behind, ", "case relation == Behind && ours.Version == 0, "},
	{"P1", "", "a value is published before the store has it", "internal/core/plan/conclude.go",
		"case toStore == nil:", "case toStore == nil || !p.draft.Live.Exists && len(p.draft.Status.Values) == 0:"},
	{"P3", "", "a problem is reported as Ready", "controllers/generatedsecret/status.go",
		"MarkReady(obj, problem, ", "MarkReady(obj, nil, "},
	{"P4", "", "an unchanged status is written", "controllers/generatedsecret/status.go",
		"if equality.Semantic.DeepEqual(obj.Status, before.Status) {", "if equality.Semantic.DeepEqual(obj.Status, before.Status) && problem != nil {"},
	{"P5", "", "a credential is issued before it is announced", "internal/core/credential/maintain.go",
		" && m.issuing.Announced[pending.ID]", ""},
	{"P5", "token", "the grace period is cut short", "internal/core/spec/values.go",
		"return byDefault", "return byDefault / 100"},
	{"P6", "", "a refusal is passed on as it came", "internal/kube/writer/apierror.go",
		"verb, secret, SafeCause(err))", "verb, secret, err)"},
	{"P1", "", "a lock holds nothing but rotations", "internal/core/spec/values.go",
		"return part.Rotation.Locked", "return false"},
	{"P2", "", "an edit is undone and not set aside", "internal/core/publish/preserve.go",
		"if needsNoKeeping(e.Draft, key) {", "if needsNoKeeping(e.Draft, key) || e.Live.EditedByHand(key) {"},
	{"P2", "", "a reader takes whatever the Secret has", "internal/core/input/secret.go",
		"n.Owner != nil && !n.published(", "n.Owner != nil && crossNamespace && !n.published("},
	{"P2", "", "a problem stops repairs", "internal/core/plan/upkeep.go",
		"|| last.Foreign || !last.isSure(f) {", "|| last.Foreign || !last.isSure(f) || !last.Live.Exists {"},
	{"P3", "", "a problem stops renewals", "internal/core/plan/upkeep.go",
		"if d.Mode == draft.Renew {", "if d.Mode == draft.Renew && last.guessed {"},
	{"P4", "", "a program that does not own the Secret is not followed", "internal/core/value/finding.go",
		"case byProgram:", `case byProgram && (isSetByKeeper(d, name) || d.Live.Owner != ""):`},
	{"P2", "", "Delete takes the Secret of an earlier object of that name", "internal/core/removal/removal.go",
		"!movedOn && !history.PublishedBy(obj, m.Merged)", "!movedOn && last == nil"},
	{"P5", "token+delete", "an object that is back does not lift the deadline", "internal/core/credential/mention.go",
		"m.awaited = stored.Values[m.Value].Version == 0", "m.awaited = stored.Values[m.Value].Version < 0"},
	{"P6", "backup", "any namespace of the same name inherits", "internal/core/backup/shelf.go",
		"|| inherits(c.NamespaceUID)", "|| inherits != nil"},
	{"P6", "backup", "the cache says which namespace has the name", "internal/kube/backups/shelf.go",
		"NamespaceIn(ctx, v, namespace)", "NamespaceIn(ctx, k.Client, namespace)"},
	{"P1", "backup", "values are generated in the place of a withheld copy's", "internal/core/backup/withheld.go",
		"case s.Trouble != nil:", "case s.Trouble == nil:"},
	{"P2", "backup", "an old record overwrites its copy", "internal/core/backup/recover.go",
		"if copied == nil {", "if copied == nil || copied.Sequence > stored.Sequence {"},
	{"P1", "moved", "values are generated in the place of those that move", "internal/core/history/renamedfrom.go",
		"return Predecessor{Record: found.Record, Abroad: found.Abroad}, nil", "return Predecessor{}, nil"},
	{"P2", "pruned", "a pruned Secret is not adopted", "internal/core/value/pruned.go",
		"if isNew {", "if isNew && e.Knows(key) {"},
}

var caught = regexp.MustCompile(`P\d is broken: .*\n.*-replay .*`)

func TestTheSimulatorCatchesPlantedBugs(t *testing.T) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			path, dir := filepath.Join(tools.Root(), bug.file), t.TempDir()
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), bug.sound), "the code has changed; plant the bug anew")
			planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
			replace, err := json.Marshal(map[string]any{"Replace": map[string]string{path: planted}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replace, 0o600))
			require.NoError(t, os.WriteFile(planted, []byte(strings.Replace(string(source), bug.sound, bug.buggy, 1)), 0o600))

			out, _ := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-run", "Random", "../sim", "-histories", "40000", "-with", bug.with).CombinedOutput()
			require.Contains(t, string(caught.Find(out)), bug.promise+" is broken", "%s", out)
			t.Logf("%s\n%s", bytes.SplitN(bytes.TrimSpace(out), []byte("\n"), 3)[1], caught.Find(out))
		})
	}
}
