package backupcopy

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

func TestFormat1Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1.yaml")
	require.NoError(t, err)
	var held []corev1.Secret
	require.NoError(t, yaml.UnmarshalStrict(text, &held))

	copies := Among(held)
	require.Len(t, copies, 1)
	c := copies[0]
	require.Equal(t, Origin{
		Namespace: "shop", NamespaceUID: "shop-uid", Secret: "db", Holder: "database", Lineage: "lineage", HandedOver: true, ReleasedAt: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
	}, c.Origin)
	require.Equal(t, c.Object.Name, c.Name())
	require.Equal(t, c.Object.Annotations, c.With(c.Origin, c.Text()).Annotations)
	r, err := c.Record()
	require.NoError(t, err)
	require.Equal(t, "a-password", string(r.Values["password"].Data))

	note, ok := ReadNote(&held[1])
	require.True(t, ok)
	require.Equal(t, "flux-system", note.Sponsors[0].Sponsors[0].Namespace)
	require.Equal(t, held[1].Data, note.Over("holdfast-backup", nil).Data)
	require.Equal(t, Anchor{Namespace: "holdfast-backup", UID: "backup-uid", Token: "token"}, ReadAnchor(&held[2]))
}

func TestTheLongestNamesFit(t *testing.T) {
	a := Origin{Namespace: strings.Repeat("n", 63), NamespaceUID: "uid", Secret: strings.Repeat("s.", 126) + "a", Lineage: "lineage"}
	b := a
	b.Secret = strings.Repeat("s.", 126) + "b"
	require.Empty(t, validation.IsDNS1123Subdomain(a.Name()))
	require.NotEqual(t, a.Name(), b.Name())
}
