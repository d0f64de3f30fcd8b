package signature_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/signature"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

// FuzzSignature writes the signatures of a tool whose body and reply have any schema. A hit stays on its line.
func FuzzSignature(f *testing.F) {
	f.Add(`{"required":["a\nb"],"properties":{"a\nb":{"enum":["*/\n",1,null]},"c":{"type":"array","maximum":5}}}`, "a b")
	f.Add(`{"properties":{"self":{"$ref":"#/components/schemas/It"}},"additionalProperties":{"type":"string"}}`, "self")
	f.Add(`{"oneOf":[{"type":"array","items":{"format":"byte"}},{"const":"x","description":"*/ y"}]}`, "")
	const content = `{description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/It"}}}}`
	const paths = "  /a: {post: {operationId: it, requestBody: " + content + ", responses: {200: " + content + "}}}\n"

	f.Fuzz(func(t *testing.T, text, query string) {
		schema, err := jsontree.Parse([]byte(text), 100)
		if err != nil {
			return
		}
		document := paths + "components: {schemas: {It: " + schema.String() + "}}"
		api, err := tooltest.Load(tooltest.Write(t, document, "tools: [{operation: it}]"))
		if err != nil {
			return
		}
		for _, it := range api.Set.Tools {
			hits := signature.Brief(it, query, signature.BriefBudget) + signature.Line(it)
			if strings.ContainsAny(hits, "\r\n") || !utf8.ValidString(hits+signature.Full(it, 2000)) {
				t.Errorf("the hits are %q", hits)
			}
		}
	})
}
