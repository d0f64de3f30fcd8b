package gateway_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const uploadPaths = `
  /reports:
    put:
      operationId: putReport
      requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}
    post:
      operationId: postReports
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {files: {type: array, items: {type: string, format: binary}}}}
`

// openUploads returns an office whose agent may upload, once a person has approved or confirmed that.
func openUploads(t *testing.T, guard string) *office {
	o := &office{t: t, agent: remote("agent")}
	o.Rig = rig.New(t, uploadPaths, `
scripts: write
files: {dirs: ['${DIR}'], allow_ips: [127.0.0.1], remote_callers: true}
tools: [{operation: putReport, `+guard+`: true}, {operation: postReports, `+guard+`: true}]
server:
  keys: [{name: ann, key: ann-key-0002, approves: true}]
`+noWait)
	o.Open()
	return o
}

// source is a path or a URL, and a way to change what is there.
type source struct {
	address string
	set     func(content string)
}

func sourcesFor(t *testing.T, o *office) map[string]source {
	site := rig.NewAPI(t)
	return map[string]source{
		"path": {"a.txt", func(content string) { o.Write("a.txt", content) }},
		"URL":  {site.URL + "/a.txt", func(content string) { site.Answer(rig.JSON(http.StatusOK, content)) }},
	}
}

func TestAnApprovalIsForTheContentOfAnUpload(t *testing.T) {
	for _, kind := range []string{"path", "URL"} {
		for tool, arguments := range map[string]string{
			"put_report":       `{"body":"SOURCE"}`,
			"post_reports":     `{"files":["other.txt","SOURCE"]}`,
			"run_write_script": `{"code":"return await tools.put_report({body:'SOURCE'})"}`,
		} {
			t.Run(kind+" "+tool, func(t *testing.T) {
				o := openUploads(t, "approve")
				o.Write("other.txt", "unchanged")
				from := sourcesFor(t, o)[kind]
				arguments := strings.Replace(arguments, "SOURCE", from.address, 1)

				from.set("pay 100")
				o.call(tool, arguments)
				shown := o.decideOnly(approve).Request
				rig.Holds(t, shown, "7 bytes", fmt.Sprintf("SHA-256 %x", sha256.Sum256([]byte("pay 100"))))
				from.set("pay 999")
				if out := o.call(tool, arguments); !out.IsError {
					t.Errorf("the changed upload gave %q", out.Text)
				}
				o.wantWrites(0)

				o.call(tool, arguments)
				o.decideOnly(approve)
				o.call(tool, arguments)
				rig.Holds(t, o.wantWrites(1)[0].Body, "pay 999")
			})
		}
	}
}

func TestAConfirmationIsForTheContentOfAnUpload(t *testing.T) {
	o := openUploads(t, "confirm")
	for kind, from := range sourcesFor(t, o) {
		call := gateway.Call{Caller: access.Local(), Name: "put_report", Arguments: fmt.Appendf(nil, `{"body":%q}`, from.address)}
		from.set("pay 100")
		out := o.Gateway.CallAsking(t.Context(), call, func(string) bool {
			from.set("pay 999")
			return true
		})
		rig.Holds(t, kind+": "+out.Text, "Nothing was sent", "file")
		o.wantWrites(0)

		o.Gateway.CallAsking(t.Context(), call, func(string) bool { return true })
		rig.Holds(t, o.wantWrites(1)[0].Body, "pay 999")
	}
}

func TestAnApprovedFileThatChangesWhileItLeavesArrivesAsApproved(t *testing.T) {
	o := openUploads(t, "confirm")
	content := strings.Repeat("a", 1<<20)
	path := o.Write("a.txt", content)
	overwrite := sync.OnceFunc(func() {
		if err := os.WriteFile(path, []byte(strings.Repeat("b", len(content))), 0o600); err != nil {
			t.Error(err)
		}
	})
	o.Gateway.CallAsking(t.Context(), gateway.Call{
		Caller:    access.Local(),
		Name:      "put_report",
		Arguments: []byte(`{"body":"a.txt"}`),
		Progress:  func(_, _ int64) { overwrite() },
	}, func(string) bool { return true })
	if o.wantWrites(1)[0].Body != content {
		t.Error("the API got other bytes than the person confirmed")
	}
}

func TestNobodyIsAskedAboutAFileThatCannotBeRead(t *testing.T) {
	o := openUploads(t, "approve")
	rig.Holds(t, o.call("put_report", `{"body":"missing.txt"}`).Text, "Nothing was sent", "found no file")
	if waiting := o.waiting(); len(waiting) != 0 {
		t.Errorf("%v waits", waiting)
	}
}
