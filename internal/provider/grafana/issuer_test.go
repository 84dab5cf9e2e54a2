package grafana

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
	"github.com/holdfast-dev/holdfast/tests/clouds"
)

type server struct {
	*clouds.Grafana
	*require.Assertions
	t   *testing.T
	url string
	// interfere, if set, returns a status to answer with in Grafana's place, or zero.
	interfere atomic.Pointer[func(*http.Request) int]
	// home is an issuer in the organisation that the fake's methods are about.
	home backend.Issuer
}

func serve(t *testing.T) *server {
	s := &server{Grafana: clouds.NewGrafana(), Assertions: require.New(t), t: t}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if interfere := s.interfere.Load(); interfere != nil && (*interfere)(r) != 0 {
			w.WriteHeader((*interfere)(r))
			_, _ = w.Write([]byte("{}"))
			return
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	s.home = s.open(clouds.GrafanaToken, "shop")
	return s
}

func (s *server) answer(code int, when func(*http.Request) bool) {
	s.interfere.Store(new(func(r *http.Request) int { return map[bool]int{true: code}[when(r)] }))
}

// open returns the issuer of a SecretBackend in a namespace, or with "" of a ClusterSecretBackend.
func (s *server) open(token, namespace string) backend.Issuer {
	ref := &v1alpha1.SecretKeyRef{ObjectRef: v1alpha1.ObjectRef{Namespace: "shop", Name: "admin"}, Key: "token"}
	definition, err := define(v1alpha1.Grafana{Address: s.url, Insecure: true, Auth: v1alpha1.GrafanaAuth{TokenSecretRef: ref}})
	s.NoError(err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "admin"}, Data: map[string][]byte{"token": []byte(token)}}
	client, err := definition.Open(s.t.Context(), connect.Env{Client: fake.NewClientBuilder().WithObjects(secret).Build(), Namespace: namespace, Transport: connect.NewTransport()})
	s.NoError(err)
	return client.(backend.Issuer)
}

func credential(account, handle string) backend.Credential {
	return backend.Credential{ID: strings.ToLower(rand.Text()), Namespace: "shop", Handle: handle, Parameters: map[string]string{accountParameter: account, roleParameter: "Editor"}}
}

// issue takes the handle of the last credential, and returns the new one and its key.
func (s *server) issue(with backend.Issuer, account, last string) (c backend.Credential, key string) {
	c = credential(account, last)
	var err error
	c.Handle, err = with.Prepare(s.t.Context(), c)
	s.NoError(err)
	issued, err := with.Issue(s.t.Context(), c)
	s.NoError(err)
	return c, string(issued.Secret)
}

// eachKindOfHandle runs a test on a credential of the account "my shop".
func eachKindOfHandle(t *testing.T, test func(s *server, c backend.Credential, key string)) {
	withNoOrganisation := func(handle, suffix string) func(*server) (backend.Credential, string) {
		return func(s *server) (backend.Credential, string) {
			c := credential("my shop", handle)
			s.SetRole("my shop", "Editor")
			return c, s.AddToken("my shop", "holdfast-"+c.ID+suffix)
		}
	}
	for name, start := range map[string]func(*server) (backend.Credential, string){
		"new account": func(s *server) (backend.Credential, string) { return s.issue(s.home, "my shop", "") },
		"existing account": func(s *server) (backend.Credential, string) {
			s.SetRole("my shop", "Editor")
			return s.issue(s.home, "my shop", "")
		},
		"earlier release, new account":      withNoOrganisation("own-account", "-own-account"),
		"earlier release, existing account": withNoOrganisation("", ""),
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t)
			c, key := start(s)
			test(s, c, key)
		})
	}
}

func TestARenamedAccountStillRotatesAndRevokes(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, key string) {
		s.Rename("my shop", "renamed")
		s.NoError(s.home.Verify(s.t.Context(), c))
		_, next := s.issue(s.home, "my shop", c.Handle)
		for range 2 {
			s.NoError(s.home.Revoke(s.t.Context(), c))
		}
		_, keys := s.Account("renamed")
		s.Equal([]string{next}, keys)
		s.False(s.Accepts(key))
	})
}

func TestAnAccountThatTookTheNameIsLeftAlone(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, key string) {
		s.SetRole("other", "Viewer")
		s.Rename("my shop", "renamed")
		s.Rename("other", "my shop")
		s.NoError(s.home.Revoke(s.t.Context(), c))
		s.False(s.Accepts(key))
		s.NoError(s.home.Revoke(s.t.Context(), c))
		role, _ := s.Account("my shop")
		s.Equal("Viewer", role)
	})
}

func TestAnotherOrganisationCannotConfirmARevocation(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, key string) {
		other := s.open(clouds.GrafanaOtherToken, "shop")
		s.ErrorContains(other.Revoke(s.t.Context(), c), "organisation")
		s.issue(other, "my shop", c.Handle)
		s.ErrorContains(other.Revoke(s.t.Context(), c), "organisation")
		s.ErrorContains(other.Verify(s.t.Context(), c), "organisation")
		s.True(s.Accepts(key))

		s.NoError(s.home.Revoke(s.t.Context(), c))
		s.False(s.Accepts(key))
	})
}

func TestATokenThatWasDeletedByHandCountsAsRevoked(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, _ string) {
		s.NoError(s.home.Verify(s.t.Context(), c))
		s.DeleteAccount("my shop")
		s.Equal(backend.NotFound, backend.KindOf(s.home.Verify(s.t.Context(), c)))
		s.NoError(s.home.Revoke(s.t.Context(), c))
	})
}

func TestATokenBeyondTheEndOfTheListIsNotTakenForGone(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, key string) {
		for i := range 300 {
			s.AddToken("my shop", fmt.Sprint("a-", i))
		}
		s.ErrorContains(s.home.Revoke(s.t.Context(), c), "300")
		s.Equal(backend.Rejected, backend.KindOf(s.home.Verify(s.t.Context(), c)))
		_, err := s.home.Prepare(s.t.Context(), c)
		s.ErrorContains(err, "300")
		s.True(s.Accepts(key))
	})
}

func TestAProxysAnswerIsNoConfirmation(t *testing.T) {
	eachKindOfHandle(t, func(s *server, c backend.Credential, key string) {
		for _, code := range []int{http.StatusOK, http.StatusNotFound} {
			s.answer(code, func(r *http.Request) bool { return r.Method == http.MethodDelete })
			s.Error(s.home.Revoke(s.t.Context(), c))
			s.answer(code, func(r *http.Request) bool { return strings.ContainsAny(r.URL.Path, "0123456789") })
			s.Error(s.home.Revoke(s.t.Context(), c))
		}
		s.True(s.Accepts(key))
	})
}

func TestReadingTheOrganisationNeedsNoFurtherPermission(t *testing.T) {
	s := serve(t)
	s.SetRole("the backend's own", "None")
	s.answer(http.StatusForbidden, func(r *http.Request) bool { return r.URL.Path == "/api/org" })
	c, key := s.issue(s.home, "shop", "")
	s.NoError(s.home.Revoke(t.Context(), c))
	s.False(s.Accepts(key))
}

func TestAnAttemptStaysInItsOrganisation(t *testing.T) {
	s, c := serve(t), credential("shop", "")
	var err error
	c.Handle, err = s.home.Prepare(t.Context(), c)
	s.NoError(err)
	_, err = s.open(clouds.GrafanaOtherToken, "shop").Issue(t.Context(), c)
	s.ErrorContains(err, "organisation")
	s.Zero(s.Issued())
}

// A tenant can write any ID and handle into its own record. Only the account's name is checked for it.
func TestAHandleDoesNotReachAnotherTenantsAccount(t *testing.T) {
	s := serve(t)
	shared := s.open(clouds.GrafanaToken, "")
	s.SetRole("bank--app", "Editor")
	theirs, key := s.issue(shared, "bank--app", "")

	copied := theirs
	copied.Parameters = map[string]string{accountParameter: "shop--app", roleParameter: "Viewer"}
	s.Error(shared.Verify(t.Context(), copied))
	s.Error(shared.Revoke(t.Context(), copied))
	copied.ID = "another"
	_, err := shared.Issue(t.Context(), copied)
	s.Error(err)
	role, keys := s.Account("bank--app")
	s.Equal("Editor", role)
	s.Equal([]string{key}, keys)

	s.Rename("bank--app", "renamed")
	s.NoError(shared.Revoke(t.Context(), theirs))
	s.False(s.Accepts(key))
}
