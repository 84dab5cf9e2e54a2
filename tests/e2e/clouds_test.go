package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/clouds"
)

// Backend specs for the fakes. withClouds creates what they refer to.
const (
	azureBase = "azureKeyVault: {address: 'https://" + clouds.AzureHost + "/', auth: "
	awsBase   = "awsSecretsManager: {region: eu-west-1, auth: "
	gcpBase   = "gcpSecretManager: {project: " + clouds.GCPProject + ", auth: "

	azureStatic = azureBase + "{clientSecret: {tenantID: " + clouds.AzureTenant + ", clientID: app, secretRef: {name: cloud, key: azure}}}}"
	awsStatic   = awsBase + "{accessKey: {idRef: {name: cloud, key: aws}, secretRef: {name: cloud, key: azure}}}}"
	gcpStatic   = gcpBase + "{keySecretRef: {name: cloud, key: gcp}}}"

	workloadIdentity = "{serviceAccountRef: {name: cloud}}}"
)

// withClouds returns an environment whose controller reaches the fakes.
func withClouds(t *testing.T) (*env, *clouds.Clouds) {
	t.Parallel()
	e := newEnv(t, shared)
	moto, err := sharedMoto()
	e.NoError(err)
	c := clouds.Start(t, moto)
	e.createSecret("cloud", keys{"azure": clouds.AzureSecret, "aws": clouds.AWSKeyID, "gcp": clouds.GCPKey(clouds.GCPAccount)})
	e.createSecret("wrong", keys{"azure": "wrong", "aws": "wrong", "gcp": clouds.GCPKey("wrong@example.com")})
	e.apply(`apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud
  annotations:
    azure.workload.identity/client-id: app
    azure.workload.identity/tenant-id: ` + clouds.AzureTenant + `
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/holdfast
    gcp.auth.fluxcd.io/workload-identity-provider: ` + clouds.GCPProvider)
	e.environ = c.Env
	e.start()
	return e, c
}

func single(key string, revision int) string {
	return fmt.Sprintf(`{interval: 1s, values: {a: {password: {}, rotation: {revision: %d}}}, stores: [{backendRef: {name: cloud}, key: %s, value: a}]}`, revision, key)
}

func TestOneAzureVersionAfterFiftyLabelFlips(t *testing.T) {
	e, c := withClouds(t)
	e.deploy(files{"apps/team/api/all.yaml": backendManifest("azure", azureStatic) + "---\n" + manifest("key", `
  interval: 1s
  values:
    key:
      password: {length: 32, digits: 16, symbols: 0, noUpper: true, allowRepeat: true}
  stores:
    - {backendRef: {name: azure}, key: api-key, value: key}`) + "---\n" + manifest("copy", `{values: {key: {fromStore: {backendRef: {name: azure}, key: api-key}}}}`)})
	e.kustomization("team", "./apps/team")
	e.kustomization("api", "./apps/team/api")
	// Their first applies, which nobody asked for, must not come between a sync and its check.
	e.sync("team")
	e.sync("api")
	for i := range 50 {
		name := []string{"apps", "team", "api"}[i%3]
		e.sync(name)
		e.Equal(name, get(e, e.objectRef("key")).Labels["kustomize.toolkit.fluxcd.io/name"])
	}

	e.Equal(3, strings.Count(conditions.GetMessage(e.ready("key"), v1alpha1.OverlapCondition), "Kustomization/"))
	e.ready("copy")
	versions := c.Azure.Versions("api-key")
	e.Len(versions, 1)
	e.Equal(versions, e.history("key", "key"))
	e.Equal(versions, e.history("copy", "key"))
}

func TestCloudStores(t *testing.T) {
	for name, spec := range (keys{
		"azure static": azureStatic, "azure workload identity": azureBase + workloadIdentity,
		"aws static": awsStatic, "aws workload identity": awsBase + workloadIdentity,
		"gcp static": gcpStatic, "gcp workload identity": gcpBase + workloadIdentity,
	}) {
		t.Run(name, func(t *testing.T) {
			e, c := withClouds(t)
			faults, versions := &c.Azure.Faults, func() int { return len(c.Azure.Versions(e.ns)) }
			switch name[:3] {
			case "aws":
				faults, versions = &c.AWS.Faults, func() int {
					return len(c.AWS.Call(t, "ListSecretVersionIds", map[string]any{"SecretId": e.ns, "IncludeDeprecated": true})["Versions"].([]any))
				}
			case "gcp":
				faults, versions = &c.GCP.Faults, func() int { return len(c.GCP.Versions(e.ns)) }
			}
			locked := func(do func()) { faults.Lock(); defer faults.Unlock(); do() }
			e.apply(backendManifest("cloud", spec))
			e.awaitBackend("cloud", meta.SucceededReason, "")

			var data keys
			for revision := 1; revision <= 2; revision++ {
				locked(func() { faults.LoseReplies, faults.Throttle = 1, 2-revision })
				data = e.publish("db", single(e.ns, revision))
				e.Equal(revision, versions())
			}
			locked(func() {
				e.Zero(faults.LoseReplies + faults.Throttle + faults.TooSoon)
				e.LessOrEqual(faults.Logins, 1)
			})
			e.Len(e.history("db", "a"), 2)

			e.forget("db")
			e.Equal(data, e.publish("db", single(e.ns, 1)))
			e.Equal(data, e.publish("db", single(e.ns, 2)), "the store remembered revision 2")
			e.Equal(2, versions())
		})
	}
}

func TestWrongCloudCredentials(t *testing.T) {
	e, _ := withClouds(t)
	e.account("bare", "")
	e.patch(e.secretRef("wrong"), "test", `{"stringData":{"external":"{\"type\":\"external_account\",\"credential_source\":{\"file\":\"/nonexistent\"}}"}}`)
	wrong := strings.NewReplacer("name: cloud", "name: wrong").Replace
	for spec, message := range (keys{
		wrong(azureStatic): "Entra ID gave no token",
		wrong(awsStatic):   "UnrecognizedClientException",
		wrong(gcpStatic):   "Google gave no token",
		gcpBase + "{keySecretRef: {name: wrong, key: external}}}": `type "service_account"`,
		awsBase + "{serviceAccountRef: {name: bare}}}":            "eks.amazonaws.com/role-arn",
	}) {
		e.apply(backendManifest("cloud", spec))
		e.awaitBackend("cloud", v1alpha1.BackendNotReadyReason, message)
	}
	e.apply(backendManifest("cloud", strings.Replace(azureStatic, clouds.AzureHost, "example.vault.azure.net.invalid", 1)))
	e.awaitBackend("cloud", v1alpha1.InvalidSpecReason, "spec.azureKeyVault.address")
	e.noLeaks("text from the server")
}

func TestAzureSoftDelete(t *testing.T) {
	e, c := withClouds(t)
	e.apply(backendManifest("cloud", azureStatic))
	data := e.publish("ours", single("ours", 1))
	e.forget("ours")
	c.Azure.Delete("ours")
	e.Equal(data, e.publish("ours", single("ours", 1)))
	e.Equal([]string{data["a"]}, c.Azure.Versions("ours"))

	c.Azure.Set("theirs", "someone-elses", map[string]string{"holdfast-owner": "another-namespace"})
	c.Azure.Delete("theirs")
	e.declare("theirs", single("theirs", 1))
	e.fails("theirs", v1alpha1.StoreConflictReason, "is soft-deleted")
	e.Empty(c.Azure.Versions("theirs"))
}

func TestAzureRaceLoserIsOverruled(t *testing.T) {
	e, c := withClouds(t)
	e.apply(backendManifest("cloud", azureStatic))
	data := e.publish("db", single("key", 1))

	// Another cluster's write lands late, and that cluster dies before it can tidy up.
	c.Azure.Set("key", "the-loser", map[string]string{"holdfast-replaces": "none", "holdfast-label": "v1-1-99999999999-g-c0ffee"})
	e.await(func() error {
		if len(c.Azure.Versions("key")) < 3 {
			return errors.New("the loser is still the latest version")
		}
		return nil
	})
	e.reconcile("db")
	e.Equal([]string{data["a"], "the-loser", data["a"]}, c.Azure.Versions("key"))
	e.Len(e.history("db", "a"), 1)

	c.Azure.Edit("key", "edited-with-its-tags")
	e.awaitData("db", keys{"a": "edited-with-its-tags"})
}

func TestEntriesMadeInAdvance(t *testing.T) {
	e, c := withClouds(t)
	c.GCP.Create(e.ns)
	c.AWS.Call(t, "CreateSecret", map[string]any{"Name": e.ns})
	c.Azure.Set(e.ns, "made-in-the-portal", nil)
	e.apply(backendManifest("cloud", azureStatic))
	e.Equal(keys{"a": "made-in-the-portal"}, e.publish("db", single(e.ns, 1)))
	data := e.publish("db", single(e.ns, 2))

	for _, spec := range []string{gcpStatic, awsStatic} {
		e.apply(backendManifest("cloud", spec))
		e.awaitBackend("cloud", meta.SucceededReason, "")
		e.True(conditions.IsReady(e.reconcile("db")))
	}
	e.Equal([]string{"made-in-the-portal", data["a"]}, c.Azure.Versions(e.ns))
	e.Equal([]string{data["a"]}, c.GCP.Versions(e.ns))
	e.Equal(data["a"], c.AWS.Call(t, "GetSecretValue", map[string]any{"SecretId": e.ns})["SecretString"])
}

func TestAWSWithHalfThePermissionsOrAnotherAccount(t *testing.T) {
	e, c := withClouds(t)
	set := func(field *string, value string) { c.AWS.Lock(); defer c.AWS.Unlock(); *field = value }
	e.apply(backendManifest("cloud", awsStatic))
	e.publish("db", single(e.ns, 1))

	set(&c.AWS.Deny, "UpdateSecretVersionStage")
	e.declare("db", single(e.ns, 2))
	for range 3 {
		e.reconcile("db")
		e.fails("db", v1alpha1.AccessDeniedReason, "cannot write")
	}
	e.Len(c.AWS.Call(t, "ListSecretVersionIds", map[string]any{"SecretId": e.ns, "IncludeDeprecated": true})["Versions"], 2)
	set(&c.AWS.Deny, "")
	e.ready("db")

	e.whileDown(func() {
		set(&c.AWS.Account, "210987654321")
		c.AWS.Call(t, "CreateSecret", map[string]any{"Name": e.ns, "SecretString": "the-other-accounts"})
	})
	e.fails("db", v1alpha1.StoreConflictReason, "no common history")
}
