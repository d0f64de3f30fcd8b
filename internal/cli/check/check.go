// Package check finds what is wrong with a profile or its document, and what has changed since a review.
//
// An error is whatever costs a tool, leaves a guard idle or has not been reviewed. All else is advice.
// It reads the document and the lock file and calls no operation, so it cannot tell whether the document is true.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Level is how much a finding weighs.
type Level string

// The levels. Accepted is a change that has just been recorded in the lock file.
const (
	Error    Level = "error"
	Accepted Level = "accepted"
	Advice   Level = "advice"
)

// Finding is one thing found.
type Finding struct {
	Level   Level  `json:"level"`
	Kind    string `json:"kind"`
	Profile string `json:"profile,omitempty"`
	// Tool is the name of the tool or the URI of the resource, where a finding is known to be about one.
	Tool    string `json:"tool,omitempty"`
	Message string `json:"message"`
	// Drift says that it is a difference from the lock file.
	Drift bool `json:"drift,omitempty"`
}

// Outcome is the findings, errors first.
type Outcome struct {
	Tools    int       `json:"tools"`
	Findings []Finding `json:"findings"`
	// Written are the lock files that were saved.
	Written []string `json:"written,omitempty"`
}

// Count returns the number of findings of a level.
func (o *Outcome) Count(level Level) int {
	count := 0
	for _, f := range o.Findings {
		if f.Level == level {
			count++
		}
	}
	return count
}

// guardKind is advice that says how far a guard reaches. A sound profile has some, so there is nothing to repair.
const guardKind = "guard"

// Passes reports whether there is no error, and if strict no advice that calls for a repair either.
func (o *Outcome) Passes(strict bool) bool {
	callsForRepair := func(f Finding) bool { return f.Level == Advice && f.Kind != guardKind }
	if strict && slices.ContainsFunc(o.Findings, callsForRepair) {
		return false
	}
	return o.Count(Error) == 0
}

// Stopped returns the outcome for profiles with which no server would start.
func Stopped(err error) *Outcome {
	o := &Outcome{}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		o.Findings = append(o.Findings, Finding{Level: Error, Kind: "profile", Message: strings.TrimSpace(line)})
	}
	return o
}

// Run checks a gateway that was opened without its lock files. With update it writes them.
func Run(g *gateway.Gateway, update bool) *Outcome {
	o := &Outcome{Tools: len(g.Tools), Findings: []Finding{}}
	listings := g.Listings()
	for i, api := range g.APIs {
		c := checker{outcome: o, api: api}
		c.addAll(Error, "profile", api.Set.Faults)
		c.addAll(Error, "overlay", api.Document.Unmatched)
		c.addAll(Error, "document", api.Set.Defects)
		c.checkLock(g.APIs[:i], update)
		c.addAll(Advice, guardKind, api.Set.Advice)
		c.addAll(Advice, "setting", api.Warnings)
		c.checkTools(listings)
		// A document's parts are read as they are needed, so its lesser defects are known only now.
		c.addAll(Advice, "document", slices.Sorted(slices.Values(api.Document.Defects())))
	}
	checkForClients(o, g)
	checkApprovers(o, g)
	checkLogin(o, g)
	o.removeSecrets(g)
	o.sortByLevel()
	return o
}

func (o *Outcome) removeSecrets(g *gateway.Gateway) {
	var secrets []string
	for _, api := range g.APIs {
		secrets = append(secrets, api.Secrets()...)
	}
	redactor := redact.New(redact.Rules{Values: secrets})
	for i := range o.Findings {
		o.Findings[i].Message = redactor.Text(o.Findings[i].Message)
	}
}

func (o *Outcome) sortByLevel() {
	order := []Level{Error, Accepted, Advice}
	slices.SortStableFunc(o.Findings, func(a, b Finding) int {
		return slices.Index(order, a.Level) - slices.Index(order, b.Level)
	})
}

// checker adds findings about one profile to an outcome.
type checker struct {
	outcome *Outcome
	api     *gateway.API
}

// add adds a finding. toolName is "" for one that is about no single tool.
func (c checker) add(level Level, kind, toolName, format string, args ...any) {
	c.outcome.Findings = append(c.outcome.Findings, Finding{
		Level:   level,
		Kind:    kind,
		Profile: c.api.Profile.Name,
		Tool:    toolName,
		Message: fmt.Sprintf(format, args...),
	})
}

func (c checker) addAll(level Level, kind string, messages []string) {
	for _, message := range messages {
		c.add(level, kind, "", "%s", message)
	}
}
