// Command toolgate puts an HTTP API in front of AI agents as MCP tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/toolgate-mcp/toolgate/internal/cli"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
)

func main() {
	sandbox.Main() // in a process that was started to run a script, it does not return
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	system := cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Env: os.LookupEnv}
	os.Exit(cli.Run(ctx, os.Args[1:], system))
}
