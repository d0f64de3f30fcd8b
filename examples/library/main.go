// Command library shows toolgate as a library: an API in the same process becomes tools.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/toolgate-mcp/toolgate"
)

const document = `
openapi: 3.1.0
info: {title: Garden, version: "1"}
paths:
  /beds/{id}:
    get:
      operationId: getBed
      summary: Shows one bed
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
`

func main() {
	toolgate.EnableScripts()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	api := http.NewServeMux()
	api.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, document) })
	api.HandleFunc("GET /beds/3", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"id": 3, "crop": "beans", "valveToken": "h7Kq2mVx9"}`)
	})

	server, err := toolgate.Open(ctx, toolgate.Options{Spec: "http://localhost/openapi.yaml", API: api})
	if err != nil {
		return err
	}
	defer func() { _ = server.Close() }()

	for _, tool := range server.Tools() {
		fmt.Printf("%s: %s\n", tool.Name, tool.Description)
	}
	result, err := server.Call(ctx, "get_bed", map[string]any{"id": 3})
	fmt.Println(result.Text)
	return err
}
