package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/backend/conformance"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
	"github.com/holdfast-dev/holdfast/tests/cluster"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

var examplePlugin = sync.OnceValues(func() (string, error) {
	path := filepath.Join(shared.Dir, "example-plugin")
	return path, tools.Run(ctx, "Building the example plugin", "go", "-C", tools.Root(), "build", "-o", path, "./examples/plugin")
})

// plugin is the example plugin, as a process of its own.
type plugin struct {
	e    *env
	dir  string
	args []string
	cmd  *exec.Cmd
	// address is the settings that reach it, but for the protocol.
	address, network, listen string
}

func (e *env) withPlugin(mutualTLS bool) *plugin {
	dir, err := os.MkdirTemp(shared.Dir, "p") // Short enough for a socket.
	e.NoError(err)
	p := &plugin{e: e, dir: dir, network: "unix", listen: filepath.Join(dir, "socket")}
	p.address, p.args = "address: 'unix://"+p.listen+"'", []string{"-socket", p.listen}
	if mutualTLS {
		certs := selfSigned(e.t)
		for name, pem := range certs {
			e.NoError(os.WriteFile(filepath.Join(dir, name), []byte(pem), 0o600))
		}
		e.createSecret("cloud", certs)
		p.network = "tcp"
		p.listen, err = cluster.FreeAddr()
		e.NoError(err)
		p.address, p.args = "address: 'https://"+p.listen+"', certSecretRef: {name: cloud, namespace: "+e.ns+"}", []string{"-addr", p.listen, "-certs", dir}
	}
	p.start()
	e.t.Cleanup(p.kill)
	return p
}

// selfSigned returns one certificate that is its own CA and serves both ends.
func selfSigned(t *testing.T) keys {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true, Subject: pkix.Name{CommonName: "test"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	return keys{"tls.crt": certificate, "ca.crt": certificate, "tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
}

func (p *plugin) start() {
	path, err := examplePlugin()
	p.e.NoError(err)
	p.cmd = exec.Command(path, append([]string{"-data", p.dir}, p.args...)...)
	p.e.NoError(p.cmd.Start())
	p.e.await(func() error {
		conn, err := net.Dial(p.network, p.listen)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (p *plugin) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *plugin) apiKeys() (found []string) {
	paths, _ := filepath.Glob(filepath.Join(p.dir, "key_*"))
	for _, path := range paths {
		key, _ := os.ReadFile(path)
		found = append(found, string(key))
	}
	return found
}

func TestPluginConformance(t *testing.T) {
	for _, mutualTLS := range []bool{false, true} {
		for _, protocol := range []string{"grpc", "json"} {
			t.Run(fmt.Sprint(protocol, ", mutual TLS: ", mutualTLS), func(t *testing.T) {
				t.Parallel()
				e := newEnv(t, shared)
				p := e.withPlugin(mutualTLS)
				spec := "plugin: {protocol: " + protocol + ", " + p.address + "}"
				conformance.Store{Open: opener[backend.Store](e, spec, connect.NewTransport()), KeepsVersions: true}.Run(t)
				conformance.Issuer{
					Open:       opener[backend.Issuer](e, spec, connect.NewTransport()),
					Parameters: func(string) keys { return nil },
					Works: func(_ *testing.T, issued backend.Issued) bool {
						return slices.Contains(p.apiKeys(), string(issued.Secret))
					},
				}.Run(t)
				conformance.Generator{Service: opener[backend.GeneratorService](e, spec, connect.NewTransport())(t), Valid: keys{"digits": "20"}}.Run(t)
			})
		}
	}
}

func TestAPluginWantsAClientCertificateAndSpeaksPlainJSON(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	p, certs := e.withPlugin(true), e.data("cloud")
	call := func(certs keys) (string, error) {
		config := &tls.Config{RootCAs: x509.NewCertPool()}
		config.RootCAs.AppendCertsFromPEM([]byte(e.data("cloud")["ca.crt"]))
		if pair, err := tls.X509KeyPair([]byte(certs["tls.crt"]), []byte(certs["tls.key"])); err == nil {
			config.Certificates = []tls.Certificate{pair}
		}
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Post(
			"https://"+p.listen+"/holdfast.plugin.v1.PluginService/Generate", "application/json", strings.NewReader(`{"parameters": {"digits": "6"}}`))
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	body, err := call(certs)
	e.NoError(err)
	e.Regexp(`^\{"value":\s*"[\w+/]{8}"\}$`, body)
	for _, stranger := range []keys{nil, selfSigned(t)} {
		_, err = call(stranger)
		e.Error(err)
	}
}

func TestAPluginAffectsOnlyItsOwnObjects(t *testing.T) {
	e := newEnv(t, shared)
	e.run(cluster.Controller{Args: append([]string{"--concurrent=1"}, quickIssuing...)})
	p := e.withPlugin(false)
	ref := e.share("namespaces: [" + e.ns + "], plugin: {" + p.address + "}")
	spec := func(revision int) string {
		return fmt.Sprintf(`{values: {pin: {pluginValue: {%s, parameters: {digits: "20"}}, rotation: {revision: %d}},
  cred: {pluginCredential: {%[1]s}, rotation: {revision: %[2]d, gracePeriod: 0s}}}, stores: [{%[1]s, key: %[3]s/db}]}`, ref, revision, e.ns)
	}
	data := e.publish("db", spec(0))
	e.Regexp(`^\d{20}$`, data["pin"])
	e.Equal([]string{data["cred"]}, p.apiKeys())
	e.Equal(e.credentialID(), data["cred.id"])
	e.declare("bad", `{values: {pin: {pluginValue: {`+ref+`}}}}`)
	e.fails("bad", v1alpha1.BackendNotReadyReason, "the parameter digits must be from 4 to 64")
	e.delete(e.objectRef("bad"))

	others := 0
	othersGoOn := func() { others++; e.publish(fmt.Sprint("other-", others), onePassword); e.Equal(data, e.data("db")) }
	t.Log("It hangs.")
	e.NoError(p.cmd.Process.Signal(syscall.SIGSTOP))
	e.declare("db", spec(1))
	othersGoOn()

	t.Log("It crashes.")
	p.kill()
	e.fails("db", v1alpha1.BackendNotReadyReason)
	othersGoOn()

	t.Log("It answers nonsense.")
	e.NoError(os.Remove(p.listen))
	listener, err := net.Listen("unix", p.listen)
	e.NoError(err)
	nonsense := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"text from the server": 1}`)
	})}
	go func() { _ = nonsense.Serve(listener) }()
	e.share("namespaces: [" + e.ns + "], plugin: {protocol: json, " + p.address + "}")
	e.awaitEvent("db", "reply is incomplete")
	othersGoOn()
	e.NoError(nonsense.Close())

	p.start()
	e.ready("db")
	e.awaitCredentials("db", inUse)
	e.Equal([]string{e.data("db")["cred"]}, p.apiKeys())
	e.Len(e.history("db", "pin"), 2)
	e.noLeaks("text from the server")

	e.apply(backendManifest("own", "plugin: {"+p.address+"}"))
	e.awaitBackend("own", v1alpha1.InvalidSpecReason, "only a ClusterSecretBackend")
}
