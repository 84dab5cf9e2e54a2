package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
)

var created = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func namespace(name string, uid types.UID, appliers ...Applier) Namespace {
	return Namespace{Name: name, UID: uid, CreatedAt: created, Appliers: appliers}
}

func from(in Namespace) Applier { return Applier{In: in, AppliedAt: created, Acknowledged: true} }

func TestWhoInherits(t *testing.T) {
	flux := namespace("flux-system", "flux")
	team := namespace("team", "team", from(flux))
	sponsors := namespace("shop", "old", from(team)).Sponsors(nil)
	as, stale := from(team), from(team)
	as.Account, stale.AppliedAt = "another-tenant", created.Add(-5*time.Second)

	for title, c := range map[string]struct {
		applier  Applier
		inherits bool
	}{
		"the sponsor":                                {from(team), true},
		"the sponsor's own sponsor":                  {from(flux), true},
		"the sponsor, brought back by its own":       {from(namespace("team", "again", from(flux))), true},
		"the controller's namespace, installed anew": {from(namespace("flux-system", "again")), true},
		"a tenant who took the sponsor's name":       {from(namespace("team", "taken")), false},
		"another namespace of the same sponsor":      {from(namespace("other", "other", from(flux))), false},
		"the namespace itself":                       {from(namespace("shop", "new")), false},
		"the sponsor, as another account":            {as, false},
		"an inventory from before the namespace":     {stale, false},
	} {
		assert.Equal(t, c.inherits, namespace("shop", "new", c.applier).Inherits(sponsors, "flux-system"), title)
	}
	assert.False(t, namespace("shop", "new", from(flux)).Inherits(nil, "flux-system"), "Flux never applied the earlier one")
}

func TestWhoIsNotedAsASponsor(t *testing.T) {
	a, b := from(namespace("a", "a")), from(namespace("b", "b"))
	forged := from(namespace("tenant", "tenant"))
	forged.Acknowledged = false
	assert.Empty(t, namespace("shop", "shop", forged, from(namespace("shop", "shop"))).Sponsors(nil))

	noted := namespace("shop", "shop", a).Sponsors(nil)
	assert.Equal(t, noted, namespace("shop", "shop").Sponsors(noted), "Flux has let go")
	assert.Equal(t, "b", namespace("shop", "shop", b).Sponsors(noted)[0].Namespace, "it has been handed over")

	a.Acknowledged = false
	both := namespace("shop", "shop", a, b).Sponsors(noted)
	a.Acknowledged, b.Acknowledged = true, false
	assert.Len(t, both, 2)
	assert.Equal(t, both, namespace("shop", "shop", b, a).Sponsors(both), "the labels have flipped")
}
