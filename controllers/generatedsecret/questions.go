package generatedsecret

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// answer puts a question to an issuer or a plugin, or returns its last answer.
func (c *consultation) answer(ctx context.Context, facts *plan.Facts, q ask.Question, about record.Credential) ask.Reading {
	conn, problem := c.backends.ForCredential(ctx, c.namespace, about, false)
	if problem = cmp.Or(problem, c.contradiction(ctx, facts.Object, q.Value)); problem != nil || q.Call == ask.Locate {
		return ask.Reading{Problem: problem, Location: cmp.Or(conn.Definition, &connect.Definition{}).Location}
	}
	credential, asker := issuers.Credential(c.namespace, about), c.asker
	credential.LookOnly, credential.OwnRoleOnly = about.Home != facts.Issuing.Home, conn.OwnRoleOnly
	id := fmt.Sprintf("%s %#v", q.Call, credential)
	if q.Call != ask.Verify {
		// These answers are good for one use, and each use changes the record.
		id += fmt.Sprintln(facts.Object.UID, facts.Object.Generation, q.Value, facts.Object.Status.Published)
		if facts.Target.Record != nil {
			id += facts.Target.Record.ResourceVersion
		}
		asker.MaxAge, asker.Urgent = min(asker.MaxAge, backends.UnreadyInterval), true
	}
	if q.Call == ask.Generate {
		asker.MaxAge = time.Hour // It must stay the same while a slow job derives another value from it.
	}
	return c.ask(conn, asker, pool.Call(string(q.Call), id, func(ctx context.Context, client backend.Client) ([]byte, error) {
		switch q.Call {
		case ask.Generate:
			value, err := client.(backend.GeneratorService).Generate(ctx, credential.Parameters)
			return value, cmp.Or(err, within(len(value), maxSecret, "value"))
		case ask.Prepare:
			trial := credential
			trial.ID = strings.ToLower(rand.Text())
			handle, err := client.(backend.Issuer).Prepare(ctx, trial)
			return []byte(handle), cmp.Or(err, within(len(handle), maxHandle, "handle"))
		}
		return nil, client.(backend.Issuer).Verify(ctx, credential)
	}))
}

// contradiction refuses a value whose account an older declaration wants set otherwise.
func (c *consultation) contradiction(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string) *unready.Problem {
	request, _ := provider.Requests.RequestOf(obj.Spec.Values[name])
	var users v1alpha1.GeneratedSecretList
	// Listing an index of a started cache fails only on shutdown.
	_ = c.backends.Caches.Objects.List(ctx, &users, client.InNamespace(obj.Namespace), client.MatchingFields{caches.ByBackend: request.Backend.String()}, client.UnsafeDisableDeepCopy)
	for _, other := range users.Items {
		for otherName, value := range other.Spec.Values {
			older := cmp.Or(other.CreationTimestamp.Compare(obj.CreationTimestamp.Time), cmp.Compare(other.Name, obj.Name), cmp.Compare(otherName, name)) < 0
			if theirs, _ := provider.Requests.RequestOf(value); older && request.Contradicts(theirs) {
				return &unready.Problem{Reason: v1alpha1.IssueFailedReason, Message: "an older declaration wants another role for the same account; make them agree, or use two accounts"}
			}
		}
	}
	return nil
}
