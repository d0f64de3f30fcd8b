// Package toolgate puts an HTTP API in front of AI agents as MCP tools.
//
// [Open] reads profiles, or an OpenAPI document alone. The [Server] that it returns lists
// and calls tools, serves them on stdio or HTTP, or adds them to an MCP server of your own.
// Every way goes through the same gates and secret removal as the command.
package toolgate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
	"github.com/toolgate-mcp/toolgate/internal/serve"
)

// Options say what to serve. Give Profiles or Spec; the rest may be zero.
type Options struct {
	// Profiles are files or built-in names.
	Profiles []string
	// Spec is an OpenAPI document's file or URL. With no profile, its reads are the tools, or with All every operation.
	Spec string
	All  bool
	// BaseURL replaces the profile's or the document's.
	BaseURL string
	// Set lays settings over the profiles, each as key=value: "api.headers.X-Key=${KEY}".
	Set []string
	// Env looks the profiles' variables up. Nil means the process's environment.
	Env func(name string) (string, bool)

	// Mode is auto, list or search. Empty means the profile's.
	Mode string
	// Groups and ReadOnly narrow the tools.
	Groups   []string
	ReadOnly bool
	// Lenient sends what the document's schemas would refuse. Gates still hold.
	Lenient bool

	// API, if set, is called in this process in place of the network.
	API http.Handler
	// Confirm shows a person the request of a confirm tool that [Server.Call] is about to
	// send, and reports whether they accept. With nil, such calls are refused.
	Confirm func(ctx context.Context, question string) bool
	// Log gets what was withheld and what failed, without secrets. Nil means slog's default.
	Log *slog.Logger
}

// Server is a loaded set of tools. It is safe for concurrent use.
type Server struct {
	config   gateway.Config
	gateway  *gateway.Gateway
	services *gateway.Services
	confirm  func(context.Context, string) bool
	mcp      func() *serve.Server
	handler  func() (http.Handler, error)
}

// Tool is a tool as a client is shown it.
type Tool struct {
	Name, Description string
	// InputSchema is the arguments' JSON Schema.
	InputSchema json.RawMessage
	// Route is the method and path, or empty for one of toolgate's own tools, such as read_result.
	Route    string
	ReadOnly bool
}

// Result is what a model would be given.
type Result struct {
	// Text holds the reply inside its untrusted-data tags, or the reason for a refusal.
	Text    string
	IsError bool
	// Status is the API's HTTP status, or 0 if it gave none.
	Status int
	// Image is a picture of the media type ImageType, or nil.
	Image     []byte
	ImageType string
}

// EnableScripts lets a [Server] offer run_read_script and run_write_script. Call it first in main:
// a script runs in a second process of your program, where this call runs it and never returns.
// Without it, no script tool is offered.
func EnableScripts() { sandbox.Main() }

// Open loads the profiles and their documents. Close the server when you are done with it.
func Open(ctx context.Context, o Options) (*Server, error) {
	config := gateway.Config{Mode: o.Mode, Groups: o.Groups, ReadOnly: o.ReadOnly, Lenient: o.Lenient, Handler: o.API}
	if err := config.Load(o.Profiles, o.profileOptions(), gateway.ForCalls); err != nil {
		return nil, err
	}
	log := cmp.Or(o.Log, slog.Default())
	services, err := gateway.NewServices(config.Server(), log.Handler())
	if err != nil {
		return nil, err
	}
	g, err := gateway.Open(ctx, config, services)
	if err != nil {
		return nil, errors.Join(err, services.Close())
	}
	g.Report()

	s := &Server{config: config, gateway: g, services: services, confirm: o.Confirm}
	s.mcp = sync.OnceValue(s.newMCP)
	s.handler = sync.OnceValues(s.newHandler)
	return s, nil
}

func (o Options) profileOptions() profile.Options {
	set := slices.Clone(o.Set)
	if o.Spec != "" {
		set = append(set, "api.spec="+o.Spec)
	}
	if o.BaseURL != "" {
		set = append(set, "api.url="+o.BaseURL)
	}
	return profile.Options{Env: o.Env, Set: set, All: o.All}
}

func (s *Server) newMCP() *serve.Server {
	server := serve.New(s.config, s.services)
	server.Use(s.gateway)
	return server
}

func (s *Server) newHandler() (http.Handler, error) {
	if err := s.config.Check(gateway.ForHTTP); err != nil {
		return nil, err
	}
	return s.mcp().Handler()
}

// Tools returns the tools that a client is shown. In search mode, those are the ones that find and call the rest.
func (s *Server) Tools() []Tool {
	var tools []Tool
	for _, listing := range s.gateway.List(access.Local()) {
		t := Tool{
			Name:        listing.Name,
			Description: listing.Description,
			InputSchema: slices.Clone(listing.InputSchema),
			ReadOnly:    listing.Hints.ReadOnly,
		}
		if listing.Tool != nil {
			t.Route = listing.Tool.Operation.String()
		}
		tools = append(tools, t)
	}
	return tools
}

// Call calls a tool, listed or not, with arguments that encode to a JSON object, such as a map or a [json.RawMessage].
// A refusal or an API's error is a [Result] with IsError; the error is only for arguments that do not encode.
func (s *Server) Call(ctx context.Context, name string, arguments any) (Result, error) {
	data, err := json.Marshal(arguments)
	if err != nil {
		return Result{}, fmt.Errorf("the arguments of %s: %w", name, err)
	}
	var ask func(string) bool
	if s.confirm != nil {
		ask = func(question string) bool { return s.confirm(ctx, question) }
	}
	out := s.gateway.CallAsking(ctx, gateway.Call{Caller: access.Local(), Name: name, Arguments: data}, ask)
	return Result{Text: out.Text, IsError: out.IsError, Status: out.Status, Image: out.Image, ImageType: out.ImageType}, nil
}

// Handler returns MCP over streamable HTTP at any path that ends in /mcp, with /health, /ready, /metrics,
// /approvals and OAuth metadata. Its callers are the profile's server.keys and server.oauth; with none,
// it answers only loopback.
func (s *Server) Handler() (http.Handler, error) { return s.handler() }

// Serve speaks MCP to one client on a pair of streams, such as standard input and output, until in or the context ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.mcp().Stdio(ctx, in, out)
}

// AddTo adds the tools, resources and prompts to a server of your own, which then decides who may call.
func (s *Server) AddTo(server *mcp.Server) { serve.AddTo(server, s.gateway) }

// Close releases connections and the audit file.
func (s *Server) Close() error {
	s.gateway.Close()
	return s.services.Close()
}
