package jobs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer"
)

// Cost is what a job took of a model. Tokens are those of o200k_base.
type Cost struct {
	Job    string
	Turns  int
	Tokens int
}

// Outcome is what a recording cost when its calls were made again.
type Outcome struct {
	// ListTokens counts the server's instructions and its whole tool list.
	ListTokens int
	Jobs       []Cost
}

// Replay makes the calls of the recording with this name again, each job through a new toolgate.
// It fails t unless every job comes out right.
func (s Suite) Replay(t testing.TB, binary, name string) Outcome {
	path := recordingPath(t, name)
	recorded, err := readRecording(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(recorded.Jobs) != len(s.jobs) {
		t.Fatalf("%s has %d of the %d jobs; record it again", path, len(recorded.Jobs), len(s.jobs))
	}
	var outcome Outcome
	for i, j := range s.jobs {
		opened := s.connect(t, binary)
		outcome.ListTokens = countTokens(t, opened.toolList())
		again := repeat(recorded.Jobs[i], opened.call)
		opened.close()
		if err := j.checkReplay(recorded.Jobs[i], again); err != nil {
			t.Fatalf("%s: %s: %v", path, j.title, err)
		}
		outcome.Jobs = append(outcome.Jobs, Cost{Job: j.title, Turns: len(again.Turns), Tokens: tokensOf(t, again)})
	}
	return outcome
}

// These match the ids that differ in each run. The first group is the id.
var (
	uuid   = regexp.MustCompile(`([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	handle = regexp.MustCompile(`"handle":"(\w+)"`)
)

// repeat makes an attempt's calls again. Where the model copied an id from a result, it
// uses the id that now stands in the same place.
func repeat(recorded attempt, makeCall func(tool string, arguments json.RawMessage) call) attempt {
	again := attempt{Wording: recorded.Wording, Answer: recorded.Answer}
	newIDs := map[string]string{}
	for _, turn := range recorded.Turns {
		var calls []call
		for _, old := range turn {
			arguments := string(old.Arguments)
			for oldID, newID := range newIDs {
				arguments = strings.ReplaceAll(arguments, oldID, newID)
			}
			made := makeCall(old.Tool, json.RawMessage(arguments))
			calls = append(calls, made)
			pairIDs(newIDs, uuid, old.Result, made.Result)
			pairIDs(newIDs, handle, old.Result, made.Result)
		}
		again.Turns = append(again.Turns, calls)
	}
	return again
}

// pairIDs pairs the ids of one kind in a recorded result with those in the new one, in their order.
func pairIDs(newIDs map[string]string, kind *regexp.Regexp, oldResult, newResult string) {
	oldMatches := kind.FindAllStringSubmatch(oldResult, -1)
	newMatches := kind.FindAllStringSubmatch(newResult, -1)
	for i := range min(len(oldMatches), len(newMatches)) {
		oldID := oldMatches[i][1]
		if _, isPaired := newIDs[oldID]; !isPaired {
			newIDs[oldID] = newMatches[i][1]
		}
	}
}

// checkReplay says why a replay does not stand for what the model did.
//
// No model is there to answer again. So the recorded answer must be right, every call must succeed or fail as it
// did, and the last turn must bring the data that the model answered from. For a write, the service's state decides.
func (j job) checkReplay(recorded, again attempt) error {
	if recorded.Wording != j.wording {
		return fmt.Errorf("the model was asked %q; record it again", recorded.Wording)
	}
	for i, turn := range recorded.Turns {
		givesAnswer := i == len(recorded.Turns)-1 && j.checkState == nil
		for k, old := range turn {
			made := again.Turns[i][k]
			hasOtherData := givesAnswer && dataOf(made.Result) != dataOf(old.Result)
			if made.IsError != old.IsError || hasOtherData {
				return fmt.Errorf("turn %d: %s gives %.600q; the model saw %.600q", i+1, old.Tool, made.Result, old.Result)
			}
		}
	}
	return j.check(recorded.Answer)
}

// changing matches what else differs in each run: the times of objects, ports, and Kubernetes' count of writes.
var changing = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.+Z-]+"|127\.0\.0\.1:\d+|"resourceVersion":"\d+"`)

// dataOf returns the API's data in a result, without toolgate's notes and in a form that is the same in each run.
func dataOf(result string) string {
	data := result
	if _, fenced, isFenced := strings.Cut(result, "<untrusted_api_response>\n"); isFenced {
		data, _, _ = strings.Cut(fenced, "\n</untrusted_api_response>")
	}
	// Encoding it again sorts the keys, which a tally has in the order that it met them.
	var value any
	if json.Unmarshal([]byte(data), &value) == nil {
		sorted, _ := json.Marshal(value) // What was decoded can be encoded.
		data = string(sorted)
	}
	data = uuid.ReplaceAllString(data, "")
	return changing.ReplaceAllString(data, "")
}

// tokensOf counts each call's name, its arguments as compact JSON, and its result.
func tokensOf(t testing.TB, made attempt) int {
	tokens := 0
	for _, turn := range made.Turns {
		for _, c := range turn {
			var arguments bytes.Buffer
			if err := json.Compact(&arguments, c.Arguments); err != nil {
				t.Fatal(err)
			}
			tokens += countTokens(t, c.Tool+arguments.String()) + countTokens(t, c.Result)
		}
	}
	return tokens
}

func countTokens(t testing.TB, text string) int {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		t.Fatal(err)
	}
	count, err := codec.Count(text)
	if err != nil {
		t.Fatal(err)
	}
	return count
}
