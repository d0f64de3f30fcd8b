//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// browser is a tab of headless Chromium, driven over the DevTools pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	id      int
	session string
	// events holds each event that has come, as it was sent.
	events []string
}

func startBrowser(t *testing.T) *browser {
	commands, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	from, answers, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, testkit.Program(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	cmd.ExtraFiles = []*os.File{commands, answers}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = commands.Close(), answers.Close()
	t.Cleanup(func() { _, _, _ = to.Close(), cmd.Wait(), from.Close(); cancel() }) // it ends with its pipe
	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	var tab struct{ TargetID, SessionID string }
	b.ask("Target.createTarget", map[string]any{"url": "about:blank"}, &tab)
	b.ask("Target.attachToTarget", map[string]any{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network", "Page"} {
		b.ask(domain+".enable", nil, nil)
	}
	return b
}

func (b *browser) ask(method string, params map[string]any, result any) {
	b.t.Helper()
	b.id++
	message, _ := json.Marshal(struct {
		ID      int            `json:"id"`
		Method  string         `json:"method"`
		Params  map[string]any `json:"params,omitempty"`
		Session string         `json:"sessionId,omitempty"`
	}{b.id, method, params, b.session})
	_, err := b.to.Write(append(message, 0))
	for err == nil {
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		if message, err = b.from.ReadBytes(0); err == nil {
			err = json.Unmarshal(message[:len(message)-1], &answer)
		}
		switch {
		case answer.ID != b.id:
			b.events = append(b.events, string(message))
		case answer.Error != nil:
			b.t.Fatalf("%s: %s", method, answer.Error)
		case result == nil:
			return
		default:
			if err = json.Unmarshal(answer.Result, result); err == nil {
				return
			}
		}
	}
	b.t.Fatalf("%s: %v", method, err)
}

// value returns an expression's value as JSON.
func (b *browser) value(expression string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	b.ask("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return string(answer.Result.Value)
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.value(expression); got != want {
		b.t.Errorf("%s is %s, want %s", expression, got, want)
	}
}

func (b *browser) eventsWith(text string) (found []string) {
	for _, event := range b.events {
		if strings.Contains(event, text) {
			found = append(found, event)
		}
	}
	return found
}

func (b *browser) open(path string, width int) {
	b.ask("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.events = nil
	b.ask("Page.navigate", map[string]any{"url": "file://" + path}, nil)
	waitUntil(b.t, "the page has loaded", func() bool {
		b.ask("Page.getFrameTree", nil, nil)
		return b.eventsWith("Page.loadEventFired") != nil
	})
}

// screenshot saves the window; go test -artifacts keeps it.
func (b *browser) screenshot(name string) {
	var picture struct{ Data []byte }
	b.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
	b.ask("Page.captureScreenshot", nil, &picture)
	if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), picture.Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
}
