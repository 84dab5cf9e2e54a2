package e2e

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestSet(t *testing.T) {
	e := setup(t)
	e.declare("shop", `{values: {api_key: {existing: {}}, licence: {existing: {}, hidden: true}, master: {bytes: {}, rotation: {locked: true}}, signing: {keyPair: {}},
	  login: {password: {}}, hash: {bcrypt: {from: login, cost: 4}}},
	  secret: {template: {was: 'was={{ previous "api_key" }}'}}}`)
	e.declare("reader", `{values: {api_key: {fromSecret: {name: shop}}}}`)
	e.fails("shop", v1alpha1.ValueMissingReason, "holdfast set shop -n "+e.ns+" --value api_key")

	t.Log("Missing values are entered one at a time, with no question.")
	e.answering("the-vendors-first-key\r\n", 4, "set", "shop", "--value", "api_key")
	licence := "line one of the licence\nline two\n"
	e.cli(0, "set", "shop", "--value", "licence", "--from-file", e.file(licence))
	e.Equal("the-vendors-first-key", e.data("shop")["api_key"])
	e.Equal(licence, e.value("shop", "licence"))
	e.cli(1, "get", "shop", "--value", "api_key", "--previous")

	t.Log("A new key is a version like any other.")
	e.Contains(e.answering("the-vendors-second-key\n", 1, "set", "shop", "--value", "api_key").err, "--yes")
	e.answering("the-vendors-second-key\n", 0, "set", "shop", "--value", "api_key", "--yes", e.tenant())
	e.Equal("was=the-vendors-first-key", e.data("shop")["was"])
	e.awaitData("reader", keys{"api_key": "the-vendors-second-key"})
	e.Equal("the-vendors-first-key", e.cli(0, "get", "shop", "--value", "api_key", "--previous").out)
	e.Contains(e.answering("the-vendors-second-key", 0, "set", "shop", "--value", "api_key", "--yes").err, "already")
	e.reconcile("shop")
	e.NotContains(e.cli(0, "describe", "shop").out, "SET ASIDE")

	t.Log("What cannot be set says why, and changes nothing.")
	before := e.data("shop")
	for value, cause := range (keys{"master": "locked", "signing": "private key", "signing.pub": "follows its private key", "unknown": "no value"}) {
		e.Contains(e.answering("some-bytes-for-it", 1, "set", "shop", "--value", value, "--yes").err, cause)
	}
	e.Contains(e.answering(strings.Repeat("x", 80), 1, "set", "shop", "--value", "login", "--yes").err, `cannot be used to make "hash"`)
	e.Contains(e.answering("\n", 1, "set", "shop", "--value", "api_key", "--yes").err, "empty")
	e.Contains(e.answering(strings.Repeat("x", 300<<10), 1, "set", "shop", "--value", "api_key", "--yes").err, "128 KiB")
	e.Equal(before, e.data("shop"))

	t.Log("An edit is undone with a warning, whose advice takes it.")
	e.patch(e.secretRef("shop"), "kubectl-edit", `{"stringData": {"api_key": "the-vendors-third-key"}}`)
	e.Equal(corev1.EventTypeWarning, e.awaitEvent("shop", "--value api_key` is the way to enter a value").Type)
	e.cli(0, "resolve", "shop", "--value", "api_key", "--take", "secret", "--yes")
	e.Equal("the-vendors-third-key", e.data("shop")["api_key"])
}

func TestSetAsksInATerminalAndShowsNothing(t *testing.T) {
	e := setup(t)
	e.declare("shop", `{values: {api_key: {existing: {}}}}`)
	e.fails("shop", v1alpha1.ValueMissingReason, "holdfast set")

	cmd := e.prepare(cliPath(), "-n", e.ns, "set", "shop", "--value", "api_key")
	terminal, err := pty.Start(cmd)
	e.NoError(err)
	t.Cleanup(func() { e.NoError(terminal.Close()) })
	e.await(func() error {
		if mode, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS); err != nil || mode.Lflag&unix.ECHO != 0 {
			return errors.Join(err, errors.New("the terminal shows what is typed"))
		}
		return nil
	})
	_, err = terminal.WriteString("typed at the prompt \n")
	e.NoError(err)
	shown, _ := io.ReadAll(terminal) // A terminal ends with an error.
	e.NoError(cmd.Wait(), "%s", shown)
	e.Contains(string(shown), "api_key: ")
	e.NotContains(string(shown), "typed")
	e.Equal("typed at the prompt ", e.data("shop")["api_key"])
}
