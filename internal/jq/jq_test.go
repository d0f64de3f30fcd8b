package jq_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

func TestRun(t *testing.T) {
	options := jq.Options{
		Variables: []string{"given", "missing"},
		Tests:     map[string]func(string) bool{"loud": func(text string) bool { return strings.ToUpper(text) == text }},
	}
	input := jsontree.MustParse(`{"id":12345678901234567890,"list":["A","b",3],"key":"hunter22"}`)
	for source, want := range map[string]string{
		".id":                `12345678901234567890`,
		"[$given, $missing]": `[7,null]`,
		".list[] | loud":     `[true,false,false]`,
		"empty":              `[]`,
		"[env, $ENV]":        `[{},{}]`,
		".key.deeper":        jq.ErrMismatch.Error(),
		"error(.key)":        jq.ErrMismatch.Error(),
	} {
		program, err := jq.Compile(source, options)
		if err != nil {
			t.Fatal(err)
		}
		output, err := program.Run(t.Context(), input, jq.Variables{"given": jsontree.NewInt(7)})
		got := output.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %s; want %s", source, got, want)
		}
	}
}

func TestCompileRefusesWhatAProgramMayNotUse(t *testing.T) {
	for _, source := range []string{"$unknown", "input", `import "a" as a; .`, ".["} {
		if _, err := jq.Compile(source, jq.Options{}); err == nil {
			t.Errorf("%s compiles", source)
		}
	}
}

func TestAnEndlessProgramEndsWithItsContext(t *testing.T) {
	program, err := jq.Compile("last(repeat(1))", jq.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := program.Run(ctx, nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
