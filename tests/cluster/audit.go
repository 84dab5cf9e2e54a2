package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - level: Metadata
    users: ["system:serviceaccount:` + Namespace + `:holdfast-controller"]
  - level: None
`

// Request is one finished request of the controller, as the API server logged it.
type Request struct {
	Verb       string
	RequestURI string
	ObjectRef  struct{ Resource, Subresource, Namespace, Name string }
}

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Requests returns all the requests that the controller's service account has made.
func (c *Cluster) Requests() ([]Request, error) {
	log, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}
