package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/tests/tools"
)

func TestDemoTellsItsStoryAndCleansUpOnInterrupt(t *testing.T) {
	t.Parallel()
	demo, scratch := filepath.Join(t.TempDir(), "demo"), t.TempDir()
	require.NoError(t, tools.Run(ctx, "Building the demo", "go", "-C", tools.Root(), "build", "-o", demo, "./tests/demo"))

	cmd := exec.Command(demo, "-stay")
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+scratch), t.Output()
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var story strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		story.WriteString(lines.Text() + "\n")
		if _, kubeconfig, ok := strings.Cut(lines.Text(), "export KUBECONFIG="); ok {
			assert.FileExists(t, kubeconfig)
			assert.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	require.NoError(t, cmd.Wait(), story.String())

	require.Equal(t, 5, strings.Count(story.String(), "The password is still"))
	for _, part := range []string{"$ holdfast doctor", "$ holdfast plan", "The password changed once"} {
		require.Contains(t, story.String(), part)
	}
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestMissingMicromambaIsExplained(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	_, err := tools.Find(ctx, "etcd")
	require.ErrorContains(t, err, "get micromamba from https://")
}
