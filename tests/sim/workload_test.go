package sim

import (
	"context"
	"encoding/json"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// workload is a cluster's Deployment. It rolls at once unless it is stalled.
type workload struct {
	marks            map[string]any
	rolling, stalled bool
}

func (d *workload) readInto(u *unstructured.Unstructured) {
	observed := int64(2)
	if d.rolling {
		observed = 1
	}
	u.SetGeneration(2)
	u.Object["spec"] = map[string]any{"replicas": int64(1), "template": map[string]any{"metadata": map[string]any{"annotations": maps.Clone(d.marks)}}}
	u.Object["status"] = map[string]any{
		"observedGeneration": observed, "replicas": int64(1), "updatedReplicas": int64(1), "readyReplicas": int64(1), "availableReplicas": int64(1),
		"conditions": []any{map[string]any{"type": "Available", "status": "True"}},
	}
}

// Apply is how the controller restarts a workload.
func (c apiClient) Apply(ctx context.Context, config runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	body, err := json.Marshal(config)
	must(err)
	var applied appsv1.Deployment
	must(json.Unmarshal(body, &applied))
	return c.write(ctx, "restart", &applied, body, nil, func(*server) error {
		for name, mark := range applied.Spec.Template.Annotations {
			c.p.cluster.mark(name, mark)
		}
		return nil
	})
}

func (c *cluster) mark(name, mark string) {
	if c.web.marks[name] == mark {
		return
	}
	c.world.writes++
	c.web.marks[name], c.web.rolling = mark, true
	c.world.model.restarted(c, mark)
	c.stall(c.web.stalled)
}

func (c *cluster) stall(stalled bool) {
	if c.web.stalled = stalled; c.web.rolling && !stalled {
		c.web.rolling = false
		c.world.model.rolledOut(c)
	}
}
