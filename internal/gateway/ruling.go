package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// ruling is the verdict of a tool's rules on one request.
type ruling struct {
	policy.Verdict
	// target is what a lookup read at the request's own path, or nil.
	target *looked
}

// looked is what a lookup read. It is cleaned of secrets, and never shown to the model.
type looked struct {
	value *jsontree.Node
	// path is the read's, and etag the version that the API gave, or "".
	path, etag string
}

// rule makes the tool's lookups, and has its rules judge the request.
func (x *exchange) rule(ctx context.Context, req *request.Request) (*ruling, error) {
	ruled := &ruling{}
	values := map[string]*jsontree.Node{}
	for i, lookup := range x.tool.policy.Lookups() {
		found, err := x.lookUp(ctx, lookup, x.tool.lookups[i], req)
		if err != nil {
			return nil, gate.Refusal{fmt.Sprintf("the profile's rules need to read %s first, and could not: %v", lookup.Name, err)}
		}
		values[lookup.Name] = found.value
		if found.path == req.Path {
			ruled.target = found
		}
	}
	ruled.Verdict = x.tool.policy.Judge(ctx, req, x.policyCaller(), values)
	if x.restored != nil {
		// The rules judge what leaves, but the words for a person must not hold a restored secret.
		ruled.Summary = x.tool.policy.Judge(ctx, x.withMarks(req), x.policyCaller(), values).Summary
	}
	return ruled, nil
}

func (x *exchange) lookUp(ctx context.Context, lookup policy.Lookup, t *Tool, req *request.Request) (*looked, error) {
	arguments, err := lookup.Arguments(req, x.policyCaller())
	if err != nil {
		return nil, err
	}
	var found *looked
	err = x.fetch(ctx, t, arguments, func(read *exchange, admitted admitted, sent *sent) error {
		if status := sent.response.Status; status/100 != 2 {
			return fmt.Errorf("the API answered HTTP %d", status)
		}
		cleaned := read.readReply(admitted, sent)
		if cleaned.Failed || cleaned.Incomplete || !cleaned.IsJSON {
			return errors.New("the reply is not whole JSON")
		}
		found = &looked{value: cleaned.Value(), path: admitted.request.Path, etag: sent.response.Header.Get("ETag")}
		return nil
	})
	return found, err
}

func (x *exchange) policyCaller() policy.Caller {
	id := credentialOf(x.call.Caller)
	_, name, isPrefixed := strings.Cut(id, ":")
	if !isPrefixed {
		name = id
	}
	return policy.Caller{ID: id, Name: name}
}

// addPrecondition ties a write to the version of its target that the rules judged, where the
// operation takes If-Match. A weak tag is left out, since If-Match never matches one.
func (x *exchange) addPrecondition(req *request.Request, target *looked) {
	const ifMatch = "If-Match"
	if target == nil || x.tool.Hints.ReadOnly || !strings.HasPrefix(target.etag, `"`) {
		return
	}
	// A version that the call names itself is kept. A wildcard names none.
	if given := req.Header.Get(ifMatch); given != "" && given != "*" {
		return
	}
	for _, parameter := range x.tool.Inputs.Parameters {
		if parameter.In == openapi.InHeader && strings.EqualFold(parameter.Name, ifMatch) {
			req.Header.Set(ifMatch, target.etag)
		}
	}
}
