package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// ran is the outcome of a command.
type ran struct {
	out, err string
	code     int
}

func cliPath() string { return filepath.Join(filepath.Dir(controllerPath), "holdfast") }

// prepare returns a program to run against the cluster, with nothing of the user's environment.
func (e *env) prepare(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"KUBECONFIG=" + e.c.Kubeconfig, "HOME=" + e.t.TempDir(), "PATH=" + filepath.Dir(program)}
	return cmd
}

// command runs one.
func (e *env) command(input, program string, args ...string) ran {
	e.t.Helper()
	var out, errOut strings.Builder
	cmd := e.prepare(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errOut
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		e.NoError(err)
	}
	if asked := slices.Contains(args, "--public-keys") || slices.Contains(args, "get") && (slices.Contains(args, "--value") || slices.Contains(args, "--set-aside")); !asked {
		e.logs = append(e.logs, e.file(out.String()+errOut.String())) // To be searched for leaks.
	}
	return ran{out.String(), errOut.String(), cmd.ProcessState.ExitCode()}
}

// answering runs the built CLI in the test's namespace with some input, and requires an exit code.
func (e *env) answering(input string, code int, args ...string) ran {
	e.t.Helper()
	r := e.command(input, cliPath(), append([]string{"-n", e.ns}, args...)...)
	e.Equal(code, r.code, "holdfast %v\n%s%s", args, r.out, r.err)
	return r
}

func (e *env) cli(code int, args ...string) ran {
	e.t.Helper()
	return e.answering("", code, args...)
}

func decoded[T any](e *env, r ran) (result T) {
	e.t.Helper()
	e.NoError(yaml.Unmarshal([]byte(r.out), &result), r.out)
	return result
}

// tree writes files into a new folder.
func (e *env) tree(contents files) string {
	dir := e.t.TempDir()
	for name, text := range contents {
		e.NoError(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		e.NoError(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}
