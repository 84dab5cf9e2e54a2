package writer

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestAPIErrorsNameTheRefuserAndNoValue(t *testing.T) {
	secrets := corev1.Resource("secrets")
	forbidden := func(text string) error { return apierrors.NewForbidden(secrets, "db", errors.New(text)) }
	for want, err := range map[string]error{
		"exceeded quota: secrets":                      forbidden("exceeded quota: secrets, requested: hunter2"),
		`User "system:x" cannot patch resource`:        forbidden(`User "system:x" cannot patch resource "secrets" in hunter2`),
		"Forbidden (":                                  forbidden("saw exceeded quota: hunter2"),
		"Unprocessable Entity (":                       apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "db", field.ErrorList{field.Invalid(field.NewPath("data"), "hunter2", "bad")}),
		"no valid reply":                               errors.New("cannot decode hunter2"),
		`admission webhook "w.example.com" denied the`: &apierrors.StatusError{ErrStatus: metav1.Status{Code: 409, Message: `admission webhook "w.example.com" denied the request: hunter2`}},
	} {
		got := SecretError("apply", "db", err)
		assert.ErrorContains(t, got, want)
		assert.NotContains(t, got.Error(), "hunter2")
		assert.NotErrorIs(t, got, ErrStale)
	}
	assert.ErrorIs(t, SecretError("apply", "db", apierrors.NewConflict(secrets, "db", errors.New("modified"))), ErrStale)
}
