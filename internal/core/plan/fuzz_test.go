package plan

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// Whatever a record and a stamp have been edited to, there is a decision, and what it says in the open shows no value.
func FuzzDecide(f *testing.F) {
	const secret = "Zq7xK2vW9pLm4TbN"
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	fixture := func(name string) string {
		text, err := os.ReadFile("../../format/record/testdata/format-1/" + name)
		require.NoError(f, err)
		return string(text)
	}
	f.Add(fixture("record.json"), fixture("stamp.json"))
	f.Add("", fixture("stamp.json"))
	f.Add(`{"format":1,"lineage":"l","sequence":1,"secret":"db","values":{"key":{"version":2,"replaces":1,"data":"VALUE","previous":"VALUE"}},
		"ledger":[{"id":"a","state":"retired","value":"key","graceFrom":"8999-12-31T23:59:59Z"}]}`, "")
	f.Fuzz(func(t *testing.T, recordText, stampText string) {
		obj := &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "uid"}}
		obj.Spec.Values = map[string]v1alpha1.Value{"key": {Bytes: &v1alpha1.Bytes{}, Rotation: v1alpha1.Rotation{Every: "36500d", GracePeriod: "36500d"}}}
		obj.Spec.Secret.Template = map[string]string{"url": `{{ .key }} {{ previous "key" }}`}
		place := history.Place{Name: "db", Secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Data: map[string][]byte{"key": []byte(secret)}}}
		if stampText != "" {
			place.Secret.Annotations = map[string]string{v1alpha1.StampAnnotation: stampText}
		}
		if recordText != "" {
			recordText = strings.NewReplacer(`"data":"VALUE"`, `"data":"`+encoded+`"`, `"previous":"VALUE"`, `"previous":"`+encoded+`"`).Replace(recordText)
			place.Record = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: record.Name("db")}, Type: v1alpha1.RecordType, Data: map[string][]byte{record.Key: []byte(recordText)}}
		}
		facts := Facts{Catalogue: provider.Requests, Object: obj, Target: place, Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Nonce: "new", Answers: ask.NoAnswers()}
		d, _ := decideWithJobs(facts)
		open := fmt.Sprint(d.Problem(), publication(d).News, publication(d).Refusals, publication(d).Status)
		if publication(d).Secret != nil {
			open += fmt.Sprint(publication(d).Secret.Desired.Annotations)
		}
		require.NotContains(t, open, secret)
		require.NotContains(t, open, encoded)
	})
}
