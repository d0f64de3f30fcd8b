// Package jq compiles and runs the jq programs that a profile holds.
//
// A program cannot reach the environment, files or further input, numbers keep every digit, and
// no error from a run quotes the data, which may hold secrets. A run is bounded in time and in
// its number of outputs, but not in memory, so programs must come from the operator.
package jq

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/itchyny/gojq"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

const (
	timeLimit  = 10 * time.Second
	maxOutputs = 5_000_000
)

// The reasons for which a run fails, besides the end of its context.
var (
	ErrMismatch       = errors.New("the program does not fit its input")
	ErrTooSlow        = fmt.Errorf("the program ran for more than %s", timeLimit)
	ErrTooManyOutputs = fmt.Errorf("the program gave more than %d values", maxOutputs)
)

// Options say what a program may use besides its input and jq's own functions.
type Options struct {
	// Variables are the names of the variables, without the dollar sign.
	Variables []string
	// Tests are further functions that take no arguments. Each is false for an input that is not a string.
	Tests map[string]func(text string) bool
}

// Variables hold the values of a program's variables, by name. One that is missing is null.
type Variables map[string]*jsontree.Node

// Program is a compiled jq program. It is safe for concurrent use.
type Program struct {
	code      *gojq.Code
	variables []string
}

// Compile checks and compiles a program. Using a variable or function that does not exist is an error.
func Compile(source string, options Options) (*Program, error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range options.Variables {
		names = append(names, "$"+name)
	}
	settings := []gojq.CompilerOption{gojq.WithVariables(names)}
	for name, test := range options.Tests {
		settings = append(settings, gojq.WithFunction(name, 0, 0, func(input any, _ []any) any {
			text, isText := input.(string)
			return isText && test(text)
		}))
	}
	code, err := gojq.Compile(query, settings...)
	if err != nil {
		return nil, err
	}
	return &Program{code: code, variables: options.Variables}, nil
}

// Run returns a program's output. If it gives several values, or none, they come as an array.
func (p *Program) Run(ctx context.Context, input *jsontree.Node, variables Variables) (*jsontree.Node, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, ErrTooSlow)
	defer cancel()
	values := make([]any, len(p.variables))
	for i, name := range p.variables {
		values[i] = variables[name].Any()
	}
	outputs, err := collect(p.code.RunWithContext(ctx, input.Any(), values...))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(outputs) == 1 {
		return toTree(outputs[0])
	}
	return toTree(outputs)
}

func collect(results gojq.Iter) ([]any, error) {
	outputs := []any{}
	for len(outputs) <= maxOutputs {
		output, ok := results.Next()
		if !ok {
			return outputs, nil
		}
		if _, failed := output.(error); failed {
			return nil, ErrMismatch // gojq's own message quotes the value
		}
		outputs = append(outputs, output)
	}
	return nil, ErrTooManyOutputs
}

func toTree(output any) (*jsontree.Node, error) {
	data, err := gojq.Marshal(output)
	if err != nil {
		return nil, ErrMismatch
	}
	tree, err := jsontree.Parse(data, jsontree.MaxDepth)
	if err != nil {
		return nil, ErrMismatch
	}
	return tree, nil
}
