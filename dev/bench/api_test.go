package main

import (
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
)

func TestOnlyTheRightDataPasses(t *testing.T) {
	const (
		sent  = `{"serial":7,"items":[{"a":1},{"a":2}]}`
		first = `{"serial":7,"items":[{"a":1}]}`
	)
	cut := func(page string) string {
		return "<untrusted_api_response>\n" + page + "\n</untrusted_api_response>\nTo go on, call read_result with " + `{"handle":"h"}`
	}
	for _, tt := range []struct {
		name   string
		check  func()
		passes bool
	}{
		{"other spacing", func() { wantJSON(`{"serial": 7, "items": [{"a": 1}, {"a": 2}]}`, sent) }, true},
		{"a first page", func() { wantJSON(cut(first), sent) }, true},
		{"a part with no way on", func() { wantJSON(first, sent) }, false},
		{"another call's reply", func() { wantJSON(cut(`{"serial":8,"items":[{"a":1}]}`), sent) }, false},
		{"a call that stays away from the API", func() { new(api).fetch(new(reply), func(object) string { return sent }) }, false},
	} {
		if err := scope.Catch(tt.check); (err == nil) != tt.passes {
			t.Errorf("%s: got %v; want passing to be %v", tt.name, err, tt.passes)
		}
	}
}
