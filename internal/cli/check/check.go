// Package check finds what is wrong with a profile or its document, and what has changed since a review.
//
// An error costs a tool, leaves a guard idle or is unreviewed. All else is advice.
package check

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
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
func (o *Outcome) Count(level Level) (n int) {
	for _, f := range o.Findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

// Stopped returns the outcome for profiles with which no server would start.
func Stopped(err error) *Outcome {
	o := &Outcome{}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		o.Findings = append(o.Findings, Finding{Level: Error, Kind: "profile", Message: strings.TrimSpace(line)})
	}
	return o
}

// checker adds findings about one profile.
type checker struct {
	*Outcome
	api *gateway.API
}

func (c checker) add(level Level, kind, tool, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{Level: level, Kind: kind, Profile: c.api.Profile.Name, Tool: tool, Message: fmt.Sprintf(format, args...)})
}

func (c checker) addAll(level Level, kind string, messages []string) {
	for _, message := range messages {
		c.add(level, kind, "", "%s", message)
	}
}

// Run checks a gateway that was opened without its lock files. With update it writes them.
func Run(g *gateway.Gateway, update bool) *Outcome {
	o := &Outcome{Tools: len(g.Tools), Findings: []Finding{}}
	var secrets []string
	listings := g.Listings()
	for i, a := range g.APIs {
		c := checker{o, a}
		secrets = append(secrets, a.Secrets()...)
		c.addAll(Error, "profile", a.Set.Faults)
		c.addAll(Error, "overlay", a.Document.Unmatched)
		c.addAll(Error, "document", a.Set.Defects)
		if slices.ContainsFunc(g.APIs[:i], func(b *gateway.API) bool {
			return a.Profile.Lock != "" && b.Profile.Lock == a.Profile.Lock && b.Profile.Name == a.Profile.Name
		}) {
			c.add(Error, "lock", "", "two profiles named %s share the lock file %s; rename one", a.Profile.Name, a.Profile.Lock)
		} else if a.Profile.Lock != "" {
			c.drift(update)
		}
		c.addAll(Advice, "setting", a.Warnings)
		c.tools(slices.DeleteFunc(slices.Clone(listings), func(l gateway.Listing) bool { return l.Tool.API != a }))
		c.addAll(Advice, "document", slices.Sorted(slices.Values(a.Document.Defects()))) // last, since parts are read as they are needed
	}
	checker{o, g.APIs[0]}.clients(g)
	cleaner := redact.New(redact.Rules{Values: secrets})
	for i := range o.Findings {
		o.Findings[i].Message = cleaner.Text(o.Findings[i].Message)
	}
	order := []Level{Error, Accepted, Advice}
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })
	return o
}

func (c checker) drift(update bool) {
	p := c.api.Profile
	file, err := lock.Read(p)
	if update && errors.Is(err, fs.ErrNotExist) {
		file, err = lock.New(p.Lock), nil
	}
	if err != nil {
		c.add(Error, "lock", "", "%v", err)
		return
	}
	snapshot, level := lock.Take(p, c.api.Document, c.api.Set), Error
	changes, err := file.Compare(snapshot)
	if err != nil && !update {
		c.add(Error, "lock", "", "%v", err)
	} else if update {
		file.Record(snapshot)
		if err := file.Save(); err != nil {
			c.add(Error, "lock", "", "%v", err)
		} else if level = Accepted; !slices.Contains(c.Written, string(p.Lock)) {
			c.Written = append(c.Written, string(p.Lock))
		}
	}
	for _, change := range changes {
		f := Finding{Level: level, Kind: change.Kind, Profile: p.Name, Message: change.String(), Drift: true}
		if change.Subject != lock.Never {
			f.Tool = change.Name
		}
		c.Findings = append(c.Findings, f)
	}
}
