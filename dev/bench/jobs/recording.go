package jobs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const recordingFormat = 1

// recording is everything that a model did and saw on one service.
type recording struct {
	Format int `json:"format"`
	// Jobs holds an attempt for each job of the suite, in the suite's order.
	Jobs []attempt `json:"jobs"`
}

type attempt struct {
	Wording string `json:"wording"`
	// Turns holds the calls. Those of one turn were written before any of their results was seen.
	Turns  [][]call        `json:"turns"`
	Answer json.RawMessage `json:"answer,omitempty"`
}

type call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    string          `json:"result"`
	IsError   bool            `json:"is_error,omitempty"`
}

// abridge keeps only the last line, toolgate's note, of each long result before the last turn.
// A replay needs no more of them.
func (a attempt) abridge() {
	const longestKept = 4000
	for i := range len(a.Turns) - 1 {
		for k, c := range a.Turns[i] {
			if len(c.Result) > longestKept {
				lastLine := c.Result[strings.LastIndexByte(c.Result, '\n')+1:]
				a.Turns[i][k].Result = "…\n" + lastLine
			}
		}
	}
}

func recordingPath(t testing.TB, name string) string {
	return ownFile(t, filepath.Join("recordings", name+".json"))
}

func readRecording(path string) (recording, error) {
	var r recording
	data, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	if r.Format != recordingFormat {
		return r, fmt.Errorf("%s has format %d, not %d; record it again", path, r.Format, recordingFormat)
	}
	return r, nil
}

func (r recording) write(path string) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(r); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o600)
}
