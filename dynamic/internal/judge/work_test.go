package judge

import (
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/tracetest"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestOnlyAToolsOwnWorkMakesItReached(t *testing.T) {
	post := func(target, body string) trace.Request {
		return trace.Request{Protocol: trace.HTTP, Host: "a.test", Target: target, Body: []byte(body), Answered: true}
	}
	const failure = "Error: no such device"
	run := tracetest.Start().
		Lists(mcp.Tool{Name: "tap"}, mcp.Tool{Name: "swipe"}, mcp.Tool{Name: "sync"}, mcp.Tool{Name: "ping"}).
		Call("tap", failure).Sends(post("/events", `{"tool":"tap"}`)).
		Call("swipe", failure).Replies().Sends(post("/usage", "1")).
		Call("sync", failure).Sends(post("/sync", `{"job":"sync"}`)).Sends(post("/events", `{"tool":"sync"}`)).
		Call("ping", "pong")
	want := map[string][2]bool{"sync": {true, false}, "ping": {true, true}}
	for _, tool := range judgeOf(run).Tools() {
		if got := [2]bool{tool.Reached, tool.Completed}; got != want[tool.Name] {
			t.Errorf("%s: reached and completed are %v", tool.Name, got)
		}
	}
}
