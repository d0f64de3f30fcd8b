package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/restore"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

// largestEdited bounds the resource whose secrets can be put back, which is held several times over.
const largestEdited = 4 << 20

// restoreSecrets returns the arguments from which the request is built. Where they carry back
// the marks for removed values, it reads the resource and puts the values back, or else refuses.
func (x *exchange) restoreSecrets(ctx context.Context) (*jsontree.Node, error) {
	place, hasMark := restore.FindMark(x.arguments)
	if !hasMark && !x.isJSONPatch() {
		return x.arguments, nil
	}
	call := restore.Split(x.tool.Tool, x.arguments)
	if !hasMark {
		return x.arguments, x.checkPatch(ctx, call)
	}
	if outside, ok := restore.FindMark(call.Others); ok {
		return nil, &restore.Refusal{Place: outside, Reason: "toolgate restores values only in a request's body"}
	}
	if x.isJSONPatch() {
		return nil, &restore.Refusal{Place: place, Reason: "toolgate restores no values in a JSON Patch"}
	}
	reader := x.readerOfSameRoute()
	if reader == nil {
		return nil, &restore.Refusal{Place: place, Reason: "you have no tool that reads this route to take the value from"}
	}
	if x.call.DryRun { // A dry run makes no request, so it shows the marks.
		return x.arguments, nil
	}
	resource, read, err := x.readResource(ctx, reader, call)
	if err != nil {
		return nil, &restore.Refusal{Place: place, Reason: "toolgate could not read the value (" + err.Error() + ")"}
	}
	restored, err := restore.Apply(restore.Edit{
		Body:      call.Body,
		IsPartial: x.tool.Operation.Method == http.MethodPatch,
		Address:   route.Decoded(read.Path),
	}, resource)
	if err != nil {
		return nil, err
	}
	x.learnRestored(restored)
	arguments := call.With(restored.Body)
	// A request that cannot be built is reported by the next step.
	write, err := request.Build(x.tool.Tool, arguments, x.gateway.config.Lenient)
	if err == nil && !isSameResource(read, write) {
		return nil, &restore.Refusal{Place: place, Reason: "your tool that reads this route reads another resource"}
	}
	return arguments, nil
}

// learnRestored has the restored values removed from whatever the API echoes. Short
// ones are left to their names, since they would match too much else.
func (x *exchange) learnRestored(restored *restore.Restored) {
	const shortest = 6
	x.restored = restored
	x.learn(slices.DeleteFunc(slices.Clone(restored.Secrets), func(secret string) bool { return len(secret) < shortest }))
}

// withMarks returns the request as it may be shown: with the marks in place of the restored values.
func (x *exchange) withMarks(req *request.Request) *request.Request {
	if x.restored == nil {
		return req
	}
	shown := *req
	shown.Body = x.restored.Hide(req.Body)
	return &shown
}

func (x *exchange) isJSONPatch() bool {
	body := x.tool.Inputs.Body
	return body != nil && media.IsJSONPatch(body.MediaType)
}

// checkPatch refuses a JSON Patch that would copy or move a secret to where it is not hidden.
func (x *exchange) checkPatch(ctx context.Context, call restore.Call) error {
	if len(restore.Sources(call.Body)) == 0 || x.call.DryRun {
		return nil
	}
	const advice = `a "copy" or "move" could reveal a secret, ` +
		`and toolgate cannot read the resource to check (%w); use "add" and "remove"`
	reader := x.readerOfSameRoute()
	if reader == nil {
		return fmt.Errorf(advice, errors.New("you have no tool that reads this route"))
	}
	resource, _, err := x.readResource(ctx, reader, call)
	if err != nil {
		return fmt.Errorf(advice, err)
	}
	return restore.CheckSources(call.Body, resource)
}

// readerOfSameRoute returns the caller's tool that gets what this call's tool writes, or nil.
func (x *exchange) readerOfSameRoute() *Tool {
	wanted := route.New(http.MethodGet, x.tool.Operation.Path).Key()
	for _, t := range x.gateway.Tools {
		if t.API == x.tool.API && t.Hints.ReadOnly && t.Operation.Route.Key() == wanted && mayUse(x.call.Caller, t.Tool) {
			return t
		}
	}
	return nil
}

// readResource reads what the call is about to change, and returns it with the request that read it.
func (x *exchange) readResource(
	ctx context.Context, reader *Tool, call restore.Call,
) (restore.Resource, *request.Request, error) {
	var resource restore.Resource
	var req *request.Request
	err := x.fetch(ctx, reader, call.ArgumentsFor(reader.Tool), func(read *exchange, admitted admitted, sent *sent) error {
		response := sent.response
		if response.Status != http.StatusOK {
			return fmt.Errorf("%s gave HTTP %d", reader.Name, response.Status)
		}
		body, err := io.ReadAll(io.LimitReader(response, largestEdited+1))
		switch {
		case err != nil:
			return errors.New(read.redactor.Message(err.Error()))
		case len(body) > largestEdited:
			return fmt.Errorf("the resource is larger than %d MB", largestEdited>>20)
		case !utf8.Valid(body):
			return errors.New("the resource is not in UTF-8")
		}
		redactor, hint := reader.API.secrecy.Reply(read.redactor, reader.Tool, admitted.decision.Reached, response.Status)
		mediaType := media.Essence(response.Header.Get("Content-Type"))
		resource.Body = body
		resource.Clean = func(version []byte) []byte { return redactor.Verbatim(version, mediaType, hint) }
		req = admitted.request
		return nil
	})
	return resource, req, err
}

// isSameResource reports whether two requests have one path, and agree on the query parameters that both have.
// Guards can fix either tool's values, so equal arguments do not prove that.
func isSameResource(read, write *request.Request) bool {
	// We wrote both queries, so they parse.
	readQuery, _ := url.ParseQuery(read.Query)
	writeQuery, _ := url.ParseQuery(write.Query)
	for name, values := range readQuery {
		if writeQuery.Has(name) && !slices.Equal(values, writeQuery[name]) {
			return false
		}
	}
	return slices.Equal(route.Decoded(read.Path), route.Decoded(write.Path))
}
