package plugin

import (
	"context"
	"crypto/rand"
	"net/http"
	"path"

	"connectrpc.com/connect"

	"github.com/holdfast-dev/holdfast/backend"
	pluginv1 "github.com/holdfast-dev/holdfast/backend/plugin/v1"
	"github.com/holdfast-dev/holdfast/backend/plugin/v1/pluginv1connect"
)

// Plugin is what a plugin offers. Leave out what it does not.
type Plugin struct {
	// Generator returns the generator for a value's parameters.
	Generator func(parameters map[string]string) (backend.Generator, error)
	Store     backend.Store
	Issuer    backend.Issuer
}

// Handler serves the plugin over gRPC and over JSON.
func (p Plugin) Handler() http.Handler {
	_, handler := pluginv1connect.NewPluginServiceHandler(service{p}, connect.WithReadMaxBytes(maxMessage), connect.WithInterceptors(p.gate()))
	return handler
}

// gate answers for the parts that are left out, and translates errors.
func (p Plugin) gate() connect.UnaryInterceptorFunc {
	offered := map[string]bool{
		"Check": true, "Generate": p.Generator != nil, "Read": p.Store != nil, "Write": p.Store != nil,
		"Prepare": p.Issuer != nil, "Issue": p.Issuer != nil, "Verify": p.Issuer != nil, "Revoke": p.Issuer != nil,
	}
	return func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
			if !offered[path.Base(request.Spec().Procedure)] {
				return nil, connect.NewError(connect.CodeUnimplemented, nil)
			}
			response, err := next(ctx, request)
			return response, errorToWire(err)
		}
	}
}

type service struct{ Plugin }

func (s service) Check(ctx context.Context, _ *pluginv1.CheckRequest) (*pluginv1.CheckResponse, error) {
	for _, client := range []backend.Client{s.Store, s.Issuer} {
		if client != nil {
			if err := client.Check(ctx); err != nil {
				return nil, err
			}
		}
	}
	return &pluginv1.CheckResponse{}, nil
}

func (s service) Generate(_ context.Context, r *pluginv1.GenerateRequest) (*pluginv1.GenerateResponse, error) {
	generator, err := s.Generator(r.GetParameters())
	if err != nil {
		return nil, err
	}
	value, err := generator.Generate(rand.Reader)
	return &pluginv1.GenerateResponse{Value: value}, err
}

func (s service) Read(ctx context.Context, r *pluginv1.ReadRequest) (*pluginv1.ReadResponse, error) {
	entry, err := s.Store.Read(ctx, backend.Query{Key: r.GetKey(), Version: r.GetVersion(), Bookkeeping: r.GetBookkeeping()})
	return &pluginv1.ReadResponse{Entry: entryToWire(entry)}, err
}

func (s service) Write(ctx context.Context, r *pluginv1.WriteRequest) (*pluginv1.WriteResponse, error) {
	entry, err := s.Store.Write(ctx, r.GetKey(), entryFromWire(r.GetEntry()), r.GetExpected())
	return &pluginv1.WriteResponse{Entry: entryToWire(entry)}, err
}

func (s service) Prepare(ctx context.Context, r *pluginv1.PrepareRequest) (*pluginv1.PrepareResponse, error) {
	handle, err := s.Issuer.Prepare(ctx, credentialFromWire(r.GetCredential()))
	return &pluginv1.PrepareResponse{Handle: handle}, err
}

func (s service) Issue(ctx context.Context, r *pluginv1.IssueRequest) (*pluginv1.IssueResponse, error) {
	issued, err := s.Issuer.Issue(ctx, credentialFromWire(r.GetCredential()))
	return &pluginv1.IssueResponse{Secret: issued.Secret, Details: issued.Details, Expires: timeToWire(issued.Expires)}, err
}

func (s service) Verify(ctx context.Context, r *pluginv1.VerifyRequest) (*pluginv1.VerifyResponse, error) {
	return &pluginv1.VerifyResponse{Works: true}, s.Issuer.Verify(ctx, credentialFromWire(r.GetCredential()))
}

func (s service) Revoke(ctx context.Context, r *pluginv1.RevokeRequest) (*pluginv1.RevokeResponse, error) {
	return &pluginv1.RevokeResponse{Revoked: true}, s.Issuer.Revoke(ctx, credentialFromWire(r.GetCredential()))
}
