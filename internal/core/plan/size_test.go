package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func declaringMany(n int, value v1alpha1.Value) *v1alpha1.GeneratedSecret {
	obj := &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "first"}}
	obj.Spec.Values = map[string]v1alpha1.Value{}
	for i := range n {
		obj.Spec.Values[fmt.Sprint("v", i)] = value
	}
	return obj
}

func firstFacts(obj *v1alpha1.GeneratedSecret) Facts {
	return Facts{Catalogue: provider.Requests, Object: obj, Target: history.Place{Name: "db"}, Now: time.Unix(1e9, 0), Nonce: "lineage", Answers: ask.NoAnswers()}
}

func longDNSNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%061d", i)+strings.Repeat("."+strings.Repeat("a", 63), 3))
	}
	return names
}

var largestBytes = v1alpha1.Value{Bytes: &v1alpha1.Bytes{Length: new(int32(65536))}}

func TestARecordTooLargeIsRefusedBeforeAnyKeyIsMade(t *testing.T) {
	rsaCertificate := &v1alpha1.Certificate{CommonName: "app"}
	rsaCertificate.PrivateKey.Algorithm, rsaCertificate.PrivateKey.Size = v1alpha1.RSA, 4096
	for name, obj := range map[string]*v1alpha1.GeneratedSecret{
		"RSA":          declaringMany(190, v1alpha1.Value{KeyPair: &v1alpha1.KeyPair{Algorithm: v1alpha1.RSA, Size: 4096}}),
		"SSH":          declaringMany(256, v1alpha1.Value{SSHKey: &v1alpha1.SSHKey{Algorithm: v1alpha1.RSA}}),
		"certificates": declaringMany(115, v1alpha1.Value{Certificate: rsaCertificate}),
		"long names":   declaringMany(12, v1alpha1.Value{Certificate: &v1alpha1.Certificate{DNSNames: longDNSNames(100)}}),
		"bytes":        declaringMany(6, largestBytes),
		"passwords":    declaringMany(200, v1alpha1.Value{Password: &v1alpha1.Password{Length: new(int32(4096))}}),
	} {
		t.Run(name, func(t *testing.T) {
			d := Decide(firstFacts(obj))
			require.IsType(t, Fail{}, d.Action)
			require.Equal(t, v1alpha1.InvalidSpecReason, d.Problem().Reason)
			require.Contains(t, d.Problem().Message, "1 MiB")
			require.Equal(t, d.Problem(), Validate(obj, provider.Requests))
		})
	}
}

func TestTheLargestRecordThatFitsIsAccepted(t *testing.T) {
	with := func(length int) Facts {
		obj := declaringMany(5, largestBytes)
		obj.Spec.Values["last"] = v1alpha1.Value{Bytes: &v1alpha1.Bytes{Length: new(int32(length)), Encoding: v1alpha1.EncodingHex}}
		obj.Spec.Values["key"] = v1alpha1.Value{SSHKey: &v1alpha1.SSHKey{}}
		return firstFacts(obj)
	}
	d, _ := decideWithJobs(with(60000))
	// Three bytes are six in hex, and eight in the record.
	largest := 60000 + (corev1.MaxSecretSize-len(d.Save().Record.Encode()))/8*3
	d, _ = decideWithJobs(with(largest))
	require.Nil(t, d.Problem())
	require.Greater(t, len(d.Save().Record.Encode()), corev1.MaxSecretSize-8)

	d, jobs := decideWithJobs(with(largest + 200))
	require.NotNil(t, d.Problem())
	require.Zero(t, jobs)
}

func TestValuesThatExistCountAsTheyAre(t *testing.T) {
	obj := declaringMany(8, largestBytes)
	f := firstFacts(obj)
	f.Target.Secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Type: corev1.SecretTypeOpaque, Data: map[string][]byte{}}
	for name := range obj.Spec.Values {
		f.Target.Secret.Data[name] = []byte("short")
	}
	d, _ := decideWithJobs(f)
	require.Nil(t, d.Problem(), "adopted")

	obj.Status.Values = publication(d).Status.Values
	require.Nil(t, Validate(obj, provider.Requests), "an edit that waits for the next rotation")

	obj = declaringMany(8, largestBytes)
	obj.Spec.Stores = []v1alpha1.Store{{BackendRef: v1alpha1.BackendRef{Name: "vault"}, Key: "db"}}
	require.True(t, UsesStores(obj, provider.Requests))
	f = firstFacts(obj)
	f.Stores = []ask.Reading{{Entry: backend.Entry{Version: "1", Value: []byte(`{"v0": "short", "v1": "short", "v2": "short"}`)}, Fields: true}}
	d, _ = decideWithJobs(f)
	require.Nil(t, d.Problem(), "in a store")

	f = firstFacts(obj)
	f.Stores = []ask.Reading{{Err: backend.Errorf(backend.NotFound, "does not exist")}}
	d, jobs := decideWithJobs(f)
	require.Contains(t, d.Problem().Message, "1 MiB")
	require.Zero(t, jobs)
}

func TestACertificateWithTooManyLongNamesSaysSo(t *testing.T) {
	with := func(names []string) Facts {
		return firstFacts(declaringMany(1, v1alpha1.Value{Certificate: &v1alpha1.Certificate{DNSNames: names}}))
	}
	d, jobs := decideWithJobs(with(longDNSNames(256)))
	require.Regexp(t, `64 KiB.*dnsNames`, d.Problem().Message)
	require.Zero(t, jobs)

	// Around the limit, a certificate is either made or refused for its size.
	made, refused := 0, 0
	for extra := range 30 {
		names := longDNSNames(185)
		for i := range extra {
			names = append(names, fmt.Sprintf("%040d", i))
		}
		if d, _ := decideWithJobs(with(names)); d.Problem() == nil {
			made++
		} else {
			refused++
			require.Regexp(t, `64 KiB.*dnsNames`, d.Problem().Message)
		}
	}
	require.NotZero(t, made)
	require.NotZero(t, refused)
}
