package draft

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// field is an argument of a tool, or a property of one.
type field struct {
	// name is how a guard names the field, and words are those of the API's own name for it.
	name       string
	words      []string
	schema     *schema.Schema
	isRequired bool
	isInBody   bool
}

// fieldsOf returns a tool's arguments and their properties. It does not go deeper, since fields that steer
// a request are near its top, while those of a stored object go on for thousands.
func fieldsOf(t *tool.Tool) []field {
	var fields []field
	for _, a := range t.Arguments {
		isInBody := a.In == openapi.InBody
		own := field{name: a.Name, words: words.Split(a.Key), schema: a.Schema, isRequired: a.Required, isInBody: isInBody}
		if a.Key != "" {
			fields = append(fields, own)
		}
		shape := a.Schema.Simplified()
		if !shape.Is(schema.Object) || own.skipsACheck() {
			continue
		}
		for _, p := range shape.Properties {
			if p.Schema.Shape().ReadOnly {
				continue
			}
			fields = append(fields, field{
				name:       a.Name + "." + p.Name,
				words:      words.Split(p.Name),
				schema:     p.Schema,
				isRequired: slices.Contains(shape.Required, p.Name),
				isInBody:   true,
			})
		}
	}
	return fields
}

// LikelyBypasses returns a tool's optional fields that look like ways around a check.
func LikelyBypasses(t *tool.Tool) []string {
	var names []string
	for _, f := range fieldsOf(t) {
		if f.skipsACheck() && !f.isRequired {
			names = append(names, f.name)
		}
	}
	return names
}

// SecretSwitches returns a tool's fields with which an agent could ask for secrets.
func SecretSwitches(t *tool.Tool) []string {
	var names []string
	for _, f := range fieldsOf(t) {
		if f.showsSecrets() || f.hidesSecrets() || f.offersSecrets() {
			names = append(names, f.name)
		}
	}
	return names
}

// skipsACheck reports whether a field's name suggests that it gets around a check.
func (f field) skipsACheck() bool {
	const (
		forcing   vocabulary = "force bypass sudo impersonate unsafe insecure"
		alone     vocabulary = "override admin approve approved"
		claiming  vocabulary = "is as"
		ranks     vocabulary = "admin approved superuser"
		automated vocabulary = "approve merge deploy publish"
		skipping  vocabulary = "skip ignore disable override"
		checks    vocabulary = "review reviews approval approvals check checks validation verification verify " +
			"confirmation protection policy ci"
	)
	switch {
	case forcing.hasAny(f.words):
		return true
	case len(f.words) == 1:
		return alone.hasAny(f.words)
	case len(f.words) == 2 && claiming.hasAny(f.words) && ranks.hasAny(f.words):
		return true
	case slices.Contains(f.words, "auto") && automated.hasAny(f.words):
		return true
	}
	return skipping.hasAny(f.words) && checks.hasAny(f.words)
}

// sensitive are the words that a switch uses for secrets, beside the secrets' own names.
const sensitive vocabulary = "sensitive token tokens"

// showsSecrets reports whether a field asks for the secrets that a reply would lack, as include_secrets does.
func (f field) showsSecrets() bool {
	const (
		revealing vocabulary = "reveal unmask unmasked unredacted decrypt decrypted decryption"
		showing   vocabulary = "include show with return expose fetch display"
	)
	if revealing.hasAny(f.words) {
		return true
	}
	return showing.has(firstOf(f.words)) && (namesSecret(f.words) || sensitive.hasAny(f.words))
}

// hidesSecrets reports whether a field is a switch that shows secrets when it is false, as mask_secrets does.
func (f field) hidesSecrets() bool {
	const (
		masking vocabulary = "redact redacted"
		hiding  vocabulary = "hide mask redact exclude omit obfuscate"
	)
	if len(f.words) == 1 {
		return masking.hasAny(f.words)
	}
	return hiding.has(firstOf(f.words)) && (namesSecret(f.words) || sensitive.hasAny(f.words))
}

// offersSecrets reports whether a field chooses the parts of a reply and secrets are one, as in expand=secrets.
func (f field) offersSecrets() bool {
	const choosing vocabulary = "include expand embed with show view fields"
	if !choosing.has(lastOf(f.words)) {
		return false
	}
	shape := f.schema.Simplified()
	if shape.Items != nil {
		shape = shape.Items.Simplified()
	}
	return slices.ContainsFunc(shape.Enum, func(value *jsontree.Node) bool {
		return namesSecret(words.Split(value.Text()))
	})
}

// onlyValue returns, as YAML, the one value that a required parameter can have.
func (f field) onlyValue() (string, bool) {
	if f.isInBody || !f.isRequired {
		return "", false
	}
	values := f.schema.Simplified().Enum
	if len(values) != 1 {
		return "", false
	}
	switch value := values[0]; value.Kind() {
	case jsontree.String:
		return literal(value.Text()), value.Text() != ""
	case jsontree.Number, jsontree.Bool:
		return value.String(), true
	default:
		return "", false
	}
}

func (f field) isBoolean() bool {
	return f.schema.Simplified().Is(schema.Boolean)
}

// defaultsTo reports whether the document gives the field this default, which is written as JSON.
func (f field) defaultsTo(value string) bool {
	given := f.schema.Simplified().Default
	return given != nil && given.String() == value
}
