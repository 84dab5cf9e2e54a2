package e2e

import (
	"testing"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// The token may use one folder of the engine, and nothing else.
func TestAVaultMountBelowTheEngineIsNamed(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	mount := func(path string) {
		e.apply(v.backend("vault", "mount: "+path+", auth: {tokenSecretRef: {name: vault, key: token}}"))
	}
	for _, path := range []string{"secret/data", "secret/secret", "secret/" + v.folder} {
		mount(path)
		e.awaitBackend("vault", v1alpha1.BackendNotReadyReason, `set mount to "secret"`)
	}
	e.declare("db", v.stored("db", 0))
	e.fails("db", v1alpha1.BackendNotReadyReason, `set mount to "secret"`)

	mount("/secret/")
	e.awaitBackend("vault", meta.SucceededReason, "")
	e.ready("db")
}
