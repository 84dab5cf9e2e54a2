package generatedsecret

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// attempts remembers this process's calls to Issue until the record has their
// outcome. Losing it loses nothing: the ledger has them revoked. The zero value is ready to use.
type attempts struct {
	mu       sync.Mutex
	calls    map[string]*credential.Result // By ID, and nil while under way.
	setbacks map[setbackKey]setback
}

// setbackKey includes what the user last asked for, so that an edit or a reconcile request tries at once.
type setbackKey struct {
	object       types.UID
	asked, value string
}

func setbackKeyOf(obj *v1alpha1.GeneratedSecret, value string) setbackKey {
	return setbackKey{obj.UID, fmt.Sprintln(obj.Generation, obj.Annotations[meta.ReconcileRequestAnnotation]), value}
}

type setback struct {
	credential.Setback
	failures int
}

// begin reports whether the call for a listed is yet to be made, and notes that it is being.
func (a *attempts) begin(listed record.LedgerEntry) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, begun := a.calls[listed.ID]; begun || !time.Now().Before(listed.IssueBy) {
		return false
	}
	if a.calls == nil {
		a.calls, a.setbacks = map[string]*credential.Result{}, map[setbackKey]setback{}
	}
	a.calls[listed.ID] = nil
	time.AfterFunc(time.Until(listed.SettlesAt)+time.Minute, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.calls, listed.ID)
	})
	return true
}

func (a *attempts) finish(id string, key setbackKey, result credential.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, awaited := a.calls[id]; awaited {
		a.calls[id] = &result
	}
	failures := a.setbacks[key].failures + 1
	maps.DeleteFunc(a.setbacks, func(k setbackKey, s setback) bool { return k == key || time.Since(s.NotBefore) > time.Hour })
	if result.Err != nil {
		a.setbacks[key] = setback{credential.Setback{Message: result.Err.Message, NotBefore: time.Now().Add(issuers.Retry.Delay(id, failures))}, failures}
	}
}

// recall adds the outcomes of the calls with the given IDs, and the setbacks of the given values.
func (a *attempts) recall(into *credential.Issuing, ids []string, key setbackKey, values []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	into.Results, into.Setbacks = map[string]credential.Result{}, map[string]credential.Setback{}
	for _, id := range ids {
		if result := a.calls[id]; result != nil {
			into.Results[id] = *result
		}
	}
	for _, key.value = range values {
		into.Setbacks[key.value] = a.setbacks[key].Setback
	}
}
