// Package plugin serves the backend interfaces to Holdfast from another process,
// and calls such a process. The protocol is v1/plugin.proto, as gRPC or as JSON over HTTP.
package plugin

import (
	"errors"
	"regexp"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/holdfast-dev/holdfast/backend"
	pluginv1 "github.com/holdfast-dev/holdfast/backend/plugin/v1"
)

// messageHeader carries the one text of a plugin's that Holdfast publishes.
const messageHeader = "Holdfast-Message"

var (
	plainLine = regexp.MustCompile(`^[ -~]{1,256}$`)

	codes = map[backend.Kind]connect.Code{
		backend.Unavailable:     connect.CodeUnavailable,
		backend.NotFound:        connect.CodeNotFound,
		backend.Deleted:         connect.CodeFailedPrecondition,
		backend.Conflict:        connect.CodeAborted,
		backend.Unauthenticated: connect.CodeUnauthenticated,
		backend.Denied:          connect.CodePermissionDenied,
		backend.Throttled:       connect.CodeResourceExhausted,
		backend.Rejected:        connect.CodeInvalidArgument,
	}
)

func errorToWire(err error) error {
	if err == nil {
		return nil
	}
	wire := connect.NewError(codes[backend.KindOf(err)], nil)
	if known, ok := errors.AsType[*backend.Error](err); ok && plainLine.MatchString(known.Message) {
		wire.Meta().Set(messageHeader, known.Message)
	}
	return wire
}

func errorFromWire(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*backend.Error](err); ok {
		return known // From the HTTP client.
	}
	code := connect.CodeOf(err)
	out := backend.Errorf(backend.Unavailable, "the call to the plugin ended with %s", code)
	// A code that was inferred from a bare HTTP status says nothing of what the plugin did.
	if wire, ok := errors.AsType[*connect.Error](err); ok && connect.IsWireError(err) {
		for kind, c := range codes {
			if c == code {
				out.Kind = kind
			}
		}
		if message := wire.Meta().Get(messageHeader); plainLine.MatchString(message) {
			out.Message = message
		}
	}
	return out
}

func timeToWire(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func timeFromWire(t *timestamppb.Timestamp) time.Time {
	if !t.IsValid() {
		return time.Time{}
	}
	return t.AsTime()
}

func entryToWire(e backend.Entry) *pluginv1.Entry {
	return &pluginv1.Entry{Value: e.Value, Label: e.Label, Version: e.Version, Time: timeToWire(e.Time)}
}

func entryFromWire(e *pluginv1.Entry) backend.Entry {
	return backend.Entry{Value: e.GetValue(), Label: e.GetLabel(), Version: e.GetVersion(), Time: timeFromWire(e.GetTime())}
}

func credentialToWire(c backend.Credential) *pluginv1.Credential {
	return &pluginv1.Credential{Id: c.ID, Namespace: c.Namespace, Parameters: c.Parameters, Handle: c.Handle, LookOnly: c.LookOnly}
}

func credentialFromWire(c *pluginv1.Credential) backend.Credential {
	return backend.Credential{ID: c.GetId(), Namespace: c.GetNamespace(), Parameters: c.GetParameters(), Handle: c.GetHandle(), LookOnly: c.GetLookOnly()}
}
