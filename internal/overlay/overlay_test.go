package overlay

import (
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

func apply(document, actions string) (result string, unmatched []string, err error) {
	root, err := jsontree.ParseFile([]byte(document), 100)
	if err != nil {
		return "", nil, err
	}
	o, err := Parse("fix.yaml", []byte("overlay: 1.1.0\nactions: ["+actions+"]"))
	if err == nil {
		unmatched, err = o.Apply(root)
	}
	return root.String(), unmatched, err
}

func TestApply(t *testing.T) {
	for _, tt := range []struct{ name, document, actions, want string }{
		{"objects merge", "a: {b: 1, c: [1]}", "{target: $.a, update: {b: 2, c: [2], d: 3}}", `{"a":{"b":2,"c":[1,2],"d":3}}`},
		{"arrays grow", "a: [1]", "{target: $.a, update: {b: 1}}, {target: $.a, update: [2, 3]}", `{"a":[1,{"b":1},2,3]}`},
		{"a primitive is replaced", "a: 1", "{target: $.a, update: x}", `{"a":"x"}`},
		{"items go together", "a: [1, 2, 3, 4]", "{target: '$.a[?@<4]', remove: true}", `{"a":[4]}`},
		{"remove outranks update", "a: {}", "{target: $.a, remove: true, update: {b: 1}}", `{}`},
		{"a repeated key is removed whole", "a: 1\na: 2", "{target: $.a, remove: true}", `{}`},
		{"a move", "a: {x: 1}\nb: {}", "{target: $.b, copy: $.a}, {target: $.a, remove: true}", `{"b":{"x":1}}`},
		{"a copy into itself", "a: {b: {}}", "{target: $.a.b, copy: $.a}", `{"a":{"b":{"b":{}}}}`},
		{"a target matched twice changes once", "a: []", `{target: "$['a','a']", update: 1}`, `{"a":[1]}`},
		{"targets share nothing", "a: {}\nb: {}", "{target: $.*, update: {c: []}}, {target: $.a.c, update: 1}", `{"a":{"c":[1]},"b":{"c":[]}}`},
		{"aliases share nothing", "a: &x {}\nb: *x", "{target: $.a, update: {c: 1}}", `{"a":{"c":1},"b":{}}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got, unmatched, err := apply(tt.document, tt.actions); got != tt.want || unmatched != nil || err != nil {
				t.Errorf("got %s, %v, %v; want %s", got, unmatched, err, tt.want)
			}
		})
	}
}

func TestUnmatchedActionsAreReported(t *testing.T) {
	_, unmatched, err := apply("a: 1", "{target: $.b, remove: true, x-optional: true}, {target: $.c, remove: true}")
	if err != nil || len(unmatched) != 1 || unmatched[0] != "overlay fix.yaml, action 2 ($.c): its target matches nothing; correct or remove it, or add x-optional: true" {
		t.Errorf("got %q, %v", unmatched, err)
	}
}

func TestRefusals(t *testing.T) {
	for actions, want := range map[string]string{
		"{target: $.a, remov: true}":          `did you mean "remove"`,
		"{target: $.a, remove: yes}":          "true or false",
		"{target: $./a, remove: true}":        "['key']",
		"{remove: true}":                      "action 1: target",
		"{target: $, remove: true}":           "whole document",
		"{target: $.a, update: 1, copy: $.b}": "both update and copy",
		"{target: $.a, copy: $.*}":            "selects 2 values",
		"{target: $.b, update: [1]}":          "cannot merge",

		strings.Repeat("{target: $.a, copy: $.a},", 60): "adds over 256 MB",
	} {
		if _, _, err := apply("b: {}\na: ["+strings.Repeat("x", 1000)+"]", actions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v; want %q", actions, err, want)
		}
	}
	for text, want := range map[string]string{"openapi: 3.1.0": "not an OpenAPI Overlay", "overlay: 1.10.0": "not an OpenAPI Overlay", "overlay: 1.0": "no list of actions"} {
		if _, err := Parse("fix.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", text, err, want)
		}
	}
}
