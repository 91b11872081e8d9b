package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// scripted connects a client to a server that writes what respond returns, with
// each "$id" replaced by the request's id. "exit" ends its output.
func scripted(t *testing.T, respond func(method string, frame object) string) (*Client, *inbox) {
	stdout, serverOut := io.Pipe()
	serverIn, stdin := io.Pipe()
	go func() {
		_ = eachLine(serverIn, func(line []byte) error {
			f := asObject(line)
			switch out := respond(f.text("method"), f); out {
			case "":
			case "exit":
				_ = serverOut.Close()
			default:
				_, _ = io.WriteString(serverOut, strings.ReplaceAll(out, "$id", string(f["id"]))+"\n")
			}
			return nil
		})
		_ = serverOut.Close()
	}()
	in := new(inbox)
	c := NewStdio(stdout, stdin, Options{OnMessage: in.add, Roots: []string{"/a b"}})
	t.Cleanup(func() { _, _ = c.Close(), stdout.Close() })
	return c, in
}

func success(result string) string { return `{"jsonrpc":"2.0","id":$id,"result":` + result + `}` }

const (
	unknown  = `{"jsonrpc":"2.0","id":$id,"error":{"code":-32601,"message":"unknown"}}`
	hello    = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"tasks":{}}}`
	discover = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
)

func TestConnect(t *testing.T) {
	for name, tc := range map[string]struct {
		respond func(method string, frame object) string
		want    string
	}{
		"slow, and crashes on unknown methods": {want: "2025-11-25", respond: func(method string, _ object) string {
			time.Sleep(discoverAfter / 3)
			return map[string]string{"initialize": success(hello), "server/discover": "exit"}[method]
		}},
		"very slow": {want: "2025-11-25", respond: func(method string, _ object) string {
			time.Sleep(2 * discoverAfter)
			return map[string]string{"initialize": success(hello)}[method]
		}},
		"stateless, refuses initialize": {want: StatelessRevision, respond: func(method string, _ object) string {
			return map[string]string{"initialize": unknown, "server/discover": success(discover)}[method]
		}},
		"stateless, ignores initialize": {want: StatelessRevision, respond: func(method string, _ object) string {
			return map[string]string{"server/discover": success(discover)}[method]
		}},
		"takes only its own revision": {want: "2024-11-05", respond: func(method string, f object) string {
			if f.object("params").text("protocolVersion") == "2024-11-05" {
				return success(`{}`)
			}
			return map[string]string{"initialize": unknown, "server/discover": "exit"}[method]
		}},
		"refuses, and ignores discover": {
			want: `the handshake was refused: the server answered "unknown"`,
			respond: func(method string, _ object) string {
				return map[string]string{"initialize": unknown}[method]
			},
		},
		"exits":  {want: ErrClosed.Error() + ": EOF", respond: func(string, object) string { return "exit" }},
		"silent": {want: context.DeadlineExceeded.Error(), respond: func(string, object) string { return "" }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := scripted(t, tc.respond)
				err := c.Connect(testContext(t))
				got := c.info().protocol
				if err != nil {
					got = err.Error()
				}
				if got != tc.want {
					t.Errorf("got %q, want %q", got, tc.want)
				}
				time.Sleep(time.Hour) // lets the server finish
			})
		})
	}
}

func TestUntidyOutput(t *testing.T) {
	reply := success(`{"content":[{"type":"text","text":"ok"}]}`)
	note := `{"jsonrpc":"2.0","method":"notifications/message"}`
	for name, tc := range map[string]struct {
		output, text string
		messages     []string
	}{
		"log lines":     {"starting\n\n{\"level\":30}\n" + reply, "ok", []string{"starting", `{"level":30}`}},
		"prefix":        {"[info] {x} " + reply, "ok", []string{"[info] {x} "}},
		"junk between":  {note + "junk" + reply, "ok", []string{"notifications/message", "junk"}},
		"mark and CRLF": {"\uFEFF" + reply + "\r", "ok", nil},
		"multi-line": {
			"{\n \"jsonrpc\": \"2.0\",\n \"id\": $id,\n \"result\": {\"content\": [\n{\"text\": \"}\"}\n]}\n}",
			"}",
			nil,
		},
		"unclosed":       {"{ oops\n" + reply, "ok", []string{"{ oops"}},
		"unclosed twice": {"{ oops\n{\n\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":\"ok\"\n}", "ok", []string{"{ oops"}},
		"logged object":  {"{\n  a: 1\n}\n" + reply, "ok", []string{"{", "  a: 1", "}"}},
		"logged request": {
			`got {"jsonrpc":"2.0","id":1,"method":"tools/call"}` + "\n" + reply,
			"ok",
			[]string{`got {"jsonrpc":"2.0","id":1,"method":"tools/call"}`},
		},
		"batch":         {"[" + note + "," + reply + "]", "ok", []string{"notifications/message"}},
		"null id":       {`{"jsonrpc":"2.0","id":null,"error":{"message":"bad","data":[1]}}`, "bad\n[1]", nil},
		"string id":     {`{"id":"$id","result":{"content":"ok"},"error":null}`, "ok", nil},
		"invalid UTF-8": {success("{\"content\":[{\"text\":\"a\xffb\"}]}"), "a\uFFFDb", nil},
		"wrong types": {
			success(`{"content":[7,null,{"text":5},{"resource":{"text":"r"}}],"isError":"x"}`),
			"5\nr",
			nil,
		},
		"structured": {success(`{"structuredContent":{"a":1}}`), `{"a":1}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c, in := scripted(t, func(string, object) string { return tc.output })
			r, err := c.Call(testContext(t), MethodCallTool, "t", nil)
			if err != nil || r.Text != tc.text || !slices.Equal(in.lines(), tc.messages) {
				t.Errorf("got %+v, %v, %q; want %q, %q", r, err, in.lines(), tc.text, tc.messages)
			}
		})
	}
}

func TestAnswerToNotificationIsNoReply(t *testing.T) {
	c, _ := scripted(t, func(method string, _ object) string {
		switch method {
		case "initialize":
			return success(`{}`)
		case MethodCallTool:
			return `{"jsonrpc":"2.0","id":null,"error":{"message":"about the notification"}}` + "\n" + success(`"ok"`)
		}
		return ""
	})
	if err := c.Connect(testContext(t)); err != nil {
		t.Fatal(err)
	}
	if r, err := c.Call(testContext(t), MethodCallTool, "t", nil); err != nil || r.Text != "ok" {
		t.Errorf("Call = %+v, %v", r, err)
	}
}

func TestLimits(t *testing.T) {
	for want, output := range map[error]string{
		errTooLong: strings.Repeat("x", maxFrame+1),
		errTooDeep: success(strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth)),
	} {
		c, _ := scripted(t, func(string, object) string { return output })
		_, err := c.Call(testContext(t), MethodCallTool, "t", nil)
		if !errors.Is(err, ErrClosed) || !errors.Is(err, want) {
			t.Errorf("Call = %v, want %v", err, want)
		}
	}
}

func TestCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := scripted(t, func(method string, f object) string {
			lateReply := strings.Replace(success(`{}`), "$id", f.object("params").text("requestId"), 1)
			return map[string]string{
				"notifications/cancelled": lateReply,
				"ping":                    unknown,
			}[method]
		})
		if _, err := c.Call(testContext(t), MethodCallTool, "t", nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Call = %v", err)
		}
		if err := c.Ping(testContext(t)); err != nil || !slices.Equal(in.lines(), []string{LateReply}) {
			t.Errorf("Ping = %v, messages = %q", err, in.lines())
		}
	})
}

func TestServerThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdout, serverOut := io.Pipe()
		_, stdin := io.Pipe()
		c := NewStdio(stdout, stdin, Options{})
		defer func() { _, _ = c.Close(), serverOut.Close() }()
		for range writeQueue {
			if _, err := c.Call(testContext(t), MethodCallTool, "t", nil); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("Call = %v", err)
			}
		}
	})
}

func TestServerRequests(t *testing.T) {
	form := `{"requestedSchema":{"properties":{
		"a":{"type":"string","minLength":9},"b":{"type":"integer","minimum":5},"c":{"oneOf":[{"const":"x"}]},
		"d":{"type":"array","minItems":2,"items":{"enum":["p","q","r"]}},"e":{"type":"string","format":"date"},
		"f":{"type":"number","maximum":0.5},"g":{"type":"string","maxLength":-1},"h":{"type":"string","default":"z"}}}}`
	for _, tc := range [][3]string{
		{"ping", `{}`, `{}`},
		{"roots/list", `{}`, `{"roots":[{"name":"a b","uri":"file:///a%20b"}]}`},
		{"sampling/createMessage", `{}`, `"role":"assistant"`},
		{"elicitation/create", `{"mode":"url"}`, `{"action":"decline"}`},
		{
			"elicitation/create",
			form,
			`{"a":"exampleex","b":5,"c":"x","d":["p","q"],"e":"2025-01-15","f":0.5,"g":"","h":"z"}`,
		},
		{"other", `{}`, `-32601`},
	} {
		c, _ := scripted(t, func(method string, f object) string {
			if method == MethodCallTool {
				return fmt.Sprintf(`{"jsonrpc":"2.0","id":"s","method":%q,"params":%s}`, tc[0], tc[1])
			}
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"result":%q}`, f.text("id")+f.text("result")+f.text("error"))
		})
		r, err := c.Call(testContext(t), MethodCallTool, "t", nil)
		if err != nil || r.Text[0] != 's' || !strings.Contains(r.Text, tc[2]) {
			t.Errorf("%s = %+v, %v; want %s", tc[0], r, err, tc[2])
		}
	}
}

func TestTasks(t *testing.T) {
	const done = `{"content":[{"text":"done"}]}`
	question := `{"status":"input_required","inputRequests":{"k":{"method":"roots/list"}}}`
	for name, script := range map[string][][2]string{
		"first generation": {
			{"initialize", success(hello)},
			{"tools/list", success(`{"tools":[{"name":"t","execution":{"taskSupport":"required"}}]}`)},
			{`"task":{"ttl"`, success(`{"task":{"taskId":"7","status":"working","pollInterval":3600000}}`)},
			{"tasks/get", success(`{"status":"working"}`)},
			{"tasks/get", success(`{"status":"completed"}`)},
			{"tasks/result", success(done)},
		},
		"extension": {
			{"server/discover", success(discover)},
			{"tools/call", success(`{"resultType":"task","taskId":"7","status":"working"}`)},
			{"tasks/get", success(question)},
			{`"inputResponses":{"k":{"roots"`, success(`{}`)},
			{"tasks/get", success(question)},
			{"tasks/get", success(`{"status":"completed","result":` + done + `}`)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := scripted(t, func(_ string, f object) string {
				if !f.has("id") {
					return ""
				}
				if frame, _ := json.Marshal(f); len(script) == 0 || !strings.Contains(string(frame), script[0][0]) {
					return unknown
				}
				out := script[0][1]
				script = script[1:]
				return out
			})
			if err := c.Connect(testContext(t)); err != nil {
				t.Fatal(err)
			}
			if r, err := c.Call(testContext(t), MethodCallTool, "t", nil); err != nil || r.Text != "done" {
				t.Errorf("Call = %+v, %v", r, err)
			}
		})
	}
}

func TestEndlessInputRounds(t *testing.T) {
	const asksAgain = `{"resultType":"input_required","requestState":"x"}`
	c, _ := scripted(t, func(string, object) string { return success(asksAgain) })
	_, err := c.Call(testContext(t), MethodCallTool, "t", nil)
	if err == nil || !strings.Contains(err.Error(), "rounds") {
		t.Errorf("Call = %v", err)
	}
}

func TestList(t *testing.T) {
	for name, tc := range map[string]struct {
		page    func(params object) string
		tools   int
		problem string
	}{
		"empty cursor": {tools: 2, page: func(p object) string {
			if p.has("cursor") {
				return success(`{"tools":[{"name":"b"}]}`)
			}
			return success(`{"tools":[{"name":"a"}],"nextCursor":""}`)
		}},
		"empty cursor for none": {tools: 1, page: everyPage(`{"tools":[{"name":"a"}],"nextCursor":""}`)},
		"loop": {
			tools:   1,
			problem: "repeats a cursor",
			page:    everyPage(`{"tools":[{"name":"a"}],"nextCursor":"x"}`),
		},
		"endless": {
			tools:   maxPages,
			problem: "cut off",
			page:    everyPage(`{"tools":[{"name":"$id"}],"nextCursor":"$id"}`),
		},
		"malformed": {
			tools:   1,
			problem: "entry 1 is not an object",
			page:    everyPage(`{"tools":[null,{"name":"a","description":[1],"inputSchema":4}]}`),
		},
		"refused": {
			problem: `tools/list: the server answered "unknown"`,
			page:    func(object) string { return unknown },
		},
		"no array": {problem: `no "tools" array`, page: everyPage(`{}`)},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := scripted(t, func(method string, f object) string {
				if method == "tools/list" {
					return tc.page(f.object("params"))
				}
				return map[string]string{"initialize": success(hello)}[method]
			})
			if err := c.Connect(testContext(t)); err != nil {
				t.Fatal(err)
			}
			d, err := c.List(testContext(t))
			said := strings.Join(d.Problems, "\n")
			if err != nil {
				said = err.Error()
			}
			saysProblem := strings.Contains(said, tc.problem) && (said == "") == (tc.problem == "")
			failsIfEmpty := (err != nil) == (tc.tools == 0)
			if len(d.Tools) != tc.tools || !saysProblem || !failsIfEmpty {
				t.Errorf("got %d tools, %q, %v", len(d.Tools), d.Problems, err)
			}
		})
	}
}

// everyPage answers each request for a page with the same result.
func everyPage(result string) func(object) string {
	return func(object) string { return success(result) }
}

func TestParseDefinitions(t *testing.T) {
	const tools = `[{"name":"a","description":"shown","Description":"decoy"}]`
	result := `{"tools":` + tools + `}`
	for _, data := range []string{" " + tools, result, `{"jsonrpc":"2.0","id":1,"result":` + result + `}`} {
		d, err := ParseDefinitions([]byte(data))
		if err != nil || len(d.Tools) != 1 || d.Tools[0].Description != "shown" {
			t.Errorf("%s = %+v, %v", data, d, err)
		}
	}
	for _, data := range []string{``, `{}`, `null`, `{"tools":{}}`, `[`} {
		if _, err := ParseDefinitions([]byte(data)); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}
