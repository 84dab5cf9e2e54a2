package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
)

// files is a backend.Store with a file for each version.
type files struct{ root *os.Root }

func fileName(key string, version int) string {
	return fmt.Sprintf("entry-%x-%d", sha256.Sum256([]byte(key)), version)
}

func (f files) Check(context.Context) error {
	_, err := f.root.Stat(".")
	return err
}

func (f files) latest(key string) (version int, err error) {
	for err == nil {
		version++
		_, err = f.root.Stat(fileName(key, version))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return version - 1, err
}

func (f files) Read(_ context.Context, q backend.Query) (entry backend.Entry, err error) {
	version, _ := strconv.Atoi(q.Version)
	if q.Version == "" {
		if version, err = f.latest(q.Key); err != nil {
			return entry, err
		}
	}
	text, err := f.root.ReadFile(fileName(q.Key, version))
	if errors.Is(err, fs.ErrNotExist) {
		return entry, backend.Errorf(backend.NotFound, "does not exist")
	} else if err != nil {
		return entry, err
	}
	err = json.Unmarshal(text, &entry)
	return entry, err
}

func (f files) Write(_ context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	conflict := backend.Errorf(backend.Conflict, "the entry has changed")
	version, err := f.latest(key)
	if err != nil || strconv.Itoa(version) != cmp.Or(expected, "0") {
		return entry, cmp.Or[error](err, conflict)
	}
	entry.Version, entry.Time = strconv.Itoa(version+1), time.Now()
	text, _ := json.Marshal(entry)

	// A link appears whole or not at all, and fails if another writer was first.
	draft := "draft-" + rand.Text()
	defer func() { _ = f.root.Remove(draft) }()
	if err := f.root.WriteFile(draft, text, 0o600); err != nil {
		return entry, err
	}
	if err = f.root.Link(draft, fileName(key, version+1)); errors.Is(err, fs.ErrExist) {
		return entry, conflict
	}
	return entry, err
}
