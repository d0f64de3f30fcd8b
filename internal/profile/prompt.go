package profile

import (
	"fmt"
	"regexp"
	"strings"
)

// Prompt is a text that a person can pick in a client.
type Prompt struct {
	At          Place
	Name        string           `key:"name" doc:"The prompt's name."`
	Title       string           `key:"title" doc:"A name for people."`
	Description string           `key:"description" doc:"What it is for."`
	Arguments   []PromptArgument `key:"arguments" doc:"What the person fills in."`
	Text        string           `key:"text" doc:"The message, with {{name}} for each argument."`
}

// PromptArgument is a value that the person fills in.
type PromptArgument struct {
	Name        string `key:"name" doc:"The argument's name."`
	Description string `key:"description" doc:"What to fill in."`
	Required    bool   `key:"required" doc:"It cannot be left out."`
	Default     string `key:"default" doc:"The text when it is left out."`
}

// placeholderPattern matches {{name}}.
func placeholderPattern() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*[\w-]+\s*\}\}`) }

func placeholderName(placeholder string) string {
	return strings.TrimSpace(strings.Trim(placeholder, "{}"))
}

// Fill returns the prompt's text with a value for each placeholder. A value is never read for placeholders itself.
func (p *Prompt) Fill(given map[string]string) (string, error) {
	values := map[string]string{}
	for _, a := range p.Arguments {
		value := strings.TrimSpace(given[a.Name])
		if value == "" {
			value = a.Default
		}
		if value == "" && a.Required {
			return "", fmt.Errorf("the prompt %s needs the argument %s", p.Name, a.Name)
		}
		values[a.Name] = value
	}
	fill := func(placeholder string) string { return values[placeholderName(placeholder)] }
	return placeholderPattern().ReplaceAllStringFunc(p.Text, fill), nil
}
