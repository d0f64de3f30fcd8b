package gateway

import (
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

const (
	readScriptDescription = "Runs JavaScript (an async function's body) and gives what it returns, " +
		"so that data stays out of your context. Use it to count, filter, join or search. " +
		"`await tools.NAME({...})` gives a reading tool's whole reply, or throws {status,body}. " +
		"`tools.NAME.all({...})` gives the items of every page, or throws. " +
		"`tools.describe_tool({name})` shows a reply's fields. " +
		"Promise.all, console.log, and toBase64/fromBase64 (UTF-8) work."
	writeScriptDescription = "As run_read_script, with writes too. " +
		"Do a whole job in one script and return only a summary; writes in one Promise.all need a person only once."

	scriptSchema = `{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}`

	// mostComputing is the part of limits.script_time in which a script may compute, not wait.
	mostComputing = 10 * time.Second
)

// scriptReach is which of an API's tools a script can call. Each includes those before it.
type scriptReach int

const (
	reachesNothing scriptReach = iota
	reachesReads
	reachesWrites
)

// reachOf returns what the profile allows scripts, or the default.
func (g *Gateway) reachOf(a *API) scriptReach {
	const readResultAndScript = 2
	switch setting := a.Profile.Scripts; {
	case setting == "off" || !script.IsEnabled():
		return reachesNothing
	case setting == "read":
		return reachesReads
	case setting == "write" || g.Searching:
		return reachesWrites
	case len(g.Tools)+readResultAndScript <= MostListed:
		return reachesReads
	}
	return reachesNothing
}

// offersScripts reports whether some API lets scripts go this far.
func (g *Gateway) offersScripts(reach scriptReach) bool {
	return slices.ContainsFunc(g.APIs, func(a *API) bool { return g.reachOf(a) >= reach })
}

// reachNeededBy returns what a script needs to call a tool.
func reachNeededBy(t *Tool) scriptReach {
	if t.Hints.ReadOnly {
		return reachesReads
	}
	return reachesWrites
}

// scriptLimits returns the smallest of the limits of the APIs that scripts reach.
func (g *Gateway) scriptLimits() script.Limits {
	var limits *script.Limits
	for _, a := range g.APIs {
		if g.reachOf(a) == reachesNothing {
			continue
		}
		own := a.Profile.Limits
		if limits == nil {
			limits = &script.Limits{Calls: own.ScriptCalls, Time: own.ScriptTime, MemoryBytes: own.ScriptMemory}
		}
		limits.Calls = min(limits.Calls, own.ScriptCalls)
		limits.Time = min(limits.Time, own.ScriptTime)
		limits.MemoryBytes = min(limits.MemoryBytes, own.ScriptMemory)
	}
	limits.Computing = mostComputing
	limits.MessageBytes = g.config.CallBytes()
	return *limits
}
