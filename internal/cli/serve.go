package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/serve"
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
		config.Profiles[0].Secrets = append(slices.Clip(config.Profiles[0].Secrets), key)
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
	server := serve.New(config, services)
	transport := func(ctx context.Context) error {
		signal.Ignore(syscall.SIGPIPE) // a client that exits must not cut off the writes in flight
		in, restore := polled(s.system)
		defer restore()
		if _, isChosen := s.system.Env("GOMAXPROCS"); s.system.In == os.Stdin && !isChosen {
			go settleOnOneCore(ctx, server)
		}
		return server.Stdio(ctx, in, s.system.Out)
	}
	if address := config.Server().HTTP; address != "" {
		listener, err := server.Listen(address)
		if err != nil {
			return err
		}
		services.Log.Info("listening", "url", listener.URL)
		if transport = listener.Serve; listening != nil {
			go listening(listener.URL)
		}
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	// The gateway is kept while the transport drains, since calls may still be waiting for it.
	keeping, stopKeeping := context.WithCancel(context.WithoutCancel(ctx))
	defer stopKeeping()
	kept := make(chan error, 1)
	reloads := hangups(keeping)
	go func() {
		defer stop()
		kept <- server.Keep(keeping, reloads, func() (gateway.Config, error) { return s.loadForServing(names) })
	}()
	go collectLessOften(keeping, server)
	err = transport(serving)
	// Input that ends at once must not hide a fault of the profile or the document.
	waiting, stopWaiting := context.WithTimeout(ctx, 2*time.Second)
	defer stopWaiting()
	_, _ = server.Ready(waiting)
	stopKeeping()
	return errors.Join(<-kept, err)
}

// settleOnOneCore lets the start use every core, and the calls one. A single client's calls
// mostly wait, and waking a second core at each step of one adds a fifth to its CPU.
func settleOnOneCore(ctx context.Context, server *serve.Server) {
	if g, err := server.Ready(ctx); err == nil {
		g.List(access.Local())
		time.Sleep(100 * time.Millisecond) // for the first list to go out
		runtime.GOMAXPROCS(1)
	}
}

// collectLessOften holds pages that are never touched, once the start is over. With a small
// document the heap is so small that collecting it takes a seventh of a call's CPU.
func collectLessOften(ctx context.Context, server *serve.Server) {
	if _, err := server.Ready(ctx); err == nil {
		time.Sleep(time.Second)
		ballast := make([]byte, 8<<20)
		<-ctx.Done()
		runtime.KeepAlive(ballast)
	}
}

func hangups(ctx context.Context) <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { signal.Stop(signals) })
	return signals
}
