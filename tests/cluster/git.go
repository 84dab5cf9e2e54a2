package cluster

import (
	"context"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/holdfast-dev/holdfast/tests/tools"
)

// Repo is a Git repository that is served over HTTP straight from its work
// tree, so a commit needs no push.
type Repo struct {
	Dir, URL string

	git string
}

// Files maps paths in a repository to their content. Empty content removes the file.
type Files map[string]string

// NewRepo creates a repository with the branch main, and serves it.
func (c *Cluster) NewRepo(ctx context.Context) (*Repo, error) {
	git, err := tools.Find(ctx, "git")
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(c.Dir, "git-")
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	c.onStop(func() error { server.Close(); return nil })

	r := &Repo{Dir: filepath.Join(root, "fleet"), URL: server.URL + "/fleet", git: git}
	if err := os.Mkdir(r.Dir, 0o750); err != nil {
		return nil, err
	}
	_, err = r.Git(ctx, "init", "--initial-branch=main")
	return r, err
}

// Commit writes and commits files, and returns the commit's id.
func (r *Repo) Commit(ctx context.Context, message string, files Files) (string, error) {
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o750)
		if err == nil && content == "" {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--allow-empty", "--message", message}} {
		if _, err := r.Git(ctx, args...); err != nil {
			return "", err
		}
	}
	return r.Git(ctx, "rev-parse", "HEAD")
}

// Git runs git in the repository, without the user's configuration.
func (r *Repo) Git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, r.git, append([]string{"-c", "user.name=Holdfast", "-c", "user.email=holdfast@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
