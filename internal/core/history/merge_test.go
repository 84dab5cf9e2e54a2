package history

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// version returns a copy of a value that replaced the version before it. With "", its bytes are lost.
func version(n int64, data string) record.Entry {
	entry := record.Entry{Info: record.Info{Version: n, Replaces: n - 1}}
	if data != "" {
		entry.Data = []byte(data)
	}
	return entry
}

func TestCompareAndMerge(t *testing.T) {
	reencoded, showsPrevious := version(1, "YQ=="), version(2, "b")
	reencoded.Encoding, showsPrevious.PreviousInUse = "base64", true
	unpublished, overtaking := version(2, "b"), version(3, "c")
	unpublished.Previous, overtaking.Replaces = []byte("a"), 1

	for name, c := range map[string]struct {
		ours, theirs   record.Entry
		kind           Kind
		relation       Relation
		data, previous string
	}{
		"equal copies":                            {version(1, "a"), version(1, "a"), FromRecord, Same, "a", ""},
		"another encoding is no fork":             {version(1, "a"), reencoded, FromRecord, Same, "a", ""},
		"ours stays in a fork":                    {version(1, "a"), version(1, "b"), FromRecord, Forked, "a", ""},
		"an older copy changes nothing":           {version(2, "b"), version(1, "a"), FromWitness, Ahead, "b", ""},
		"an older copy is not the lost value":     {version(2, ""), version(1, "a"), FromRecord, Ahead, "", ""},
		"an older record has the previous value":  {showsPrevious, version(1, "a"), FromRecord, Ahead, "b", "a"},
		"a record fills in lost bytes":            {version(1, ""), version(1, "a"), FromRecord, Same, "a", ""},
		"a Secret fills in lost bytes":            {version(1, ""), version(1, "a"), FromWitness, Same, "a", ""},
		"ours becomes the previous value":         {version(1, "a"), version(2, "b"), FromWitness, Behind, "b", "a"},
		"ours is not previous across a gap":       {version(1, "a"), version(3, "c"), FromWitness, Behind, "c", ""},
		"an unpublished version is not previous":  {unpublished, overtaking, FromWitness, Behind, "c", "a"},
		"a later status says that bytes are lost": {version(1, "a"), version(2, ""), FromWitness, Behind, "", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			merged, relation := Merge(c.ours, c.theirs, c.kind)
			assert.Equal(t, c.relation, Compare(c.ours, c.theirs))
			assert.Equal(t, c.relation, relation)
			assert.Equal(t, c.data, string(merged.Data))
			assert.Equal(t, c.previous, string(merged.Previous))
		})
	}
}

// anyCopy draws from few enough choices that two copies often agree in part.
func anyCopy(random *rand.Rand, kind Kind) record.Entry {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	entry := version(1+random.Int64N(4), pick("", "a", "b", "c"))
	entry.Revision, entry.Encoding, entry.PreviousInUse = random.Int64N(3), pick("hex", "base64"), random.IntN(2) == 0
	if kind == FromRecord {
		entry.Previous = []byte(pick("", "p", "q"))
	}
	return entry
}

func TestMergeKeepsItsPromisesForAnyCopies(t *testing.T) {
	opposite := map[Relation]Relation{Same: Same, Forked: Forked, Ahead: Behind, Behind: Ahead}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		kind := []Kind{FromRecord, FromWitness}[random.IntN(2)]
		ours, theirs := anyCopy(random, FromRecord), anyCopy(random, kind)
		merged, relation := Merge(ours, theirs, kind)
		holds := func(promise string, kept bool) {
			require.True(t, kept, "%s\nkind:   %d\nours:   %+v\ntheirs: %+v\nmerged: %+v", promise, kind, ours, theirs, merged)
		}

		holds("Compare is antisymmetric", Compare(theirs, ours) == opposite[relation])
		holds("the later version wins", merged.Version == max(ours.Version, theirs.Version))
		holds("a handled revision stays handled", merged.Revision >= ours.Revision)
		switch {
		case relation == Behind:
			holds("a later version has its own bytes", bytes.Equal(merged.Data, theirs.Data))
			holds("the bytes that it replaced are its previous ones", ours.Lost() || ours.Version != theirs.Replaces || bytes.Equal(merged.Previous, ours.Data))
		case relation == Same && ours.Lost():
			holds("lost bytes are filled in", bytes.Equal(merged.Data, theirs.Data))
		default:
			holds("our bytes stay", bytes.Equal(merged.Data, ours.Data))
			holds("our previous bytes stay", len(ours.Previous) == 0 || bytes.Equal(merged.Previous, ours.Previous))
		}
	}
}
