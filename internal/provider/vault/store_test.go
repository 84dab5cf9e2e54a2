package vault

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMountMustBeTheEnginesPath(t *testing.T) {
	for _, tc := range []struct{ mount, engine, want string }{
		{"secret", "secret/", ""},
		{"team/kv", "team/kv/", ""},
		{"namespace/secret", "secret/", ""},
		{"secret", "", ""},
		{"secret/b", "secret/", `set mount to "secret", and put "b/" in front`},
		{"secret/secret", "secret/", `set mount to "secret", and put "secret/" in front`},
		{"team/kv/a/b", "team/kv/", `set mount to "team/kv", and put "a/b/" in front`},
		{"namespace/secret/b", "secret/", `set mount to "namespace/secret"`},
		{"secret/data/b", "secret/", `set mount to "secret", and put "b/data/" in front`},
	} {
		if err := checkMount(tc.mount, tc.engine); tc.want == "" {
			require.NoError(t, err, tc.mount)
		} else {
			require.ErrorContains(t, err, tc.want)
		}
	}
}
