package gateway

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// requestText is a request for someone to read, with each file's path or URL in its place.
type requestText struct {
	line   string
	header http.Header
	body   string
	// payload is what the body was read from, or nil.
	payload *request.Payload
	// uploads are set only for a person, who accepts a file's content and not just its path.
	uploads fingerprints
}

func (r requestText) String() string {
	lines := []string{r.line}
	for _, name := range slices.Sorted(maps.Keys(r.header)) {
		lines = append(lines, name+": "+strings.Join(r.header[name], ", "))
	}
	if r.body != "" {
		lines = append(lines, "", r.body)
	}
	if len(r.uploads) > 0 {
		lines = append(lines, "")
	}
	for _, source := range slices.Sorted(maps.Keys(r.uploads)) {
		lines = append(lines, r.uploads.describe(source))
	}
	return strings.Join(lines, "\n")
}

// asText returns a request as it is before the credentials are added.
func (x *exchange) asText(req *request.Request) requestText {
	text := requestText{
		line:   x.tool.Operation.Method + " " + x.tool.API.client.URL(req).String(),
		header: req.Header.Clone(),
	}
	// With no way to open files, this opens none, and so cannot fail.
	text.payload, _ = req.Open(nil)
	if text.payload != nil {
		body, _ := io.ReadAll(text.payload.Reader())
		text.body = string(body)
		text.header.Set("Content-Type", text.payload.ContentType)
	}
	return text
}

// preview returns the request that a dry run would have sent, without its secrets.
func (x *exchange) preview(ctx context.Context, req *request.Request) (string, error) {
	client := x.tool.API.client
	who, err := x.identity()
	if err != nil {
		return "", err
	}
	who.Pretend = true
	credentials, err := client.Authorize(ctx, x.tool.Operation, who)
	if err != nil {
		return "", err
	}

	// The secrets go first, while each value still has its name and its schema.
	redactor := x.redactor.With(x.parameterSecrets()...)
	isStructured := req.Body.IsContainer()
	if isStructured {
		req.Body, err = x.cleanBody(req, redactor)
		if err != nil {
			return "", err
		}
	}
	text := x.asText(req)
	if !isStructured {
		text.body = redactor.Text(text.body)
	}

	first := client.First(ctx, &upstream.Call{Request: req, Payload: text.payload, Credentials: credentials.Masked()})
	text.line = first.Method + " " + redactor.Text(first.URL.String())
	text.header = http.Header{}
	for name, values := range first.Header {
		text.header[name] = []string{redactor.Field(name, strings.Join(values, ", "))}
	}
	return text.String(), nil
}
