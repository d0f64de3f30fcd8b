package restore_test

import (
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/restore"
)

// FuzzApply edits a resource in any way. An edit that is accepted must not bring a hidden value into view.
func FuzzApply(f *testing.F) {
	f.Add(`{"a":1,"password":"¤"}`, `{"a":2,"password":"§"}`)
	f.Add(`{"c":"[a]\npassword=¤\n[b]\nurl=pg://a:¤@db/x\n"}`, `{"c":"[b]\nurl=pg://a:§@db/y\n"}`)
	f.Add(`{"c":"{\"token\":\"¤\"}"}`, `{"c":"{\"a\":2,\"token\":\"§\"}"}`)
	f.Add(`{"e":[{"name":"A_TOKEN","value":"¤"},{"name":"B"}]}`, `{"e":[{"name":"A_TOKEN","value":"§"}]}`)
	f.Add("- name: A_TOKEN\n  value: ¤\n", `"a: 2\n- name: A_TOKEN\n  value: §\n"`)
	const secret = "hunter22"

	f.Fuzz(func(t *testing.T, stored, edited string) {
		stored = strings.ReplaceAll(stored, "¤", secret)
		body, err := jsontree.Parse([]byte(strings.ReplaceAll(edited, "§", redact.Marker)), 100)
		if err != nil || strings.Contains(body.String()+string(clean([]byte(stored))), secret) {
			return
		}
		restored, err := restore.Apply(restore.Edit{Body: body}, restore.Resource{Body: []byte(stored), Clean: clean})
		if err != nil {
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the refusal shows the secret: %v", err)
			}
			return
		}
		written := restored.Body.String()
		if restored.Body.Kind() == jsontree.String {
			written = restored.Body.Text()
		}
		if shown := string(clean([]byte(written))) + restored.Hide(restored.Body).String(); strings.Contains(shown, secret) {
			t.Errorf("the secret comes into view: %s", shown)
		}
	})
}
