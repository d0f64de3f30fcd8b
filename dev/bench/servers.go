package main

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const (
	raisedRate = "1000000"
	// issueTool is the operation of the benchmark's own document that gets an issue.
	issueTool = "issues_get"
	// credential is made up. Only the loopback API sees it.
	credential = "b3nch-7c41e09a52d8f6"
)

// program says how to start a server, and how to talk to it.
type program struct {
	name string
	args []string
	env  []string
	// listen returns the further arguments that serve HTTP on a loopback port.
	listen    func(port string) []string
	issueTool string
	// bearer, unless it is "", is what HTTP callers present.
	bearer string
	// answersApart says that HTTP answers come on a GET stream, not in reply to their POST.
	answersApart bool
}

func (p program) named(name string) program {
	p.name = name
	return p
}

// serving is toolgate on any source.
func (b *bench) serving(source ...string) program {
	return program{
		name:      "toolgate",
		args:      slices.Concat([]string{b.binary, "serve", "--rate", raisedRate}, source),
		listen:    func(port string) []string { return []string{"--http", port} },
		issueTool: issueTool,
	}
}

// source makes every operation of a document a tool on the loopback API.
func (b *bench) source(document string) []string {
	const header = "Authorization: Bearer ${BENCH_TOKEN}"
	return []string{"--spec", document, "--all", "--base-url", b.api.URL, "--header", header}
}

func (b *bench) toolgate(document string, flags ...string) program {
	return b.serving(append(b.source(document), flags...)...)
}

func (b *bench) listing(document string, flags ...string) program {
	return b.toolgate(document, append(flags, "--mode", "list")...)
}

// earlier is the same program, run by the release that -release names.
func (b *bench) earlier(p program) program {
	p.name = "The earlier release"
	p.args = slices.Concat([]string{b.release}, p.args[1:])
	return p
}

func (b *bench) npmPeer(document string) program {
	const name = "@ivotoby/openapi-mcp-server"
	return program{
		name: "ivotoby",
		args: []string{
			testkit.Program(b, "node"), testkit.NPM(b, name+"/bin/mcp-server.js"),
			"-s", document, "-u", b.api.URL, "--disable-abbreviation", "--verbose=false",
		},
		listen: func(port string) []string {
			return []string{"--transport", "http", "--host", "127.0.0.1", "--port", port}
		},
		issueTool:    "issues-get",
		answersApart: true,
	}
}

// fastMCPScript takes a document, the API's URL and optionally a port. It runs FastMCP at its
// fastest: with no output validation, and with the YAML parser that is written in C.
const fastMCPScript = `
import sys, httpx, fastmcp

document, url, *port = sys.argv[1:]
with open(document, "rb") as file:
    if document.endswith(".yaml"):
        import yaml
        spec = yaml.load(file, yaml.CSafeLoader)
    else:
        import json
        spec = json.load(file)

server = fastmcp.FastMCP.from_openapi(spec, client=httpx.AsyncClient(base_url=url), validate_output=False)
if port:
    server.run(show_banner=False, transport="http", host="127.0.0.1", port=int(port[0]), json_response=True)
else:
    server.run(show_banner=False)
`

func (b *bench) fastMCP(document string) program {
	return program{
		name:      "FastMCP",
		args:      []string{testkit.Tools(b, "fastmcp/bin/python"), "-c", fastMCPScript, document, b.api.URL},
		env:       []string{"FASTMCP_CHECK_FOR_UPDATES=off", "FASTMCP_LOG_LEVEL=ERROR"},
		listen:    func(port string) []string { return []string{port} },
		issueTool: issueTool,
	}
}

// sdkProxy shows what the SDK alone costs.
func (b *bench) sdkProxy() program {
	return program{
		name:      "A bare proxy on the Go SDK",
		args:      []string{b.build("dev/bench/sdkproxy"), b.api.URL},
		listen:    func(port string) []string { return []string{"127.0.0.1:" + port} },
		issueTool: issueTool,
	}
}
