package sim

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const typedByHand = "typed-by-hand"

// The values that the model follows, by where their bytes come from.
var (
	generated = []string{password, key, tokenValue, pepper, master, signer, caKey}
	existing  = []string{pairCert, pairKey}
	derived   = []string{digest, ticket, caCert}
	followed  = slices.Concat(generated, existing, derived)
)

// model says what the promises allow. It shares no code with the planner: it
// sees what people do, what is written, and the documented fields of the stored format.
type model struct {
	world *world
	sites map[*cluster]*site

	mu        sync.Mutex // For the two below, which a log line can touch at any time.
	violation *violation
	spellings []string // Of every value.

	// born ranks values by when they were first stored anywhere.
	born map[string]int
	// redated has the bytes that a program wrote or a person entered, once they have been taken, and shared once a store has had them.
	redated, shared map[string]bool
	// outdated has the bytes that a record has had as a previous value. A further change may drop them.
	outdated map[string]bool
	// takenAt has when people last took away a copy of some bytes.
	takenAt map[string]time.Time
	// foreign has the values of the other namespace.
	foreign map[string]bool
	// These have the credentials that were ever issued, and that ever had an IssuedCredential.
	issued, listed map[string]bool
	// storeDisputed is true once a store has been given bytes that no cluster made.
	storeDisputed bool
	// respelled is true once the store has been given a value in a new spelling.
	respelled bool
	// byHand is true while a person, not a controller, writes.
	byHand bool
	// overtaken is true while a pass writes that another controller has got ahead of. If people have deleted what that
	// one made, a create succeeds: it cannot be made conditional on anything else.
	overtaken bool
	// decidedAfter is a time before the reads that the present write rests on.
	decidedAfter time.Time

	decoded map[*corev1.Secret]contents
	hashed  map[[2]string]bool
}

// violation is a broken promise. Those with the same rule are of one kind.
type violation struct{ promise, rule, text string }

func violated(promise, format string, args ...any) *violation {
	return &violation{promise, promise + " " + format, fmt.Sprintf(format, args...)}
}

// site is what is expected of one cluster.
type site struct {
	// home is the Secret that was last published, and holder its object.
	home, holder string
	values       map[string]*value
	// good is the data that was last published.
	good map[string][]byte
	// replacedAt has when each value gave way to another in it.
	replacedAt map[string]time.Time
	// astray has the Secrets that a controller wrote while the object did not name them, as they were before.
	astray map[string]*corev1.Secret
	// touched is true if people have had their hands on it since it last settled, and everTouched if ever.
	touched, everTouched bool
	// muddled is true from when the cluster has forgotten a value that no store has, until it is Ready again. That may end in a conflict, or a dead token.
	muddled bool
	// tangled is true once people have left it with two histories. Stopping at a SecretConflict is then right.
	tangled bool
	// lostLedger is true once a record has been deleted or replaced, and lostRecord from then until the next publication that has a record.
	lostLedger, lostRecord bool
	// relisted is true once one of two controllers has created an IssuedCredential again.
	relisted bool
	// editHidden is true once nothing shows that a Secret was edited: it was restored with the edit, or replaced without its stamp.
	editHidden bool
	// unwitnessed is true from when the Secret has had no stamp and the object no status, until it is Ready again.
	unwitnessed bool
	// hadLongGrace is true once a commit has had a grace period that no history outlasts.
	hadLongGrace bool
	// lateRecord is true from when an overtaken pass has created the record until the object is Ready again.
	lateRecord bool
	// renamed is true after any rename, succeeded after one of the object, and succeeding from then until it is Ready.
	renamed, succeeded, succeeding bool

	// squatted is true while a tenant has the name of the deleted namespace, and forbidden has the bytes that it must not get.
	squatted  bool
	forbidden []string

	// messages has those that the object has had since the last order.
	messages []string

	commits []appliedAt
	deletions
	pods
	reading
}

// value is a value in one cluster.
type value struct {
	*allowance
	// data was last published, as that version of that lineage, and spelled as text. It is "" if there is none to hold on to.
	data, text, lineage string
	version             int64
	// isFirst is true if nothing was published before it, though a rotation may have come first.
	isFirst bool
	// gone is true if people have destroyed every copy.
	gone bool
	// doubtful is true once nothing has shown that data reached the Secret, until it is published again.
	doubtful bool
	// declared is false once the key has left the Secret.
	declared bool
	// previous is what data replaced, for as long as a template must show it.
	previous string
	// entered has the bytes that were given to `holdfast set`, and edits those that were typed into a store since the last calm.
	entered, edits []string
	// offered is what a program, writer, last wrote in its place, and binding whether that may not be undone.
	offered, writer string
	binding         bool
}

// allowance counts the new bytes that a name may get. Clusters share it for a value in the store.
type allowance struct {
	left int
	// published has the bytes that have been the value, and those that it may follow.
	published map[string]bool
	// asked has, for each revision that was ever applied, how many values had been published by then.
	asked   map[int64]int
	handled int64
	// sealed is true while every controller knows the value to be locked, and wasLocked if one may have since the last calm.
	sealed, wasLocked bool
	// chosen has the bytes that someone has taken with `holdfast resolve`.
	chosen map[string]bool
}

func newModel(w *world) *model {
	m := &model{
		world: w, sites: map[*cluster]*site{}, born: map[string]int{}, outdated: map[string]bool{}, takenAt: map[string]time.Time{}, foreign: map[string]bool{},
		redated: map[string]bool{}, shared: map[string]bool{}, issued: map[string]bool{}, listed: map[string]bool{},
		decoded: map[*corev1.Secret]contents{}, hashed: map[[2]string]bool{},
	}
	shared := map[string]*allowance{}
	for _, c := range w.clusters {
		m.sites[c] = &site{
			values: map[string]*value{}, replacedAt: map[string]time.Time{}, astray: map[string]*corev1.Secret{},
			deletions: deletions{named: map[string][]string{}, doomed: map[string]bool{}},
		}
		for _, name := range followed {
			if shared[name] == nil || !m.inStore(name) {
				shared[name] = &allowance{left: 1, published: map[string]bool{}, asked: map[int64]int{}, chosen: map[string]bool{}, sealed: w.git.locked[name]}
			}
			m.sites[c].values[name] = &value{allowance: shared[name]}
		}
	}
	m.note(smtpPassword)
	m.note(relayPassword)
	return m
}

func (m *model) inStore(name string) bool {
	return name != tokenValue && m.world.git.setting.has(withStore)
}

func (m *model) failf(promise, format string, args ...any) {
	m.fail(violated(promise, format, args...))
}

func (m *model) fail(v *violation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.violation == nil && v != nil {
		m.violation = v
		m.world.tracef("!! %s", v.text)
	}
}

func (m *model) failed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.violation != nil
}

// note makes bytes known as those of a value.
func (m *model) note(text string) {
	if _, known := m.born[material(text)]; !known && text != "" {
		m.born[material(text)] = len(m.born)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.spellings = append(m.spellings, text, base64.StdEncoding.EncodeToString([]byte(text)), fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))))
	}
}

func isReady(obj *v1alpha1.GeneratedSecret) bool {
	return obj != nil && conditions.IsReady(obj) && obj.Status.ObservedGeneration == obj.Generation
}
