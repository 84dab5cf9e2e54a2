package preview

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// Placeholder stands for a value that comes from somewhere that a preview does not reach. It is long enough to sign with.
func Placeholder(name string) []byte {
	return fmt.Appendf(nil, "placeholder-for-the-value-named-%.40s", name)
}

// standIns play one object's backends, and remember the outcomes of its jobs. Stores have nothing to add, sources have
// what the record does, and issuers agree to everything.
type standIns map[string]ask.Outcome

// decide runs the planner until it has nothing more to ask. before is the record that the object started with.
func (s standIns) decide(f plan.Facts, before *record.Record) (plan.Decision, error) {
	// Decide validates the rest, and knows which values exist. It is not shown the stores.
	if problem := plan.Validate(f.Object, provider.Requests); problem != nil && len(f.Object.Spec.Stores) > 0 {
		return plan.Decision{Action: plan.Fail{Problem: problem}}, nil
	}
	f.Object = f.Object.DeepCopy()
	f.Object.Spec.Stores, f.FromStore, f.Answers.Jobs = nil, map[string]ask.Reading{}, s
	f.Issuing = credential.Issuing{Home: "preview", Process: "preview", Timeout: time.Minute, Results: map[string]credential.Result{}}
	for name, value := range f.Object.Spec.Values {
		if held := before.Values[name]; held.Credential != nil {
			f.Issuing.Home = held.Credential.Home
		}
		if value.FromStore != nil {
			f.FromStore[name] = reading(value.FromStore, lastRead(f, before, name))
		}
	}
	if current, _ := f.Target.Values(); current != nil {
		for _, listed := range current.Ledger {
			f.Issuing.Results[listed.ID] = credential.Result{Issued: backend.Issued{Secret: Placeholder(listed.ID), Details: details(f.Object, listed.Value)}}
		}
	}

	return gather.Decide(f, gather.Answerer{
		Job: func(_ string, job ask.Job) ask.Outcome { return job.Run(rand.Reader) },
		Backend: func(q ask.Question, _ record.Credential) ask.Reading {
			return ask.Reading{Entry: backend.Entry{Value: Placeholder(fmt.Sprint(q.Value, before.Values[q.Value].Version))}}
		},
		Workload: func(string, v1alpha1.Workload) (ask.WorkloadState, error) {
			return ask.WorkloadState{Obstacle: ask.Missing}, nil
		},
	})
}

// lastRead returns what a fromStore value would read if its store were as it last was, or else a placeholder.
func lastRead(f plan.Facts, before *record.Record, name string) []byte {
	entry, known := before.Values[name]
	if live, inSecret := ownership.Of(f.Target.Secret, nil).Value(name); !known && inSecret {
		return live
	}
	if entry.Lost() || entry.Origin == v1alpha1.OriginRead && entry.Recipe != input.StoreRecipe(f.Object.Spec.Values[name].FromStore) {
		return Placeholder(name)
	}
	return entry.Data
}

// reading returns an entry from which a fromStore value reads the given bytes.
func reading(from *v1alpha1.FromStore, data []byte) ask.Reading {
	if from.Decode != "" {
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	if from.Property != "" {
		data, _ = json.Marshal(map[string]json.RawMessage{from.Property: backend.EncodeField(data)}) // That is valid JSON.
	}
	return ask.Reading{Entry: backend.Entry{Value: data}}
}

// details returns those that a credential would come with. Of a plugin's, only the ones that templates use can be known.
func details(obj *v1alpha1.GeneratedSecret, name string) map[string]string {
	found := map[string]string{}
	value := obj.Spec.Values[name]
	if request, _ := provider.Requests.RequestOf(value); request != nil {
		for _, detail := range request.Details {
			found[detail] = string(Placeholder(detail))
		}
	}
	if value.PluginCredential != nil {
		for _, template := range obj.Spec.Secret.Template {
			for _, match := range regexp.MustCompile(`"`+regexp.QuoteMeta(name)+`\.([-\w]+)"`).FindAllStringSubmatch(template, -1) {
				found[match[1]] = string(Placeholder(match[1]))
			}
		}
	}
	return found
}
