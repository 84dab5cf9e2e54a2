package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/tests/cluster"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

// monitoring returns the shipped alert rules as Prometheus reads them, and the queries of the rules and the dashboard.
func (e *env) monitoring() (rules string, alerts, queries []string) {
	var resource struct {
		Spec struct {
			Groups []struct {
				Name  string           `json:"name"`
				Rules []map[string]any `json:"rules"`
			} `json:"groups"`
		}
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	e.NoError(yaml.Unmarshal([]byte(e.read(filepath.Join(tools.Root(), "config/monitoring/rules.yaml"))), &resource))
	e.NoError(yaml.Unmarshal([]byte(e.read(filepath.Join(tools.Root(), "config/monitoring/holdfast.json"))), &dashboard))
	for _, rule := range resource.Spec.Groups[0].Rules {
		alerts, queries = append(alerts, rule["alert"].(string)), append(queries, rule["expr"].(string))
	}
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets[0].Expr)
	}
	text, err := yaml.Marshal(resource.Spec)
	e.NoError(err)
	return string(text), alerts, queries
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	e.Contains(e.build("resources: [config/monitoring]", nil), "grafana_dashboard")
	rules, alerts, queries := e.monitoring()
	tests := e.read("testdata/rules_test.yaml")
	path := e.file(tests)
	e.NoError(os.WriteFile(filepath.Join(filepath.Dir(path), "rules.yaml"), []byte(rules), 0o600))
	e.exec("", "promtool", "test", "rules", path)
	for _, alert := range alerts {
		e.Contains(tests, "alertname: "+alert+"\n")
	}
	for _, query := range queries {
		e.exec("", "promtool", "check", "rules", e.file(fmt.Sprintf("groups: [{name: g, rules: [{record: r, expr: %q}]}]", query)))
	}
}

func (e *env) fetch(url string) (status int, body string, err error) {
	response, err := http.Get(url)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func TestEveryMetricThatIsQueriedExists(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	leader, standby := e.freeAddr(), e.freeAddr()
	e.run(cluster.Controller{Only: e.ns, Args: []string{"--enable-leader-election", "--metrics-addr=" + leader}})
	v := e.withVault()
	issuer, _, _ := e.withGrafana(directly)
	e.runOperator("broker", false)
	e.deploy(files{"apps/broker.yaml": brokerManifest("broker"), "apps/db/db.yaml": manifest("db", v.stored("db", 0))})
	e.kustomization("db", "./apps/db")
	e.publish("token", issuer.spec("dashboards", "", ""))
	e.declare("old", `{values: {a: {existing: {}}}}`)
	e.publish("tls", `{values: {tls: {certificate: {commonName: a}}}}`)
	certificate := valueStatus(e.ready("tls"), "tls.crt")
	e.run(cluster.Controller{Only: e.ns, Args: []string{"--enable-leader-election", "--metrics-addr=" + standby}})

	here := `{namespace="` + e.ns + `"`
	want := []string{
		"holdfast_generatedsecrets" + here + `,reason="Succeeded"} 3`, "holdfast_generatedsecrets" + here + `,reason="ValueMissing"} 1`,
		"holdfast_overlapping_generatedsecrets" + here + "} 1", "holdfast_issued_credentials" + here + `,state="InUse"} 1`,
		"holdfast_guard_secrets" + here + `,state="dies_with_owner"} 1`,
		fmt.Sprint("holdfast_next_rotation_timestamp_seconds", here, "} ", float64(certificate.NextRotation.Unix())),
		fmt.Sprint("holdfast_next_expiry_timestamp_seconds", here, `,renews="true"} `, float64(certificate.ExpiresAt.Unix())),
		`holdfast_backend_call_duration_seconds_count{call="write",outcome="answered",service="vault"} 1`,
		`holdfast_backend_call_duration_seconds_count{call="issue",outcome="answered",service="grafana"} 1`,
		`leader_election_master_status{name="holdfast-controller-leader-election"} 1`,
	}
	_, _, queries := e.monitoring()
	want = append(want, regexp.MustCompile(`\b(holdfast|leader)_\w+`).FindAllString(strings.Join(queries, " "), -1)...)
	// This controller keeps no backup copies. TestBackupCopies sees their metrics.
	want = slices.DeleteFunc(want, func(series string) bool { return strings.HasPrefix(series, "holdfast_backup_") })
	var metrics string
	e.await(func() (err error) {
		_, metrics, err = e.fetch("http://" + leader + "/metrics")
		for _, series := range want {
			if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + `([{ ]|$)`).MatchString(metrics) {
				return fmt.Errorf("no %s (%w) in %v", series, err, regexp.MustCompile(`(?m)^(holdfast|leader).*`).FindAllString(metrics, -1))
			}
		}
		return nil
	})
	e.NotContains(metrics, `renews="false"`)
	e.NotContains(metrics, e.data("db")["password"])
	status, _, err := e.fetch("http://" + leader + "/debug/pprof/heap")
	e.NoError(err)
	e.Equal(http.StatusNotFound, status)

	e.await(func() (err error) {
		_, metrics, err = e.fetch("http://" + standby + "/metrics")
		return err
	})
	e.NotContains(metrics, "holdfast_generatedsecrets", "a sum would count them twice")
}
