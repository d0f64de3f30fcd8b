package serve_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestBadLinesHarmNothing(t *testing.T) {
	client := start(t, rig.New(t, paths, "limits: {call_bytes: 100000}\n"+all)).lines()
	client.Initialize()
	big, deep := strings.Repeat("x", 300000), strings.Repeat("[", 20000)+strings.Repeat("]", 20000)
	for line, want := range map[string][]string{
		"hello":    {`"id":null`, "-32700"},
		"\xff\x00": {`"id":null`, "-32700"},
		`{"id":5}`: {`"id":5`, "-32600"},
		`[]`:       {"-32600"},
		`{"jsonrpc":"2.0","id":6,"method":"nope"}`:                                                {`"id":6`, "-32601"},
		`{"jsonrpc":"2.0","id":7,"method":"tools/call"}`:                                          {`"id":7`, `"error"`},
		`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"id":1,"x":"` + big + `"}}`:    {`"id":"a"`, "limits.call_bytes"},
		`{"method":"tools/call","params":{"id":1,"x":"` + big + `"},"jsonrpc":"2.0","id":8}`:      {`"id":8`, "limits.call_bytes"},
		`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"arguments":` + deep + `}}`:      {`"id":9`, "too deeply"},
		"\uFEFF" + `{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}` + "\r\n":             {`"id":9007199254740993,"result"`},
		`[{"jsonrpc":"2.0","id":"x","method":"ping"},{"jsonrpc":"2.0","id":"y","method":"ping"}]`: {`[{`, `"x"`, `"y"`},
	} {
		client.Send(line)
		rig.Holds(t, client.Next().String(), want...)
		rig.Holds(t, client.Ask("tools/call", `{"name":"list"}`).String(), "untrusted_api_response")
	}
}

func TestCallsAreAnsweredAfterTheInputEnds(t *testing.T) {
	s := start(t, rig.New(t, paths, all))
	client := s.lines()
	client.Initialize()
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) { rig.JSON(200, r.FormValue("who"))(w, r) })
	const count = 100
	for i := range count {
		client.Start("tools/call", fmt.Sprintf(`{"name":"list","arguments":{"who":%d}}`, i+2))
	}
	client.Close()
	answered := 0
	for answer := client.Next(); answer != nil; answer = client.Next() {
		answered++
		rig.Holds(t, answer.Get("result").String(), `\n`+answer.Get("id").Text()+`\n`)
	}
	if err := <-client.Ended; err != nil || answered != count {
		t.Errorf("%d answers, and %v", answered, err)
	}
}

func TestLongArgumentsArriveWhole(t *testing.T) {
	s := start(t, rig.New(t, paths, all))
	client := s.lines()
	client.Initialize()
	long := `{"n":["` + strings.Repeat(`a\"}`, 5000) + `",1]}`
	for _, params := range []string{
		`{"name":"create","arguments":` + long + `}`,
		`{ "arguments" : ` + long + ` , "_meta":{"arguments":{"n":2}}, "name":"create"}`,
		`{"arguments":{"n":2},"name":"create","arguments":` + long + `}`,
	} {
		client.Ask("tools/call", params)
		if sent := s.API.Take(); len(sent) != 1 || sent[0].Body != long {
			t.Errorf("%.60s did not send its arguments once and whole", params)
		}
	}
	client.Send(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"create","arguments":` + long[:len(long)-2] + `,]}}}`)
	rig.Holds(t, client.Next().String(), "-32700")
}

func TestToolListIsTheSameAloneAndInABatch(t *testing.T) {
	client := start(t, rig.New(t, paths, all)).lines()
	client.Initialize()
	alone := client.Ask("tools/list", `{}`).Get("result").String()
	client.Send(`[{"jsonrpc":"2.0","id":"x","method":"tools/list"}]`)
	inBatch := client.Next().Items()[0].Value.Get("result").String()
	if alone != inBatch || !strings.Contains(alone, `"name":"upload"`) {
		t.Errorf("alone it is\n%s\nand in a batch\n%s", alone, inBatch)
	}
}
