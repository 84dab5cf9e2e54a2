package controllers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/plan"
	"github.com/holdfast-dev/holdfast/internal/provider"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Limits on what an issuer returns, all of which is stored.
const (
	maxSecret  = 64 << 10
	maxHandle  = 1024
	maxDetails = 16
	maxDetail  = 1024
)

var detailName = regexp.MustCompile(`^[-\w]{1,63}$`)

func setbackKeyOf(obj *v1alpha1.GeneratedSecret, value string) setbackKey {
	return setbackKey{obj.UID, fmt.Sprintln(obj.Generation, obj.Annotations[meta.ReconcileRequestAnnotation]), value}
}

// gatherIssuing makes no request for an object that has nothing to do with issuers.
func (r *GeneratedSecretReconciler) gatherIssuing(ctx context.Context, facts *plan.Facts) (err error) {
	obj := facts.Object
	var ids []string
	for _, place := range append(slices.Clip(facts.Former), facts.Target) {
		ids = append(ids, place.CredentialIDs()...)
	}
	if len(ids) == 0 && len(plan.BackendsOf(obj)) == 0 {
		return nil
	}
	facts.Issuing = plan.Issuing{Process: r.Issuers.Process, Timeout: r.Issuers.Timeout, Announced: map[string]bool{}, Orphans: map[string]string{}}
	if len(ids) > 0 || plan.Issues(obj) {
		if facts.Issuing.Home, err = r.Issuers.home(ctx, obj.Namespace); err != nil {
			return err
		}
	}
	for _, id := range ids {
		var announcement v1alpha1.IssuedCredential
		err := r.Backends.Cache.Get(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: id}, &announcement)
		facts.Issuing.Announced[id] = err == nil && announcement.DeletionTimestamp.IsZero()
	}
	var all v1alpha1.IssuedCredentialList
	if err := r.Backends.Cache.List(ctx, &all, client.InNamespace(obj.Namespace), inPlace(obj.SecretName())); err != nil {
		return err
	}
	for _, c := range all.Items {
		if !slices.Contains(ids, c.Name) && !c.Spec.GivenUp && c.DeletionTimestamp.IsZero() {
			facts.Issuing.Orphans[c.Spec.Value] = max(facts.Issuing.Orphans[c.Spec.Value], c.Name)
		}
	}
	r.attempts.recall(&facts.Issuing, ids, setbackKeyOf(obj, ""), slices.Collect(maps.Keys(obj.Spec.Values)))
	return nil
}

// answer puts a question to an issuer or a plugin, or returns its last answer.
func (c *consultation) answer(ctx context.Context, facts *plan.Facts, q plan.Question, about record.Credential) plan.Reading {
	conn, problem := c.backends.forCredential(ctx, c.namespace, about, false)
	if problem = cmp.Or(problem, c.contradiction(ctx, facts.Object, q.Value)); problem != nil || q.Call == plan.Locate {
		return plan.Reading{Problem: problem, Location: cmp.Or(conn.Definition, &connect.Definition{}).Location}
	}
	credential, asker := credentialFor(c.namespace, about), c.asker
	credential.LookOnly, credential.OwnRoleOnly = about.Home != facts.Issuing.Home, conn.ownRoleOnly
	id := fmt.Sprintf("%s %#v", q.Call, credential)
	if q.Call != plan.Verify {
		// These answers are good for one use, and each use changes the record.
		id += fmt.Sprintln(facts.Object.UID, facts.Object.Generation, q.Value, facts.Object.Status.Published)
		if facts.Target.Record != nil {
			id += facts.Target.Record.ResourceVersion
		}
		asker.MaxAge, asker.Urgent = min(asker.MaxAge, unreadyInterval), true
	}
	if q.Call == plan.Generate {
		asker.MaxAge = time.Hour // It must stay the same while a slow job derives another value from it.
	}
	return c.ask(conn, asker, pool.Call(string(q.Call), id, func(ctx context.Context, client backend.Client) ([]byte, error) {
		switch q.Call {
		case plan.Generate:
			value, err := client.(backend.GeneratorService).Generate(ctx, credential.Parameters)
			return value, cmp.Or(err, within(len(value), maxSecret, "value"))
		case plan.Prepare:
			trial := credential
			trial.ID = strings.ToLower(rand.Text())
			handle, err := client.(backend.Issuer).Prepare(ctx, trial)
			return []byte(handle), cmp.Or(err, within(len(handle), maxHandle, "handle"))
		}
		return nil, client.(backend.Issuer).Verify(ctx, credential)
	}))
}

// contradiction refuses a value whose account an older declaration wants set otherwise.
func (c *consultation) contradiction(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string) *plan.Problem {
	request, _ := provider.Requests.RequestOf(obj.Spec.Values[name])
	var users v1alpha1.GeneratedSecretList
	// Listing an index of a started cache fails only on shutdown.
	_ = c.backends.Cache.List(ctx, &users, client.InNamespace(obj.Namespace), client.MatchingFields{byBackend: request.Backend.String()}, client.UnsafeDisableDeepCopy)
	for _, other := range users.Items {
		for otherName, value := range other.Spec.Values {
			older := cmp.Or(other.CreationTimestamp.Compare(obj.CreationTimestamp.Time), cmp.Compare(other.Name, obj.Name), cmp.Compare(otherName, name)) < 0
			if theirs, _ := provider.Requests.RequestOf(value); older && request.Contradicts(theirs) {
				return &plan.Problem{Reason: v1alpha1.IssueFailedReason, Message: "an older declaration wants another role for the same account; make them agree, or use two accounts"}
			}
		}
	}
	return nil
}

func within(size, limit int, what string) error {
	if size > limit {
		return backend.Errorf(backend.Rejected, "the %s is over the limit of %d", what, limit)
	}
	return nil
}

// issue starts the calls that a decision asks for. Each wakes the object when it ends.
func (r *GeneratedSecretReconciler) issue(ctx context.Context, obj *v1alpha1.GeneratedSecret, c *consultation, debts []record.Debt) {
	for _, debt := range debts {
		conn, problem := r.Backends.forCredential(ctx, obj.Namespace, debt.Credential, false)
		if problem != nil || plan.Location(conn.Location) != debt.Location || !r.attempts.begin(debt) {
			continue // If it is never made, the attempt runs out and is abandoned.
		}
		key, credential := setbackKeyOf(obj, debt.Value), credentialFor(obj.Namespace, debt.Credential)
		credential.OwnRoleOnly = conn.ownRoleOnly
		var issued backend.Issued
		r.Backends.Pool.Line(conn.Backend).OnceBy("issue", conn.Backend.Limits.IssueDeadline(debt.IssueBy), func(ctx context.Context, client backend.Client) (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if issued, err = client.(backend.Issuer).Issue(ctx, credential); err != nil {
				return err
			}
			return checkIssued(issued)
		}, func(err *backend.Error) {
			r.attempts.finish(debt.ID, key, plan.IssueResult{Issued: issued, Err: err})
			c.asker.Wake()
		})
	}
}

func checkIssued(issued backend.Issued) error {
	if len(issued.Secret) == 0 || !issued.Expires.IsZero() && issued.Expires.Before(time.Now()) {
		return backend.Errorf(backend.Rejected, "the credential is empty or has already expired")
	}
	if issued.Expires.UTC().Year() > 9999 {
		return backend.Errorf(backend.Rejected, "the credential's expiry is past the year 9999")
	}
	for name, detail := range issued.Details {
		if !detailName.MatchString(name) || len(detail) > maxDetail || strings.Contains(detail, string(issued.Secret)) {
			return backend.Errorf(backend.Rejected, "a detail of the credential has an invalid name, is too long, or holds the secret")
		}
	}
	return cmp.Or(within(len(issued.Secret), maxSecret, "credential's size"), within(len(issued.Details), maxDetails, "number of details"))
}
