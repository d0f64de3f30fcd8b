package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

func blanks() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*([\w-]+)\s*\}\}`) }

// Fill returns the prompt's text with the values in its blanks. A value is never read for blanks itself.
func (p *Prompt) Fill(values map[string]string) (string, error) {
	filled := map[string]string{}
	for _, a := range p.Arguments {
		if filled[a.Name] = cmp.Or(strings.TrimSpace(values[a.Name]), a.Default); a.Required && filled[a.Name] == "" {
			return "", fmt.Errorf("the prompt %s needs the argument %s", p.Name, a.Name)
		}
	}
	return blanks().ReplaceAllStringFunc(p.Text, func(blank string) string { return filled[strings.Trim(blank, "{} \t\r\n")] }), nil
}
