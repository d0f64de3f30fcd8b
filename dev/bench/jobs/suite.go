package jobs

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

type object = map[string]any

// Suite is a running service that is filled with data, and the jobs to do on it.
type Suite struct {
	// source holds the arguments of toolgate serve.
	source []string
	env    []string
	jobs   []job
}

// job is one thing that a person asks a model for.
type job struct {
	title   string // for the table
	wording string // all that the model is told
	// answer is worked out from the plan of the data, never from a reply. It is nil for a job that only writes.
	answer any
	// checkState asks the service itself whether a job's writes were made. It is nil for a job that only reads.
	checkState func() error
}

// Start starts gitea, kubernetes or prefect, and fills it. The service ends with t.
func Start(t testing.TB, name string) Suite {
	switch name {
	case "gitea":
		return startGitea(t)
	case "kubernetes":
		return startKubernetes(t)
	case "prefect":
		return startPrefect(t)
	}
	t.Fatalf("there is no service %q; use gitea, kubernetes or prefect", name)
	return Suite{}
}

// check says what is wrong with a model's answer, or with the state that it left.
func (j job) check(answer json.RawMessage) error {
	if j.checkState != nil {
		return j.checkState()
	}
	expected, err := json.Marshal(j.answer)
	if err != nil {
		return err
	}
	var got, want any
	if err := json.Unmarshal(expected, &want); err != nil {
		return err
	}
	if err := json.Unmarshal(answer, &got); err != nil {
		return fmt.Errorf("the answer %s: %w", answer, err)
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("the answer is %s; want %s", answer, expected)
	}
	return nil
}

// newRandom gives the same numbers in every run, so that a recording fits the data of its replay.
func newRandom() *rand.Rand { return rand.New(rand.NewPCG(7, 7)) }

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// pickWeighted picks each choice as often as its weight says.
func pickWeighted[T any](random *rand.Rand, choices []T, weights ...int) T {
	var lots []T
	for i, weight := range weights {
		for range weight {
			lots = append(lots, choices[i])
		}
	}
	return pick(random, lots)
}
