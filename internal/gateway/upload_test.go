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
  approvals: {wait: "${WAIT}"}
`)
	o.Env["WAIT"] = "0s"
	o.Open()
	return o
}

func TestAnApprovalIsForTheContentOfAnUpload(t *testing.T) {
	for tool, arguments := range map[string]string{
		"put_report":       `{"body":"a.txt"}`,
		"post_reports":     `{"files":["other.txt","a.txt"]}`,
		"run_write_script": `{"code":"return await tools.put_report({body:'a.txt'})"}`,
	} {
		t.Run(tool, func(t *testing.T) {
			o := openUploads(t, "approve")
			o.Write("other.txt", "unchanged")
			o.Write("a.txt", "pay 100")
			o.call(tool, arguments)
			shown := o.decideOnly(approve).Request
			rig.Holds(t, shown, "7 bytes", fmt.Sprintf("SHA-256 %x", sha256.Sum256([]byte("pay 100"))))
			o.Write("a.txt", "pay 999")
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

func TestAConfirmationIsForTheContentOfAnUpload(t *testing.T) {
	o := openUploads(t, "confirm")
	call := gateway.Call{Caller: access.Local(), Name: "put_report", Arguments: []byte(`{"body":"a.txt"}`)}
	o.Write("a.txt", "pay 100")
	out := o.Gateway.CallAsking(t.Context(), call, func(string) bool {
		o.Write("a.txt", "pay 999")
		return true
	})
	rig.Holds(t, out.Text, "Nothing was sent", "a file has changed")
	o.wantWrites(0)

	o.Gateway.CallAsking(t.Context(), call, func(string) bool { return true })
	rig.Holds(t, o.wantWrites(1)[0].Body, "pay 999")
}

func TestAFileThatChangesWhileItsCallWaitsIsNotSent(t *testing.T) {
	o := openUploads(t, "approve")
	o.Write("a.txt", "pay 100")
	o.Config.Waiting = func(string) {
		o.decideOnly(approve)
		o.Write("a.txt", "pay 999")
	}
	o.Env["WAIT"] = "1m"
	o.Open()
	rig.Holds(t, o.call("put_report", `{"body":"a.txt"}`).Text, "Nothing was sent", "changed since the person was asked")
	o.wantWrites(0)
}

func TestAURLIsFetchedOnceAndOnlyAfterTheYes(t *testing.T) {
	o := openUploads(t, "approve")
	site := rig.NewAPI(t)
	site.Answer(rig.JSON(http.StatusOK, "from the site"))
	o.Write("a.txt", "from the disk")
	arguments := `{"files":["` + site.URL + `/b.txt","a.txt"]}`
	o.call("post_reports", arguments)
	rig.Holds(t, o.decideOnly(`{"decision":"reject"}`).Request, "13 bytes", `/b.txt" is whatever this URL gives`)
	o.call("post_reports", arguments)
	o.call("post_reports", arguments)
	o.decideOnly(approve)
	if fetched := site.Take(); len(fetched) != 0 {
		t.Fatalf("before an approval was used, the site got %v", fetched)
	}
	o.call("post_reports", arguments)
	rig.Holds(t, o.wantWrites(1)[0].Body, "from the site", "from the disk")
	if fetched := site.Take(); len(fetched) != 1 {
		t.Errorf("the site got %v", fetched)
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
