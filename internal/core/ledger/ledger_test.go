package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const id = "ours"

var (
	noon = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

	bystander = record.LedgerEntry{Credential: record.Credential{ID: "another"}, State: record.Pending}

	// examples has an entry in each state that a ledger can list.
	examples = map[State]record.LedgerEntry{
		Pending:         {State: record.Pending},
		Abandoned:       {State: record.Abandoned, RevokeAt: noon},
		AwaitingRollout: {State: record.Retired},
		InGrace:         {State: record.Retired, GraceFrom: noon, RevokeAt: noon.Add(time.Hour)},
		Revoking:        {State: record.Retired, GraceFrom: noon, RevokeAt: noon.Add(time.Hour), Revoking: true},
	}
)

// ledgerWith returns one that has the credential in a state, beside another credential.
func ledgerWith(t *testing.T, state State) []record.LedgerEntry {
	if state == Unlisted {
		return []record.LedgerEntry{bystander}
	}
	entry, listable := examples[state]
	require.True(t, listable, "no ledger lists a credential that is %s", state)
	require.Equal(t, state, StateOf(entry))
	entry.ID = id
	return []record.LedgerEntry{bystander, entry}
}

func eventOf(kind Kind) Event {
	return Event{
		Kind: kind, Entry: record.LedgerEntry{Credential: record.Credential{ID: id}},
		At: noon.Add(2 * time.Hour), RevokeAt: noon.Add(3 * time.Hour), Cause: "no answer",
	}
}

func TestEveryMoveLeadsWhereTheTableSays(t *testing.T) {
	for kind, transition := range transitions {
		for from, to := range transition.moves {
			t.Run(string(kind)+" when "+string(from), func(t *testing.T) {
				before := ledgerWith(t, from)
				after := On(before, id, eventOf(kind))

				assert.Equal(t, ledgerWith(t, from), before, "the ledger that was passed in has changed")
				if to == Current || to == Revoked {
					assert.Equal(t, []record.LedgerEntry{bystander}, after)
					return
				}
				require.Len(t, after, 2)
				assert.Equal(t, bystander, after[0])
				assert.Equal(t, to, StateOf(after[1]))
				assert.Equal(t, after, On(slices.Clone(after), id, eventOf(kind)), "a repeated event has changed the ledger")
			})
		}
	}
}

func TestAnEventThatDoesNotCountChangesNothing(t *testing.T) {
	for kind, transition := range transitions {
		for _, state := range []State{Unlisted, Pending, Abandoned, AwaitingRollout, InGrace, Revoking} {
			if _, counts := transition.moves[state]; !counts {
				assert.Equal(t, ledgerWith(t, state), On(ledgerWith(t, state), id, eventOf(kind)), "%s when %s", kind, state)
			}
		}
	}
}
