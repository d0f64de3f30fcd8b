package toolgate_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate"
)

// garden is an API that serves its own document.
func garden() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"openapi":"3.1.0","paths":{"/beds/{id}":{"get":{"operationId":"getBed"},"delete":{"operationId":"clearBed"}}}}`)
	})
	mux.HandleFunc("/beds/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id": %q, "password": "hunter22"}`, r.PathValue("id"))
	})
	return mux
}

func openGarden() *toolgate.Server {
	server, err := toolgate.Open(context.Background(), toolgate.Options{Spec: "http://localhost/openapi.json", API: garden()})
	if err != nil {
		log.Fatal(err)
	}
	return server
}

func Example() {
	server, err := toolgate.Open(context.Background(), toolgate.Options{Spec: "http://localhost/openapi.json", API: garden()})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Close() }()

	fmt.Println(server.Tools()[0].Name, server.Tools()[0].Route)
	result, _ := server.Call(context.Background(), "get_bed", map[string]any{"id": 3})
	fmt.Println(result.Text)
	// Output:
	// get_bed GET /beds/{id}
	// <untrusted_api_response>
	// {"id":"3","password":"[toolgate:redacted]"}
	// </untrusted_api_response>
}

func ExampleServer_Handler() {
	handler, err := openGarden().Handler()
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/agents/mcp", handler)
	host := httptest.NewServer(mux)
	defer host.Close()

	printTools(&mcp.StreamableClientTransport{Endpoint: host.URL + "/agents/mcp"})
	// Output:
	// get_bed
	// read_result
}

func ExampleServer_AddTo() {
	own := mcp.NewServer(&mcp.Implementation{Name: "mine", Version: "1"}, nil)
	mcp.AddTool(own, &mcp.Tool{Name: "weather"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "rain"}}}, nil, nil
	})
	openGarden().AddTo(own)

	serverSide, clientSide := mcp.NewInMemoryTransports()
	go func() { _ = own.Run(context.Background(), serverSide) }()
	printTools(clientSide)
	// Output:
	// get_bed
	// read_result
	// weather
}

func printTools(transport mcp.Transport) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, nil).Connect(context.Background(), transport, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	for tool := range session.Tools(context.Background(), nil) {
		fmt.Println(tool.Name)
	}
}
