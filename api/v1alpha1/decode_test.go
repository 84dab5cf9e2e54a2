package v1alpha1

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneBadObjectDoesNotBreakAList(t *testing.T) {
	var list GeneratedSecretList
	require.NoError(t, json.Unmarshal([]byte(`{"items": [
		{"spec": {"values": {"a": {"password": {"length": 99999999999}}}}},
		{"spec": {"values": {"a": {"uuid": {}}}}, "status": {"published": {"lineage": "l"}, "values": [{"name": "a", "createdAt": "noon", "version": 2}]}}
	]}`), &list))

	require.Contains(t, list.Items[0].Spec.Undecodable, "length")
	require.Empty(t, list.Items[0].Spec.Values)
	require.NotNil(t, list.Items[1].Spec.Values["a"].UUID)
	require.Equal(t, GeneratedSecretStatus{Published: Published{Lineage: "l"}, Values: []ValueStatus{{Name: "a", Version: 2}}}, list.Items[1].Status)
}
