package clouds

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// AWSKeyID is the one long-lived access key that AWS accepts.
const AWSKeyID = "AKIAEXAMPLE"

// moto is not safe for concurrent requests, and all tests share one.
var motoTurn sync.Mutex

// AWS passes requests on to moto. It adds what moto lacks: a check of the
// access key's ID and of a web identity's audience, and the faults.
type AWS struct {
	Faults
	// Deny is an action to refuse, and Account one to use instead of moto's default.
	Deny, Account string

	moto *httputil.ReverseProxy
}

func newAWS(t *testing.T, moto string) *AWS {
	target, err := url.Parse(moto)
	require.NoError(t, err)
	return &AWS{moto: httputil.NewSingleHostReverseProxy(target)}
}

func (a *AWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.Lock()
	defer a.Unlock()
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	signature, action := r.Header.Get("Authorization"), r.Header.Get("X-Amz-Target")
	switch {
	case onlyFor(form.Get("WebIdentityToken"), "sts.amazonaws.com"):
		a.Logins++
	case !strings.Contains(signature, "="+AWSKeyID+"/") && !strings.Contains(signature, "=ASIA"):
		reply(w, http.StatusBadRequest, object{"__type": "UnrecognizedClientException", "message": "text from the server"})
		return
	case action == "secretsmanager."+a.Deny:
		reply(w, http.StatusBadRequest, object{"__type": "AccessDeniedException"})
		return
	case a.Throttle > 0:
		a.Throttle--
		reply(w, http.StatusBadRequest, object{"__type": "ThrottlingException"})
		return
	}
	answer := a.forward(r)
	if strings.HasSuffix(action, "CreateSecret") || strings.HasSuffix(action, "PutSecretValue") {
		a.maybeLoseReply()
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (a *AWS) forward(r *http.Request) *httptest.ResponseRecorder {
	motoTurn.Lock()
	defer motoTurn.Unlock()
	if a.Account != "" {
		r.Header.Set("X-Moto-Account-Id", a.Account)
	}
	answer := httptest.NewRecorder()
	a.moto.ServeHTTP(answer, r)
	return answer
}

// Call makes a Secrets Manager call as an administrator.
func (a *AWS) Call(t *testing.T, action string, input map[string]any) (output map[string]any) {
	body, err := json.Marshal(input)
	require.NoError(t, err)
	r := httptest.NewRequest(http.MethodPost, "https://secretsmanager.eu-west-1.amazonaws.com/", bytes.NewReader(body))
	r.Header.Set("X-Amz-Target", "secretsmanager."+action)
	r.Header.Set("Content-Type", "application/x-amz-json-1.1")
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+AWSKeyID+"/20260101/eu-west-1/secretsmanager/aws4_request, SignedHeaders=host, Signature=0")
	answer := a.forward(r)
	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &output))
	return output
}
