package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// witness sees every state that any Secret in a namespace goes through, so a
// test can tell "the same at the end" from "the same throughout".
type witness struct {
	mu     sync.Mutex
	events []watch.Event
}

func (e *env) watchSecrets() *witness {
	secrets := kubernetes.NewForConfigOrDie(e.c.Config).CoreV1().Secrets(e.ns)
	list, err := secrets.List(ctx, metav1.ListOptions{})
	e.NoError(err)
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, watchFunc(secrets.Watch))
	e.NoError(err)
	e.t.Cleanup(watcher.Stop)

	w := &witness{}
	go func() {
		for event := range watcher.ResultChan() {
			w.mu.Lock()
			w.events = append(w.events, event)
			w.mu.Unlock()
		}
	}()
	return w
}

type watchFunc func(context.Context, metav1.ListOptions) (watch.Interface, error)

func (f watchFunc) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return f(ctx, options)
}

// seen returns all changes so far. A marker Secret shows that the watch has caught up.
func (e *env) seen() (events []watch.Event) {
	e.t.Helper()
	marker := "marker-" + rand.String(8)
	e.createSecret(marker, nil)
	e.await(func() error {
		e.witness.mu.Lock()
		defer e.witness.mu.Unlock()
		events = slices.Clone(e.witness.events)
		if !slices.ContainsFunc(events, func(event watch.Event) bool { return event.Object.(*corev1.Secret).Name == marker }) {
			return errors.New("the watch is behind")
		}
		return nil
	})
	return events
}

const gone = "(gone)"

// history returns the successive values of a key, with gone for any time without it.
func (e *env) history(secret, key string) (values []string) {
	e.t.Helper()
	for _, event := range e.seen() {
		if s := event.Object.(*corev1.Secret); s.Name == secret {
			if value, ok := s.Data[key]; ok && event.Type != watch.Deleted {
				values = append(values, string(value))
			} else if len(values) > 0 {
				values = append(values, gone)
			}
		}
	}
	return slices.Compact(values)
}

// published is history without the gaps.
func (e *env) published(secret, key string) []string {
	e.t.Helper()
	return slices.Compact(slices.DeleteFunc(e.history(secret, key), func(value string) bool { return value == gone }))
}

// writes counts the changes to a Secret so far.
func (e *env) writes(secret string) (n int) {
	e.t.Helper()
	for _, event := range e.seen() {
		if event.Object.(*corev1.Secret).Name == secret {
			n++
		}
	}
	return n
}

// noLeaks searches logs, events, objects and all Secrets' metadata for every
// value that any record has held.
func (e *env) noLeaks(planted ...string) {
	e.t.Helper()
	values, places := sets.New(planted...), map[string]string{}
	note := func(place string, v any) {
		text, err := json.Marshal(v)
		e.NoError(err)
		places[place] = string(text)
	}
	for i, event := range e.seen() {
		secret := event.Object.(*corev1.Secret)
		note(fmt.Sprintf("the metadata of Secret %s (change %d)", secret.Name, i), secret.ObjectMeta)
		if rec, err := record.Decode(secret); err == nil {
			for _, entry := range rec.Values {
				values.Insert(string(entry.Data))
			}
			for _, aside := range rec.SetAside {
				values.Insert(string(aside.Data))
			}
		}
	}
	var events corev1.EventList
	var objects v1alpha1.GeneratedSecretList
	e.NoError(errors.Join(e.c.Client.List(ctx, &events, client.InNamespace(e.ns)), e.c.Client.List(ctx, &objects, client.InNamespace(e.ns))))
	note("events", events)
	note("objects", objects)
	var credentials v1alpha1.IssuedCredentialList
	e.NoError(e.c.Client.List(ctx, &credentials, client.InNamespace(e.ns)))
	note("issued credentials", credentials)
	for _, path := range e.logs {
		log, err := os.ReadFile(path)
		e.NoError(err)
		places[path] = string(log)
		_, race, found := strings.Cut(places[path], "WARNING: DATA RACE")
		e.False(found, "the controller had a data race: %.6000s", race)
	}

	for value := range values {
		if len(value) < 12 {
			continue // Short enough to turn up by chance.
		}
		for place, text := range places {
			for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
				e.False(strings.Contains(text, form), "%.40q leaked into %s", value, place)
			}
		}
	}
}
