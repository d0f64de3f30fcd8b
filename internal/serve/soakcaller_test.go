package serve_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// soakCaller is one client. It makes one call at a time.
type soakCaller struct {
	*soak
	send     func(params string) *jsontree.Node
	isRemote bool
	random   *rand.Rand
	// changeTokens is set for some of those who sign in at toolgate's own authorization server.
	changeTokens func(*rand.Rand)
}

// call returns a result's text. It repeats a write that met the end of a session, as the result says that it may.
func (c *soakCaller) call(tool, arguments string) string {
	text := c.callOnce(tool, arguments)
	if strings.Contains(text, "HTTP 401") && tool != "publish" {
		text = c.callOnce(tool, arguments)
	}
	rig.Holds(c.t, text, "!hunter22", "!session-token-", "!open-sesame")
	return text
}

func (c *soakCaller) callOnce(tool, arguments string) string {
	answer := c.send(`{"name":"` + tool + `","arguments":` + arguments + `}`)
	if content := answer.Get("result", "content").Items(); len(content) > 0 {
		return content[0].Value.Get("text").Text()
	}
	return answer.String()
}

func (c *soakCaller) newMark(kind string) string { return fmt.Sprint(kind, "-", c.random.Uint64()) }

func (c *soakCaller) readOrWrite(mark string) string {
	if c.random.IntN(4) == 0 {
		c.writes.add(mark)
		return c.call("create", `{"n":"`+mark+`"}`)
	}
	return c.call("list", `{"who":"`+mark+`"}`)
}

// doJob does one job, picked by the percentages here.
func (c *soakCaller) doJob() {
	switch n := c.random.IntN(100); {
	case n < 5:
		c.meetFault()
	case n < 10:
		c.readLargeReply()
	case n < 15:
		c.writeUnderRule()
	case n < 17:
		c.spend()
	case n < 18:
		c.runScript()
	case n < 20 && c.isRemote: // A local caller's request would open a browser.
		c.askForApproval()
	case n >= 20 && n < 35 && c.changeTokens != nil:
		c.changeTokens(c.random)
	default:
		mark := c.newMark("plain")
		rig.Holds(c.t, c.readOrWrite(mark), mark)
	}
}

func (c *soakCaller) meetFault() {
	faults := [][2]string{{"reset", "did not answer"}, {"torn", "broke off"}, {"loop", "not followed"}, {"error", "HTTP 500"}}
	fault := faults[c.random.IntN(len(faults))]
	rig.Holds(c.t, c.readOrWrite(c.newMark(fault[0])), fault[1])
	rig.Holds(c.t, c.call("list", `{"nope":1}`), "not an argument")
}

var keptHandle = regexp.MustCompile(`"handle":"\w+"`)

func (c *soakCaller) readLargeReply() {
	mark := c.newMark("large")
	text := c.readOrWrite(mark)
	rig.Holds(c.t, text, mark)
	more := c.call("read_result", "{"+keptHandle.FindString(text)+`,"path":"$[599]"}`)
	// The store is small, so that it turns over; a reply may have gone from it.
	if !strings.Contains(more, "may have expired") {
		rig.Holds(c.t, more, mark)
	}
}

func (c *soakCaller) writeUnderRule() {
	rig.Holds(c.t, c.call("create_checked", `{"n":"`+c.newMark("other")+`"}`), "Only plain marks.")
	mark := c.newMark("plain")
	c.writes.add(mark)
	rig.Holds(c.t, c.call("create_checked", `{"n":"`+mark+`"}`), mark)
}

func (c *soakCaller) spend() {
	mark := c.newMark("plain")
	text := c.call("spend", `{"n":"`+mark+`"}`)
	if !strings.Contains(text, mark) {
		rig.Holds(c.t, text, "budget")
		return
	}
	c.writes.add(mark)
	c.spent.Add(1)
}

func (c *soakCaller) runScript() {
	mark := c.newMark("plain")
	code := `const read = await Promise.all([1, 2, 3].map(n => tools.list({who: "` + mark + `-" + n})));
		return [read, await tools.create({n: "` + mark + `-written"})]`
	c.writes.add(mark + "-written")
	text := c.call("run_write_script", `{"code":`+jsontree.NewString(code).String()+`}`)
	rig.Holds(c.t, text, mark+"-1", mark+"-3", mark+"-written")
}

func (c *soakCaller) askForApproval() {
	mark := c.newMark("plain")
	arguments := `{"n":"` + mark + `"}`
	rig.Holds(c.t, c.call("publish", arguments), "a person must approve")
	if c.random.IntN(3) == 0 {
		c.decide(mark, "reject")
		rig.Holds(c.t, c.call("publish", arguments), "rejected")
		return
	}
	c.decide(mark, "approve")
	// A write that meets the end of a session has used its approval.
	if text := c.call("publish", arguments); !strings.Contains(text, "HTTP 401") {
		c.writes.add(mark)
		rig.Holds(c.t, text, mark)
	}
}
