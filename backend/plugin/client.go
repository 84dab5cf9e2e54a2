package plugin

import (
	"bytes"
	"context"

	"connectrpc.com/connect"

	"github.com/holdfast-dev/holdfast/backend"
	pluginv1 "github.com/holdfast-dev/holdfast/backend/plugin/v1"
	"github.com/holdfast-dev/holdfast/backend/plugin/v1/pluginv1connect"
)

const maxMessage = 4 << 20

var errNonsense = backend.Errorf(backend.Unavailable, "the plugin's reply is incomplete")

// Client calls a plugin. It is a backend.GeneratorService, a backend.Store and
// a backend.Issuer, so package conformance can test a plugin in any language.
type Client struct {
	rpc pluginv1connect.PluginServiceClient
}

// NewClient returns a client. Pass connect.WithGRPC or connect.WithProtoJSON to choose the protocol.
func NewClient(httpClient connect.HTTPClient, url string, options ...connect.ClientOption) *Client {
	return &Client{pluginv1connect.NewPluginServiceClient(httpClient, url, append(options, connect.WithReadMaxBytes(maxMessage))...)}
}

// outcome is the error of a call, whose reply is no good unless complete.
func outcome(err error, complete bool) error {
	if err == nil && !complete {
		return errNonsense
	}
	return errorFromWire(err)
}

// Check implements backend.Client.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.rpc.Check(ctx, &pluginv1.CheckRequest{})
	return errorFromWire(err)
}

// Generate implements backend.GeneratorService.
func (c *Client) Generate(ctx context.Context, parameters map[string]string) ([]byte, error) {
	reply, err := c.rpc.Generate(ctx, &pluginv1.GenerateRequest{Parameters: parameters})
	return reply.GetValue(), outcome(err, len(reply.GetValue()) > 0)
}

// Read implements backend.Store.
func (c *Client) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	reply, err := c.rpc.Read(ctx, &pluginv1.ReadRequest{Key: q.Key, Version: q.Version, Bookkeeping: q.Bookkeeping})
	entry := entryFromWire(reply.GetEntry())
	return entry, outcome(err, entry.Version != "" && (!q.Bookkeeping || !entry.Time.IsZero()))
}

// Write implements backend.Store.
func (c *Client) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	reply, err := c.rpc.Write(ctx, &pluginv1.WriteRequest{Key: key, Entry: entryToWire(entry), Expected: expected})
	written := entryFromWire(reply.GetEntry())
	return written, outcome(err, written.Version != "" && !written.Time.IsZero() && written.Label == entry.Label && bytes.Equal(written.Value, entry.Value))
}

// Prepare implements backend.Issuer.
func (c *Client) Prepare(ctx context.Context, credential backend.Credential) (string, error) {
	reply, err := c.rpc.Prepare(ctx, &pluginv1.PrepareRequest{Credential: credentialToWire(credential)})
	return reply.GetHandle(), errorFromWire(err)
}

// Issue implements backend.Issuer.
func (c *Client) Issue(ctx context.Context, credential backend.Credential) (backend.Issued, error) {
	reply, err := c.rpc.Issue(ctx, &pluginv1.IssueRequest{Credential: credentialToWire(credential)})
	issued := backend.Issued{Secret: reply.GetSecret(), Details: reply.GetDetails(), Expires: timeFromWire(reply.GetExpires())}
	return issued, outcome(err, len(issued.Secret) > 0)
}

// Verify implements backend.Issuer.
func (c *Client) Verify(ctx context.Context, credential backend.Credential) error {
	reply, err := c.rpc.Verify(ctx, &pluginv1.VerifyRequest{Credential: credentialToWire(credential)})
	return outcome(err, reply.GetWorks())
}

// Revoke implements backend.Issuer.
func (c *Client) Revoke(ctx context.Context, credential backend.Credential) error {
	reply, err := c.rpc.Revoke(ctx, &pluginv1.RevokeRequest{Credential: credentialToWire(credential)})
	return outcome(err, reply.GetRevoked())
}
