package upstream_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// newTLSServer starts a server whose certificate is its own CA, for example.com and 127.0.0.1.
func newTLSServer(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestWhichCertificateIsAccepted(t *testing.T) {
	server := newTLSServer(t, rig.JSON(http.StatusOK, `{"reached":true}`))
	ofCertificate := sha256.Sum256(server.Certificate().Raw)
	ofKey := sha256.Sum256(server.Certificate().RawSubjectPublicKeyInfo)
	for settings, want := range map[string]string{
		`{}`:                                     "api.tls.ca",
		`{ca: ca.pem}`:                           "reached",
		`{ca: ca.pem, server_name: example.com}`: "reached",
		`{ca: ca.pem, server_name: other.test}`:  "api.tls.server_name",
		`{server_name: example.com}`:             "api.tls.ca",

		fmt.Sprintf(`{pin: "sha256:%x"}`, ofCertificate):                                             "reached",
		`{pin: "SHA256:` + strings.ReplaceAll(fmt.Sprintf("% X", ofCertificate[:]), " ", ":") + `"}`: "reached",
		`{pin: "sha256:` + base64.StdEncoding.EncodeToString(ofKey[:]) + `"}`:                        "reached",
		fmt.Sprintf(`{pin: "sha256:%x"}`, sha256.Sum256(nil)):                                        "not the one in api.tls.pin",
		fmt.Sprintf(`{ca: ca.pem, pin: "sha256:%x"}`, sha256.Sum256(nil)):                            "not the one in api.tls.pin",
		fmt.Sprintf(`{ca: ca.pem, server_name: other.test, pin: "sha256:%x"}`, ofKey):                "api.tls.server_name",
	} {
		t.Run(settings, func(t *testing.T) {
			rig.Holds(t, trusting(t, server, "  tls: "+settings).Open().Call("list", "{}").Text, want)
		})
	}
}

func TestPinIsForTheAPIAlone(t *testing.T) {
	api := newTLSServer(t, rig.JSON(http.StatusOK, "{}"))
	provider := newTLSServer(t, rig.JSON(http.StatusOK, `{"access_token":"t"}`)) // with the same certificate
	r := trusting(t, api, fmt.Sprintf("  tls: {pin: 'sha256:%x'}\n  oauth: {token_url: %q, client_id: a}",
		sha256.Sum256(api.Certificate().Raw), provider.URL))
	rig.Holds(t, r.Open().Call("list", "{}").Text, "no token could be had", "api.tls.ca")
}

func TestPinThatCannotHoldStopsTheStart(t *testing.T) {
	server := newTLSServer(t, nil)
	rig.Holds(t, fmt.Sprint(trusting(t, server, "  tls: {pin: 'sha256:12'}").TryOpen()), "not a SHA-256 digest")
	rig.Holds(t, fmt.Sprint(trusting(t, server, "  tls: {pin: '${PIN:-}'}").TryOpen()), "api.tls.pin", "blank")
	overHTTP := rig.New(t, tasks, fmt.Sprintf("  tls: {pin: 'sha256:%x'}", sha256.Sum256(nil))+taskTools)
	rig.Holds(t, fmt.Sprint(overHTTP.TryOpen()), "https URL")
}
