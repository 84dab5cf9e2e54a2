package grafana

import (
	"fmt"
	"strconv"
	"strings"
)

// Grafana has no tags. So that Holdfast made an account is noted in the handle,
// before the account exists, and in the name of every token that it issues there.
const (
	ownAccount  = "own-account"
	tokenPrefix = "holdfast-"
)

// handle says where a token is. It is stored, as in "org=2 account=57 own-account".
//
// The account is zero for a token that was issued together with its account, because a handle
// is fixed before anything is made. Earlier releases wrote "own-account" or "", with neither ID.
type handle struct {
	org, account int64
	own          bool
}

func parseHandle(text string) (h handle) {
	for word := range strings.FieldsSeq(text) {
		name, number, _ := strings.Cut(word, "=")
		id, _ := strconv.ParseInt(number, 10, 64) // Anything else is unknown, which is zero.
		switch name {
		case "org":
			h.org = id
		case "account":
			h.account = id
		case ownAccount:
			h.own = true
		}
	}
	return h
}

func (h handle) String() string {
	text := fmt.Sprint("org=", h.org)
	if h.account != 0 {
		text += fmt.Sprint(" account=", h.account)
	}
	if h.own {
		text += " " + ownAccount
	}
	return text
}
