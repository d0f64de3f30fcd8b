package reply

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/secrecy"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// findNextPage works out the arguments for the next page, from the body as it was before any shaping.
func (rd *reading) findNextPage(cleaned content) {
	call, reply := rd.call, rd.reply
	reply.page = paging.Page{
		Headers:  reply.Headers,
		Links:    rd.response.Header["Link"],
		Query:    call.Query,
		IsSecret: call.isSecretParameter,
	}
	if !paging.MayHaveNext(call.Tool, reply.page.Links) {
		return
	}
	var body *jsontree.Node
	// A bare array holds no cursor, unless the profile says so, and is not worth parsing for one.
	if cleaned.isJSON && (cleaned.data[0] == '{' || call.Shaper.declaresCursor()) {
		body = jsontree.ParseValid(cleaned.data, MaxDepth)
		reply.Tree = body
	}
	reply.page.Cursor, reply.CursorKey = call.Shaper.cursorIn(body)
	page := reply.page
	page.Body = body
	next := paging.Next(call.Tool, call.Arguments, page)
	if next != nil && rd.isSafeToTell(next.String()) {
		reply.NextPage = next
	}
}

func (c *Call) isSecretParameter(argument *tool.Argument, parameter, value string) bool {
	if argument != nil {
		return secrecy.IsSecretParameter(c.Redactor, argument, value)
	}
	return c.Redactor.SecretParameter(parameter, value)
}

// isSafeToTell reports whether arguments may stand outside the fence: they must look like tokens, not like words.
func (rd *reading) isSafeToTell(arguments string) bool {
	const tokenCharacters = `ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_=.:+/~,%|*$@!"{}[]`
	return strings.Trim(arguments, tokenCharacters) == "" && !rd.call.Redactor.Leaks([]byte(arguments))
}
