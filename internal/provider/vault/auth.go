package vault

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// audience is not configurable, so that no one can ask for a token that the API server or a cloud accepts.
const audience = "vault"

// method is a way to log in.
type method struct {
	// mount is the auth method's path, or "" if proof is itself the token.
	mount string
	// pause follows a refusal, for a method that locks its users out after a few.
	pause time.Duration
	proof func(context.Context, connect.Env) (string, error)
	body  func(proof string) map[string]string
}

// methodOf returns the way to log in, and adds what it reads to d.
func methodOf(auth v1alpha1.VaultAuth, d *connect.Definition) (method, error) {
	fromSecret := func(ref v1alpha1.SecretKeyRef) func(context.Context, connect.Env) (string, error) {
		d.Secrets = append(d.Secrets, ref.ObjectRef)
		return func(ctx context.Context, env connect.Env) (string, error) { return env.Secret(ctx, ref) }
	}
	asServiceAccount := func(role *v1alpha1.VaultRole, mount string) method {
		d.ServiceAccounts = append(d.ServiceAccounts, role.ServiceAccountRef)
		return method{
			mount: cmp.Or(strings.Trim(role.Mount, "/"), mount),
			proof: func(ctx context.Context, env connect.Env) (string, error) {
				return env.Token(ctx, role.ServiceAccountRef, audience)
			},
			body: func(jwt string) map[string]string { return map[string]string{"role": role.Role, "jwt": jwt} },
		}
	}
	switch {
	case auth.TokenSecretRef != nil:
		return method{proof: fromSecret(*auth.TokenSecretRef)}, nil
	case auth.Kubernetes != nil:
		return asServiceAccount(auth.Kubernetes, "kubernetes"), nil
	case auth.JWT != nil:
		return asServiceAccount(auth.JWT, "jwt"), nil
	case auth.AppRole != nil:
		return method{
			mount: cmp.Or(strings.Trim(auth.AppRole.Mount, "/"), "approle"),
			pause: 30 * time.Second,
			proof: fromSecret(auth.AppRole.SecretIDRef),
			body: func(id string) map[string]string {
				return map[string]string{"role_id": auth.AppRole.RoleID, "secret_id": id}
			},
		}, nil
	}
	return method{}, errors.New("spec.vault.auth names no way to log in")
}

func (s *store) login(ctx context.Context, env connect.Env, how method) (string, time.Duration, error) {
	proof, err := how.proof(ctx, env)
	if err != nil || how.mount == "" {
		return proof, 0, err
	}
	answer, err := s.send(ctx, "", "auth/"+how.mount+"/login", nil, how.body(proof))
	switch {
	case err != nil:
		return "", 0, err
	case answer.code >= 400 && answer.code < 500:
		refusal := backend.Errorf(backend.Unauthenticated, "Vault refused the login at auth/%s (%d); check the role and the credential", how.mount, answer.code)
		refusal.RetryAfter = how.pause
		return "", 0, refusal
	case answer.code != http.StatusOK || answer.Auth.Token == "":
		return "", 0, answer.failure()
	}
	return answer.Auth.Token, time.Duration(answer.Auth.Seconds) * time.Second, nil
}

// call sends a request with the token. Vault answers a dead token and a missing
// permission alike, so after a 403, which changed nothing, it asks which it was.
func (s *store) call(ctx context.Context, path string, query map[string][]string, body any) (reply, error) {
	token, err := s.token.Get(ctx)
	if err != nil {
		return reply{}, err
	}
	answer, err := s.send(ctx, token, path, query, body)
	if err != nil || answer.code != http.StatusForbidden {
		return answer, err
	}
	if self, err := s.send(ctx, token, mountInfo+s.mount, nil, nil); err != nil || self.code != http.StatusForbidden {
		return answer, nil //nolint:nilerr // The 403 is the better answer.
	}
	fresh, err := s.token.Renew(ctx, func(current string) bool { return current == token })
	if err != nil || fresh == token {
		return answer, err
	}
	return s.send(ctx, fresh, path, query, body)
}
