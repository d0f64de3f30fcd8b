package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/serve"
	"github.com/toolgate-mcp/toolgate/internal/tuning"
)

func serveCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve SOURCE",
		Short: "Serve the tools over MCP, on stdio or HTTP",
		Long: `Serve the tools over MCP: on stdio, or with --http at /mcp.

Over HTTP, callers are the profile's server.keys and server.oauth, or else the bearer key in
` + access.KeyVariable + `. With none, only loopback is served. SIGHUP reloads, and SIGTERM drains.`,
		Example: `  toolgate serve toolgate.yaml
  toolgate serve --spec openapi.yaml --base-url http://localhost:3000 --all
  ` + access.KeyVariable + `=$(openssl rand -hex 32) toolgate serve toolgate.yaml --http 0.0.0.0:8080`,
	}
	s := newSource(cmd, system)
	s.addCallFlags(cmd)
	s.setting(cmd, "http", "ADDR", "server.http", "serve streamable HTTP on HOST:PORT; a port alone is on loopback")
	s.setting(cmd, "rate", "N", "server.rate", "calls a second for each caller; 0 for no limit (default 1000)")
	cmd.RunE = func(cmd *cobra.Command, names []string) error { return s.serve(cmd.Context(), names, nil) }
	return cmd
}

// loadForServing reads the profiles, and over HTTP adds the key in the environment if they name no callers.
func (s *source) loadForServing(names []string) (gateway.Config, error) {
	config, err := s.load(names, gateway.ForCalls)
	if err != nil || config.Server().HTTP == "" {
		return config, err
	}
	server := config.Server()
	if key, isSet := s.system.Env(access.KeyVariable); isSet && len(server.Keys) == 0 {
		key = strings.TrimSpace(key)
		server.Keys = []profile.Key{{At: profile.Place{File: access.KeyVariable}, Name: "default", Key: key, Metrics: true}}
		first := config.Profiles[0]
		first.Secrets = append(slices.Clip(first.Secrets), key)
	}
	return config, config.Check(gateway.ForHTTP)
}

// serve runs a server until the context or its input ends. Unless listening is nil, it runs beside an HTTP one.
func (s *source) serve(ctx context.Context, names []string, listening func(url string)) error {
	config, err := s.loadForServing(names)
	if err != nil {
		return err
	}
	services, err := s.services(&config)
	if err != nil {
		return err
	}
	defer func() { _ = services.Close() }()
	if err := services.Stores.Check(ctx); err != nil {
		return errors.New(services.Clean(err.Error()))
	}

	server := serve.New(config, services)
	transport := func(ctx context.Context) error { return s.serveStdio(ctx, server) }
	if address := config.Server().HTTP; address != "" {
		listener, err := server.Listen(address)
		if err != nil {
			return err
		}
		services.Log.Info("listening", "url", listener.URL)
		transport = listener.Serve
		if listening != nil {
			go listening(listener.URL)
		}
	}

	// Loading goes on while the transport drains, since calls may still be waiting for the gateway.
	loading, stopLoading := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLoading()
	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	reloads := hangups(loading)
	reread := func() (gateway.Config, error) { return s.loadForServing(names) }
	loadFault := make(chan error, 1)
	go func() {
		defer stopServing()
		loadFault <- server.Run(loading, reloads, reread)
	}()
	go limitHeap(loading, server, config.Server())

	transportErr := transport(serving)
	stopLoading()
	// A fault of the profile or the document is why the transport ended, so it comes first.
	return cmp.Or(<-loadFault, transportErr)
}

// serveStdio fails if the document never loaded, so that input which ends at once hides no fault.
func (s *source) serveStdio(ctx context.Context, server *serve.Server) error {
	const longestWait = 3 * time.Second
	signal.Ignore(syscall.SIGPIPE) // a client that exits must not cut off the writes in flight
	if err := server.Stdio(ctx, s.system.In, s.system.Out); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return server.CheckLoaded(ctx)
}

// limitHeap makes the memory budgets hold for the whole process, once the document has loaded.
func limitHeap(ctx context.Context, server *serve.Server, settings *profile.Server) {
	if server.AwaitGateway(ctx) {
		tuning.LimitHeap(settings.HeldBytes + settings.KeptBytes)
	}
}

// hangups returns the SIGHUPs that come until the context ends.
func hangups(ctx context.Context) <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { signal.Stop(signals) })
	return signals
}
