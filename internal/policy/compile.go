package policy

import (
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// A compiler makes one Policy, and keeps the first fault.
type compiler struct {
	policy *Policy
	// variables are the names of the lookups so far.
	variables []string
	fault     error
}

func (c *compiler) compile(at profile.Place, key, source string, variables []string) *jq.Program {
	program, err := jq.Compile(source, jq.Options{Variables: variables})
	if err != nil && c.fault == nil {
		c.fault = fmt.Errorf("%s: %s of the tool %s: %w; correct the jq program", at, key, c.policy.tool.Name, err)
	}
	c.policy.mentions.add(source)
	return program
}

func (c *compiler) addLookup(declared tool.Lookup) {
	lookup := Lookup{
		Name:     declared.Name,
		Tool:     declared.Tool,
		sources:  declared.Sources,
		programs: map[string]*jq.Program{},
	}
	for name, source := range declared.Written.Arguments {
		lookup.programs[name] = c.compile(declared.Written.At, "lookup."+declared.Name+".arguments", source, nil)
	}
	for _, source := range declared.Sources {
		c.policy.mentions.addPlace(source)
	}
	c.policy.lookups = append(c.policy.lookups, lookup)
	c.variables = append(c.variables, declared.Name)
}

func (c *compiler) addGuards(guards profile.Guards) {
	p := c.policy
	for _, written := range guards.Rules {
		program := c.compile(written.At, "rules.require", written.Require, c.variables)
		p.rules = append(p.rules, rule{Rule: written, program: program})
		var own mentions
		own.add(written.Require)
		for _, path := range own.paths {
			if path[0] == inBody && len(path) > 1 {
				p.judgedInBody = append(p.judgedInBody, path[1:])
			}
		}
	}
	if guards.Ask != "" {
		p.asks = append(p.asks, c.compile(p.tool.Entry.At, "ask", guards.Ask, c.variables))
	}
}

func (c *compiler) joinRules() {
	p := c.policy
	if len(p.rules) == 0 || c.fault != nil {
		return
	}
	var tests []string
	for _, r := range p.rules {
		// The line breaks end a comment that a program may finish with.
		tests = append(tests, "["+r.Require+"\n\n] == [true]")
	}
	p.allRules = c.compile(p.rules[0].At, "rules.require", strings.Join(tests, " and "), c.variables)
}

func (c *compiler) addBudget(written *profile.Budget) {
	b := budget{Budget: written}
	if written.Sum != "" {
		b.sum = c.compile(written.At, "budgets.sum", written.Sum, c.variables)
	}
	c.policy.budgets = append(c.policy.budgets, b)
}
