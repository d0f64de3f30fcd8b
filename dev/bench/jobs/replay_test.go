package jobs

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func fenced(data string) string {
	return "<untrusted_api_response>\n" + data + "\n</untrusted_api_response>"
}

func TestOnlyAFaithfulReplayPasses(t *testing.T) {
	const seen = `{"a":1,"b":2,"at":"2026-03-01T02:00:00Z"}`
	reading := job{wording: "Count.", answer: map[string]int{"a": 1, "b": 2}}
	writing := func(state error) job { return job{wording: "Count.", checkState: func() error { return state }} }
	for _, tt := range []struct {
		name   string
		job    job
		answer string
		now    call
		passes bool
	}{
		{"the same data", reading, `{"b":2,"a":1}`, call{Result: fenced(seen)}, true},
		{"another note", reading, `{"a":1,"b":2}`, call{Result: fenced(seen) + "\nA note."}, true},
		{"another order and time", reading, `{"a":1,"b":2}`,
			call{Result: fenced(`{"at":"2027-01-01T00:00:00.5Z","b":2,"a":1}`)}, true},
		{"other data", reading, `{"a":1,"b":2}`, call{Result: fenced(strings.Replace(seen, ":2", ":3", 1))}, false},
		{"a wrong answer", reading, `{"a":2,"b":1}`, call{Result: fenced(seen)}, false},
		{"no answer", reading, ``, call{Result: fenced(seen)}, false},
		{"another question", job{wording: "Add.", answer: 3}, `3`, call{Result: fenced(seen)}, false},
		{"a write that was made", writing(nil), `"done"`, call{Result: "made"}, true},
		{"a write that was lost", writing(errors.New("lost")), `"done"`, call{Result: fenced(seen)}, false},
		{"a call that now fails", writing(nil), `"done"`, call{Result: fenced(seen), IsError: true}, false},
	} {
		recorded := attempt{Wording: "Count.", Turns: [][]call{{{Result: fenced(seen)}}}, Answer: []byte(tt.answer)}
		again := repeat(recorded, func(string, json.RawMessage) call { return tt.now })
		if err := tt.job.checkReplay(recorded, again); (err == nil) != tt.passes {
			t.Errorf("%s: got %v; want passing to be %v", tt.name, err, tt.passes)
		}
	}
}

func TestAReplayUsesTheNewIDs(t *testing.T) {
	const (
		oldResult = `11111111-1111-1111-1111-111111111111, read on with {"handle":"old"}`
		newResult = `22222222-2222-2222-2222-222222222222, read on with {"handle":"new"}`
	)
	recorded := attempt{Turns: [][]call{
		{{Arguments: []byte(`{}`), Result: oldResult}},
		{{Arguments: []byte(`["old","11111111-1111-1111-1111-111111111111"]`)}},
	}}
	again := repeat(recorded, func(_ string, arguments json.RawMessage) call {
		return call{Arguments: arguments, Result: newResult}
	})
	const want = `["new","22222222-2222-2222-2222-222222222222"]`
	if got := string(again.Turns[1][0].Arguments); got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}
