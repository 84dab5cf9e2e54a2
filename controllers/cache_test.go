package controllers

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestOnlyHoldfastsSecretsAreCachedWhole(t *testing.T) {
	secret := func(annotation string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s", Annotations: map[string]string{annotation: "text"}}, Data: map[string][]byte{"k": {1}}}
	}
	kept, err := forgetUnrelated(secret(v1alpha1.StampAnnotation))
	require.NoError(t, err)
	require.Equal(t, secret(v1alpha1.StampAnnotation), kept)

	kept, err = forgetUnrelated(secret(corev1.LastAppliedConfigAnnotation))
	require.NoError(t, err)
	require.Equal(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}}, kept)
}
