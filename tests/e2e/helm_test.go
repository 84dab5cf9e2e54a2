package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// helm-controller does not run here. These tests install its real CRD and do
// its part: writing the Secret under its field manager, and the inventory.

func (e *env) installHelmReleases() {
	objects, err := ssautils.ReadObjects(strings.NewReader(e.exec("", "flux", "install", "--export", "--components=helm-controller")))
	e.NoError(err)
	for _, obj := range objects {
		if ssautils.IsCRD(obj) {
			e.NoError(e.c.Apply(ctx, "", ssautils.ObjectToYAML(obj)))
		}
	}
}

func (e *env) helmRelease(name, spec string, status map[string]any) {
	e.apply(fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: %s}\nspec: {chartRef: {kind: OCIRepository, name: chart}, %s}\n", name, spec))
	patch, err := json.Marshal(map[string]any{"status": status})
	e.NoError(err)
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}}
	obj.SetNamespace(e.ns)
	obj.SetName(name)
	e.NoError(e.c.Client.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)))
}

func TestHelmReleaseAsKeeperAndApplier(t *testing.T) {
	e := setup(t)
	e.installHelmReleases()
	release := func(name, spec string, entries ...string) {
		list := []map[string]string{{"id": "not an id", "v": "v1"}}
		for _, entry := range entries {
			list = append(list, map[string]string{"id": e.ns + "_" + entry, "v": "v1"})
		}
		e.helmRelease(name, spec, map[string]any{"lastAttemptedRevision": "1.2.3", "inventory": map[string]any{"entries": list}})
	}
	const secret, object = "db__Secret", "db_holdfast.dev_GeneratedSecret"

	e.whileDown(func() {
		e.apply("apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: chart}\nspec: {suspend: true, interval: 1h, url: 'oci://robot:registry-password@127.0.0.1:1/chart'}\n")
		release("shop", "interval: 1h", secret, object)
		release("remote", "interval: 1h, kubeConfig: {secretRef: {name: spoke}}", secret, object)
		release("undecodable", "interval: 99999999999h", object)
		e.NoError(e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta("db"), StringData: keys{"password": "from-the-chart"}}, client.FieldOwner("helm-controller")))
		e.declare("db", onePassword)
	})
	shop := "HelmRelease/" + e.ns + "/shop"
	obj := e.awaitKeeper("db", shop)
	e.Equal(v1alpha1.Source{AppliedBy: shop, URL: "oci://127.0.0.1:1/chart", Revision: "1.2.3"}, valueStatus(obj, "password").Source)
	e.False(conditions.Has(obj, v1alpha1.OverlapCondition))
	e.Equal("keep", get(e, e.secretRef("db")).Annotations["helm.sh/resource-policy"])

	release("shop", "interval: 1h", object)
	e.awaitKeeper("db", "")
	release("twin", "interval: 1h", object)
	e.awaitEvent("db", "applied by "+shop+", HelmRelease/"+e.ns+"/twin;")
	e.Equal([]string{"from-the-chart"}, e.history("db", "password"))
	e.noLeaks("registry-password")
}

func TestHelmReleaseAsSponsor(t *testing.T) {
	t.Parallel()
	e := ownCluster(t)
	e.installHelmReleases()
	e.controller = e.run(cluster.Controller{})
	shop := e.at("shop")
	deployed := func(at time.Time) {
		e.helmRelease("tenants", "interval: 1h", map[string]any{
			"inventory": map[string]any{"entries": []keys{{"id": "_shop__Namespace", "v": "v1"}}},
			"history": []map[string]any{{
				"name": "tenants", "namespace": e.ns, "version": 1, "status": "deployed", "chartName": "tenants", "chartVersion": "1.0.0",
				"digest": "sha256:0", "configDigest": "sha256:0", "firstDeployed": at, "lastDeployed": at,
			}},
		})
	}
	create := func() {
		namespace := namespaceRef(shop.ns)
		namespace.Labels = keys{"helm.toolkit.fluxcd.io/name": "tenants", "helm.toolkit.fluxcd.io/namespace": e.ns}
		e.NoError(e.c.Client.Create(ctx, namespace))
		shop.declare("db", peppered(0))
	}
	deployed(time.Now().Add(-time.Hour))
	create()
	shop.ready("db")
	shop.awaitSponsor()
	before := shop.allBytes()

	shop.deleteNamespace()
	create()
	shop.fails("db", v1alpha1.AwaitingRestoreReason) // The release's inventory is still about the deleted namespace.
	deployed(time.Now())
	shop.ready("db")
	e.Equal(before, shop.allBytes())
}
