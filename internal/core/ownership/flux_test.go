package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAForeignWriterOfSeveralFieldsIsNamed(t *testing.T) {
	require.Equal(t, "operator", ForeignWriter(metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{
		{Manager: "kustomize-controller", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:a": {}}}`)},
		{Manager: "operator", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:b": {}, "f:c": {}}, "f:metadata": {"f:labels": {"f:l": {}}}}`)},
	}}))
}
