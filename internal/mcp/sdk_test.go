package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func testContext(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	tb.Cleanup(cancel)
	return ctx
}

// inbox collects a client's messages.
type inbox struct {
	mu       sync.Mutex
	messages []Message
}

func (in *inbox) add(m Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, m)
}

// lines shows each message as its method, or as its stray text.
func (in *inbox) lines() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	var lines []string
	for _, m := range in.messages {
		lines = append(lines, m.Method+m.Stray)
	}
	return lines
}

func sdkServer() *sdk.Server {
	options := &sdk.ServerOptions{Instructions: "Be brief.", PageSize: 2}
	s := sdk.NewServer(&sdk.Implementation{Name: "demo", Version: "1.2"}, options)
	text := func(s string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
	}
	anything := json.RawMessage(`{"type":"object"}`)
	s.AddTool(&sdk.Tool{
		Name: "echo", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: json.RawMessage(`{"type":"object","properties":{"say":{"type":"string","x-mcp-header":"Say"}}}`),
	}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text(asObject(req.Params.Arguments).text("say")), nil
	})
	fail := &sdk.Tool{Name: "fail", InputSchema: anything}
	s.AddTool(fail, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		r := text("no")
		r.IsError = true
		return r, nil
	})
	ask := &sdk.Tool{Name: "ask", InputSchema: anything}
	s.AddTool(ask, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if len(req.Params.InputResponses) == 0 {
			return &sdk.CallToolResult{RequestState: "kept", InputRequests: sdk.InputRequestMap{
				"sure": &sdk.ElicitParams{
					Message:         "Sure?",
					RequestedSchema: json.RawMessage(`{"type":"object","properties":{"go":{"type":"boolean"}}}`),
				},
			}}, nil
		}
		answer, err := json.Marshal(req.Params.InputResponses["sure"])
		return text(req.Params.RequestState + " " + string(answer)), err
	})
	s.AddPrompt(&sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "who", Required: true}}},
		func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			greeting := &sdk.TextContent{Text: "Hi " + req.Params.Arguments["who"]}
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: greeting}}}, nil
		})
	read := func(_ context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: req.Params.URI, Text: "a note"}}}, nil
	}
	s.AddResource(&sdk.Resource{Name: "note", URI: "note://one"}, read)
	s.AddResourceTemplate(&sdk.ResourceTemplate{Name: "notes", URITemplate: "note://{id}"}, read)
	return s
}

func overStdio(tb testing.TB, o Options) *Client {
	stdout, serverOut := io.Pipe()
	serverIn, stdin := io.Pipe()
	transport := &sdk.IOTransport{Reader: serverIn, Writer: serverOut}
	if _, err := sdkServer().Connect(context.Background(), transport, nil); err != nil {
		tb.Fatal(err)
	}
	c := NewStdio(stdout, stdin, o)
	tb.Cleanup(func() { _ = c.Close() })
	return c
}

// serve starts a handler and returns a dialer that reaches it, whatever the address.
func serve(tb testing.TB, h http.Handler) Dialer {
	server := httptest.NewServer(h)
	tb.Cleanup(server.Close)
	return func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
}

const testURL = "http://localhost:1/mcp"

func overHTTP(tb testing.TB, h http.Handler, o Options) *Client {
	c := NewHTTP(serve(tb, h), testURL, nil, o)
	tb.Cleanup(func() { _ = c.Close() })
	return c
}

func streamable(o sdk.StreamableHTTPOptions) http.Handler {
	s := sdkServer()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &o)
}

func eventStream() http.Handler {
	return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return sdkServer() }, nil)
}

func TestSDKServer(t *testing.T) {
	for _, revision := range append([]string{StatelessRevision}, sessionRevisions...) {
		stateless := isStateless(revision)
		for name, open := range map[string]func(testing.TB, Options) *Client{
			"stdio": overStdio,
			"streamable": func(tb testing.TB, o Options) *Client {
				return overHTTP(tb, streamable(sdk.StreamableHTTPOptions{Stateless: stateless}), o)
			},
			"json": func(tb testing.TB, o Options) *Client {
				return overHTTP(tb, streamable(sdk.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true}), o)
			},
			"sse": func(tb testing.TB, o Options) *Client { return overHTTP(tb, eventStream(), o) },
		} {
			if name == "sse" && stateless {
				continue // that revision has no such transport
			}
			t.Run(revision+"/"+name, func(t *testing.T) {
				var in inbox
				exercise(t, open(t, Options{Protocol: revision, OnMessage: in.add}), revision)
				if !slices.Contains(in.lines(), "elicitation/create") || slices.Contains(in.lines(), LateReply) {
					t.Errorf("messages = %q", in.lines())
				}
			})
		}
	}
}

func exercise(t *testing.T, c *Client, revision string) {
	ctx := testContext(t)
	if err := c.Connect(ctx); err != nil {
		t.Fatal(err)
	}
	for _, call := range []struct {
		method, name, args, want string
		isError                  bool
	}{
		{MethodCallTool, "echo", `{"say":"é <\n"}`, "é <\n", false},
		{MethodCallTool, "fail", ``, "no", true},
		{MethodCallTool, "absent", `{}`, "absent", true},
		{MethodCallTool, "ask", `{}`, `kept {"action":"accept","content":{"go":true}}`, false},
		{MethodGetPrompt, "greet", `{"who":"you"}`, "Hi you", false},
		{MethodReadResource, "note://two", ``, "a note", false},
	} {
		r, err := c.Call(ctx, call.method, call.name, json.RawMessage(call.args))
		if err != nil || !strings.Contains(r.Text, call.want) || r.IsError != call.isError {
			t.Errorf("%s = %+v, %v; want %q", call.name, r, err, call.want)
		}
	}
	d, err := c.List(ctx)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(d.Name, d.Version, d.Protocol, d.Instructions,
		len(d.Tools), len(d.Prompts), len(d.Resources), d.Problems)
	if want := fmt.Sprint("demo", "1.2", revision, "Be brief.", 3, 1, 2, []string{}); got != want {
		t.Fatalf("definitions = %s, want %s", got, want)
	}
	keptAnnotations := *d.Tools[1].Annotations.ReadOnly && d.Tools[0].Annotations.ReadOnly == nil
	if !keptAnnotations || !d.Prompts[0].Arguments[0].Required || !d.Resources[1].Template {
		t.Errorf("details were lost: %+v", d)
	}
	if err := c.Ping(ctx); err != nil {
		t.Error(err)
	}
}

func TestAccepts(t *testing.T) {
	handlers := map[string]http.Handler{"streamable": streamable(sdk.StreamableHTTPOptions{}), "sse": eventStream()}
	for name, h := range handlers {
		t.Run(name, func(t *testing.T) {
			dial := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Host != "localhost:1" || r.Header.Get("Origin") != "" {
					http.Error(w, "who?", http.StatusForbidden)
					return
				}
				h.ServeHTTP(w, r)
			}))
			ctx := testContext(t)
			if !Accepts(ctx, dial, testURL, nil) {
				t.Error("a local caller was refused")
			}
			for _, header := range []http.Header{{"host": {"other.test"}}, {"Origin": {"http://other.test"}}} {
				if Accepts(ctx, dial, testURL, header) {
					t.Errorf("accepted with %v", header)
				}
			}
		})
	}
}

func TestHTTPRefusals(t *testing.T) {
	redirect := func(to string) http.Handler { return http.RedirectHandler(to, http.StatusTemporaryRedirect) }
	for name, tc := range map[string]struct {
		handler http.Handler
		code    int
	}{
		"not found": {http.NotFoundHandler(), 404},
		"unauthorized": {
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(401) }),
			401,
		},
		"web page": {
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>") }),
			200,
		},
		"foreign redirect": {redirect("http://other.test/mcp"), 307},
		"redirect loop":    {redirect("/mcp"), 307},
	} {
		t.Run(name, func(t *testing.T) {
			dial := serve(t, tc.handler)
			c := NewHTTP(func(ctx context.Context, addr string) (net.Conn, error) {
				if addr != "localhost:1" {
					t.Errorf("dialled %s", addr)
				}
				return dial(ctx, addr)
			}, testURL, nil, Options{})
			defer func() { _ = c.Close() }()
			err := c.Connect(testContext(t))
			if status, ok := errors.AsType[*StatusError](err); !ok || status.Code != tc.code {
				t.Errorf("Connect = %v, want status %d", err, tc.code)
			}
		})
	}
}

func TestHTTPFollowsOwnRedirect(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/mcp/", streamable(sdk.StreamableHTTPOptions{}))
	mux.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	exercise(t, overHTTP(t, mux, Options{}), sessionRevisions[0])
}

func TestHTTPResumesStream(t *testing.T) {
	c := overHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		stream := "id: a\ndata:\n\n"
		if r.Header.Get("Last-Event-Id") == "a" {
			stream = ": hello\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\r\n" +
				"data: \"result\":{\"content\":\"resumed\"}}\r\n\r\n"
		}
		_, _ = io.WriteString(w, stream)
	}), Options{})
	if r, err := c.Call(testContext(t), MethodCallTool, "t", nil); err != nil || r.Text != "resumed" {
		t.Errorf("Call = %+v, %v", r, err)
	}
}

func BenchmarkCall(b *testing.B) {
	c := overStdio(b, Options{})
	if err := c.Connect(b.Context()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := c.Call(b.Context(), MethodCallTool, "echo", json.RawMessage(`{"say":"hello"}`)); err != nil {
			b.Fatal(err)
		}
	}
}
