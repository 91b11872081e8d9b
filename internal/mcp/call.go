package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	maxRounds = 16
	firstPoll = 2 * time.Millisecond
	lastPoll  = 200 * time.Millisecond
	taskTTL   = 10 * time.Minute
)

// toolNeeds is what a tool's definition changes about how it is called.
type toolNeeds struct {
	task    bool
	headers []headerArgument
}

func (c *Client) remember(tools []Tool) {
	_, web := c.transport.(*httpTransport)
	needs := make(map[string]toolNeeds, len(tools))
	for _, t := range tools {
		n := toolNeeds{task: asObject(t.Raw).object("execution").text("taskSupport") == "required"}
		if web {
			n.headers = headerArguments(asObject(t.InputSchema), nil)
		}
		needs[t.Name] = n
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools = needs
}

func (c *Client) needs(tool string) (needs toolNeeds, listed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[tool], c.tools != nil
}

// Call calls a tool, gets a prompt or reads a resource, whose URI is then the
// name, or completes an argument of either. An error from the server is a Reply. When ctx ends first, the request is
// cancelled and the error is ctx's.
func (c *Client) Call(ctx context.Context, method, name string, args json.RawMessage) (*Reply, error) {
	params, err := c.callParams(ctx, method, name, args)
	if err != nil {
		return nil, err
	}
	for range maxRounds {
		o := c.request(ctx, method, params)
		result := asObject(o.result)
		if result.text("resultType") == "input_required" {
			delete(params, "inputResponses")
			delete(params, "requestState")
			if answers := c.answerAll(result.object("inputRequests"), map[string]bool{}); len(answers) > 0 {
				params["inputResponses"] = answers
			}
			if result.has("requestState") {
				params["requestState"] = result["requestState"]
			}
			continue
		}
		if id := taskID(result); id != "" {
			o = c.followTask(ctx, id)
			result = asObject(o.result)
		}
		return o.reply(result)
	}
	return nil, fmt.Errorf("the server still asks for input after %d rounds", maxRounds)
}

func (c *Client) callParams(ctx context.Context, method, name string, args json.RawMessage) (members, error) {
	if method == MethodReadResource {
		return members{"uri": name}, nil
	}
	if method == MethodComplete {
		return completionParams(name, args), nil
	}
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	params := members{"name": name, "arguments": args}
	if method != MethodCallTool {
		return params, nil
	}
	server := c.info()
	_, web := c.transport.(*httpTransport)
	stateless := isStateless(server.protocol)
	// The listing says whether the tool must run as a task, and which arguments go into headers.
	needsListing := server.capabilities.has("tasks") || web && stateless
	if _, listed := c.needs(name); !listed && needsListing {
		if err := c.listTools(ctx, &Definitions{}); errors.Is(err, ErrClosed) {
			return nil, err
		}
	}
	if needs, _ := c.needs(name); needs.task && !stateless {
		params["task"] = members{"ttl": taskTTL.Milliseconds()}
	}
	return params, nil
}

// completionParams asks for the completions of the one argument, of a prompt or a resource's template.
func completionParams(name string, args json.RawMessage) members {
	params := members{"ref": members{"type": "ref/prompt", "name": name}}
	if strings.Contains(name, "{") {
		params["ref"] = members{"type": "ref/resource", "uri": name}
	}
	for argument, value := range asObject(args) {
		params["argument"] = members{"name": argument, "value": value}
	}
	return params
}

// taskID returns the task that a result is a handle for, if it is one.
func taskID(result object) string {
	if result.text("resultType") == "task" && result.has("taskId") {
		return result.text("taskId")
	}
	if result.has("content") {
		return ""
	}
	return result.object("task").text("taskId")
}

// followTask polls until a task ends. It ignores the interval that the server
// suggests, which is meant for a network and a patient user.
func (c *Client) followTask(ctx context.Context, id string) (o outcome) {
	handle := members{"taskId": id}
	defer func() {
		if o.err != nil && ctx.Err() != nil {
			c.requestAside("tasks/cancel", handle)
		}
	}()
	answered := map[string]bool{}
	said := ""
	for wait := firstPoll; ; wait = min(wait*2, lastPoll) {
		o = c.request(ctx, "tasks/get", handle)
		if !o.ok() {
			return o
		}
		task := asObject(o.result)
		if message := task.text("statusMessage"); message != said {
			said = message
			c.report(Message{Method: "notifications/tasks/status", Params: o.result})
		}
		switch status := task.text("status"); {
		case task.has("error"):
			return outcome{failure: task["error"]}
		case task.has("result") && status != "working" && status != "input_required":
			return outcome{result: task["result"]}
		case status == "working":
		case !isStateless(c.info().protocol):
			// The first generation delivers both results and questions here.
			return c.request(ctx, "tasks/result", handle)
		case status != "input_required":
			return outcome{failure: o.result}
		default:
			if answers := c.answerAll(task.object("inputRequests"), answered); len(answers) > 0 {
				o = c.request(ctx, "tasks/update", members{"taskId": id, "inputResponses": answers})
				if !o.ok() {
					return o
				}
				wait = firstPoll
			}
		}
		select {
		case <-ctx.Done():
			return outcome{err: ctx.Err()}
		case <-time.After(wait):
		}
	}
}

func (o outcome) reply(result object) (*Reply, error) {
	if o.err != nil {
		return nil, o.err
	}
	if o.failure != nil {
		return &Reply{Raw: o.failure, RPCError: true, IsError: true, Text: errorText(o.failure)}, nil
	}
	r := &Reply{Raw: o.result, IsError: result.isTrue("isError")}
	texts := appendTexts(nil, result["content"], 0)
	texts = appendTexts(texts, result["contents"], 0)
	texts = appendTexts(texts, result["messages"], 0)
	r.Text = strings.Join(texts, "\n")
	switch {
	case result == nil:
		r.Text = asText(o.result)
	case r.Text == "":
		r.Text = cmp.Or(result.text("structuredContent"), result.text("completion"))
	}
	return r, nil
}

// appendTexts collects the text of content blocks, of the messages that hold
// them and of the resources that they hold.
func appendTexts(texts []string, raw json.RawMessage, depth int) []string {
	const deepest = 5 // messages, a message, its blocks, a block, its resource
	if len(raw) == 0 || depth >= deepest {
		return texts
	}
	switch raw[0] {
	case '"':
		return append(texts, asText(raw))
	case '[':
		items, _ := as[[]json.RawMessage](raw)
		for _, item := range items {
			texts = appendTexts(texts, item, depth+1)
		}
	case '{':
		block := asObject(raw)
		if block.has("text") {
			texts = append(texts, block.text("text"))
		}
		texts = appendTexts(texts, block["content"], depth+1)
		texts = appendTexts(texts, block["resource"], depth+1)
	}
	return texts
}

func errorText(raw json.RawMessage) string {
	e := asObject(raw)
	if !e.has("message") {
		return asText(raw)
	}
	return strings.TrimSpace(e.text("message") + "\n" + e.text("data"))
}
