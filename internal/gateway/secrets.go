package gateway

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/secrecy"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// cleanArguments returns the arguments for the audit log: without their secrets, those that
// the document marks included.
func (x *exchange) cleanArguments(outcome audit.Outcome) []byte {
	if x.arguments == nil {
		return nil
	}
	var hint redact.Hint
	if x.tool != nil {
		hint = x.tool.API.secrecy.Hint(x.tool.argumentSchema())
	}
	members := slices.Clone(x.arguments.Fields())
	for i, member := range members {
		if x.isUndescribed(member.Key, outcome) {
			members[i].Value = jsontree.NewString(redact.Marker)
		}
	}
	data, format := x.redactor.Body(jsontree.NewObject(members...).Append(nil), media.JSON, hint)
	if format != redact.JSON {
		return jsontree.AppendQuote(nil, string(data))
	}
	return data
}

// isUndescribed reports whether no schema describes an argument. It may then be a secret
// that the document marks, given under a wrong name.
func (x *exchange) isUndescribed(name string, outcome audit.Outcome) bool {
	if x.tool == nil {
		own := x.gateway.findOwn(x.call.Name)
		return own != nil && own.callsAnother && name != "name"
	}
	if _, isKnown := x.tool.argumentSchema().Shape().Property(name); isKnown {
		return false
	}
	// A tool with an open body takes further arguments, unless they are what is wrong with the call.
	return !x.tool.Open || outcome == audit.Invalid
}

// argumentSchema describes a tool's arguments, those that guards have taken away included.
func argumentSchema(t *tool.Tool) *schema.Schema {
	var shape schema.Shape
	for _, a := range slices.Concat(t.Arguments, t.Hidden()) {
		shape.Properties = append(shape.Properties, schema.Property{Name: a.Name, Schema: a.Schema})
	}
	return schema.Of(shape)
}

// parameterSecrets returns the values of the call's parameters that are secrets by name or by schema.
func (x *exchange) parameterSecrets() []string {
	var secrets []string
	for _, argument := range x.tool.Arguments {
		value := x.arguments.Get(argument.Name).Text()
		if value == "" || argument.In == openapi.InBody {
			continue
		}
		if x.redactor.SecretKey(argument.Key) || secrecy.IsMarked(argument.Schema) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// cleanBody returns a structured body without its secrets.
func (x *exchange) cleanBody(req *request.Request, redactor *redact.Redactor) (*jsontree.Node, error) {
	hint := x.tool.API.secrecy.Hint(x.tool.Inputs.Body.Schema)
	clean, _ := redactor.Body(req.Body.Append(nil), media.JSON, hint)
	return jsontree.Parse(clean, jsontree.MaxDepth)
}
