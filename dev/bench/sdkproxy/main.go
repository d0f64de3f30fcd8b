// Command sdkproxy is a proxy on the official Go SDK with one tool and no guard. It has
// toolgate's settings of the Go runtime, and shows what the SDK alone costs. It is not for use.
//
//	sdkproxy API-URL [LISTEN-ADDRESS]
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/tuning"
)

func main() {
	const budgetsOfToolgate = (512 + 128) << 20 // the defaults of server.held_bytes and server.kept_bytes
	tuning.LimitHeap(budgetsOfToolgate)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	server := mcp.NewServer(&mcp.Implementation{Name: "sdkproxy", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "issues_get", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var given struct {
			Owner, Repo string
			Number      int64 `json:"issue_number"`
		}
		if err := json.Unmarshal(call.Params.Arguments, &given); err != nil {
			return nil, err
		}
		reply, err := client.Get(fmt.Sprintf("%s/repos/%s/%s/issues/%d", os.Args[1], given.Owner, given.Repo, given.Number))
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(body)}}}, err
	})
	if len(os.Args) > 2 {
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
		log.Fatal(http.ListenAndServe(os.Args[2], handler))
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
