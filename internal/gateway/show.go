package gateway

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// shown is a request as text, with each file's path or URL in its place.
type shown struct {
	line   string
	header http.Header
	body   string
}

func (s shown) String() string {
	lines := []string{s.line}
	for _, name := range slices.Sorted(maps.Keys(s.header)) {
		lines = append(lines, name+": "+strings.Join(s.header[name], ", "))
	}
	if s.body != "" {
		lines = append(lines, "", s.body)
	}
	return strings.Join(lines, "\n")
}

// show returns a request without its credentials.
func (r *run) show(req *request.Request) (shown, *request.Payload) {
	s := shown{line: r.tool.Operation.Method + " " + r.tool.API.client.URL(req).String(), header: req.Header.Clone()}
	payload, _ := req.Open(nil) // opens no file, and so cannot fail
	if payload != nil {
		body, _ := io.ReadAll(payload.Reader())
		s.body = string(body)
		s.header.Set("Content-Type", payload.ContentType)
	}
	return s, payload
}

// dryRun returns the request that would be sent, without its secrets.
func (r *run) dryRun(ctx context.Context, req *request.Request, who upstream.Identity) (result.Result, error) {
	a := r.tool.API
	who.Pretend = true
	credentials, err := a.client.Authorize(ctx, r.tool.Operation, who)
	if err != nil {
		return result.Result{}, err
	}
	// The secrets go first, while each value still has its name and its schema.
	hide := func(name string, s *schema.Schema) bool {
		return r.redactor.SecretKey(name) || s.Shape().WriteOnly || s.Shape().Format == "password"
	}
	var secrets []string
	for _, argument := range r.tool.Arguments {
		if value := r.arguments.Get(argument.Name).Text(); value != "" && argument.In != openapi.InBody && hide(argument.Key, argument.Schema) {
			secrets = append(secrets, value)
		}
	}
	redactor := r.redactor.With(secrets...)
	if req.Body.IsContainer() {
		clean, _ := redactor.Body(req.Body.Append(nil), openapi.JSONType, a.renderer.Hints.Of([]*schema.Schema{r.tool.Inputs.Body.Schema}))
		if req.Body, err = jsontree.Parse(clean, jsontree.MaxDepth); err != nil {
			return result.Result{}, err
		}
	}
	s, payload := r.show(req)
	if !req.Body.IsContainer() {
		s.body = redactor.Text(s.body)
	}
	first := a.client.First(ctx, &upstream.Call{Request: req, Payload: payload, Credentials: a.client.Masked(credentials)})
	s.line, s.header = fmt.Sprintf("%s %s", first.Method, redactor.Text(first.URL.String())), first.Header
	for name, values := range s.header {
		s.header[name] = []string{redactor.Field(name, strings.Join(values, ", "))}
	}
	return result.Result{Text: s.String()}, nil
}
