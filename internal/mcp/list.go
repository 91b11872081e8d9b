package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	maxPages     = 1000
	maxEntries   = 10000
	maxListBytes = 64 << 20
	maxProblems  = 100
	// sideListTime bounds the lists other than tools, so that a server that
	// never answers one still has its tools examined.
	sideListTime = 10 * time.Second

	codeNoSuchMethod = "-32601"
)

// listKind is one of the four lists that a server has.
type listKind struct {
	method, member, capability string
	add                        func(d *Definitions, where string, entry object, raw json.RawMessage)
}

var (
	toolList  = listKind{"tools/list", "tools", "tools", (*Definitions).addTool}
	sideLists = []listKind{
		{"prompts/list", "prompts", "prompts", (*Definitions).addPrompt},
		{"resources/list", "resources", "resources", (*Definitions).addResource},
		{"resources/templates/list", "resourceTemplates", "resources", (*Definitions).addResource},
	}
)

// List asks the server for all its definitions. It fails only when the server
// has gone, or announces tools and does not list them.
func (c *Client) List(ctx context.Context) (Definitions, error) {
	server := c.info()
	d := Definitions{
		Name: server.name, Version: server.version, Protocol: server.protocol,
		Instructions: server.instructions, ServerInfo: server.about,
		Completes: server.capabilities.has("completions"),
	}
	if err := c.listTools(ctx, &d); err != nil {
		return d, err
	}
	for _, kind := range sideLists {
		if !server.capabilities.has(kind.capability) {
			continue
		}
		brief, cancel := context.WithTimeout(ctx, sideListTime)
		o := c.listPages(brief, kind, &d)
		cancel()
		if errors.Is(o.err, ErrClosed) {
			return d, fmt.Errorf("%s: %w", kind.method, o.err)
		}
		// SDKs announce a capability that covers lists the server does not have.
		if !o.ok() && asObject(o.failure).text("code") != codeNoSuchMethod {
			d.problem("%s failed: %v", kind.method, o.problem())
		}
	}
	return d, nil
}

// listTools asks even a server that announces none, as many clients do.
func (c *Client) listTools(ctx context.Context, d *Definitions) error {
	announced := c.info().capabilities.has("tools")
	if !announced {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, courtesy)
		defer cancel()
	}
	o := c.listPages(ctx, toolList, d)
	switch {
	case o.ok():
	case errors.Is(o.err, ErrClosed), announced && len(d.Tools) == 0:
		return fmt.Errorf("%s: %w", toolList.method, o.problem())
	case len(d.Tools) > 0:
		d.problem("%s failed part of the way: %v", toolList.method, o.problem())
	}
	c.remember(d.Tools)
	return nil
}

// listPages returns the outcome of the last page that it asked for.
func (c *Client) listPages(ctx context.Context, kind listKind, d *Definitions) outcome {
	var params members
	cursors, listed := map[string]bool{}, map[string]bool{}
	size, count := 0, 0
	for range maxPages {
		o := c.request(ctx, kind.method, params)
		if !o.ok() {
			return o
		}
		page := asObject(o.result)
		entries, ok := as[[]json.RawMessage](page[kind.member])
		if !ok && string(page[kind.member]) != "null" {
			return outcome{err: fmt.Errorf("the result has no %q array", kind.member)}
		}
		fresh := entries[:0]
		for _, raw := range entries {
			if !listed[string(raw)] {
				listed[string(raw)] = true
				fresh = append(fresh, raw)
			}
		}
		if !d.addAll(kind, fresh, count) {
			return o
		}
		count += len(fresh)
		size += len(o.result)
		cursor := string(page["nextCursor"])
		switch {
		case !page.has("nextCursor"):
			return o
		case cursors[cursor]:
			// An empty cursor is a valid one, but servers also send it for "none".
			if cursor != `""` {
				d.problem("%s repeats a cursor, so its end was not reached", kind.method)
			}
			return o
		case size > maxListBytes:
			d.problem("%s was cut off after %d MiB", kind.method, maxListBytes>>20)
			return o
		}
		cursors[cursor] = true
		params = members{"cursor": page["nextCursor"]}
	}
	d.problem("%s was cut off after %d pages", kind.method, maxPages)
	return outcome{}
}

// ParseDefinitions reads a saved answer to tools/list: the whole response, its
// result (which may also hold prompts, resources and instructions), or the bare
// array of tools.
func ParseDefinitions(data []byte) (Definitions, error) {
	var d Definitions
	var depth nesting
	depth.scan(data)
	if depth.deepest > maxDepth {
		return d, errTooDeep
	}
	var raw json.RawMessage
	if err := json.Unmarshal(bytes.ToValidUTF8(data, []byte("\uFFFD")), &raw); err != nil {
		return d, fmt.Errorf("not JSON: %w", err)
	}
	top := asObject(raw)
	if raw[0] == '[' {
		top = object{toolList.member: raw}
	} else if top.has("result") {
		top = top.object("result")
	}
	found := false
	for _, kind := range append([]listKind{toolList}, sideLists...) {
		entries, ok := as[[]json.RawMessage](top[kind.member])
		if !ok && top.has(kind.member) {
			return d, fmt.Errorf("%q is not an array", kind.member)
		}
		found = found || ok
		d.addAll(kind, entries, 0)
	}
	if !found {
		return d, errors.New(`no definitions: expected a tools/list response, {"tools": [...]} or an array of tools`)
	}
	about := top.object("serverInfo")
	d.Name, d.Version, d.ServerInfo = about.text("name"), about.text("version"), top["serverInfo"]
	d.Protocol, d.Instructions = top.text("protocolVersion"), top.text("instructions")
	return d, nil
}

// addAll adds entries that follow `before` others, and reports whether all fit.
func (d *Definitions) addAll(kind listKind, entries []json.RawMessage, before int) bool {
	for i, raw := range entries {
		if before+i >= maxEntries {
			d.problem("%s was cut off after %d entries", kind.method, maxEntries)
			return false
		}
		where := fmt.Sprintf("%s entry %d", kind.method, before+i+1)
		if entry := asObject(raw); entry != nil {
			kind.add(d, where, entry, raw)
		} else {
			d.problem("%s is not an object", where)
		}
	}
	return true
}

func (d *Definitions) problem(format string, args ...any) {
	if len(d.Problems) < maxProblems {
		d.Problems = append(d.Problems, fmt.Sprintf(format, args...))
	} else if len(d.Problems) == maxProblems {
		d.Problems = append(d.Problems, "further problems are not listed")
	}
}

// checkText notes a missing key and members that should have been strings.
func (d *Definitions) checkText(where string, entry object, key string) {
	if entry.text(key) == "" {
		d.problem("%s has no %s", where, key)
	}
	for _, member := range []string{key, "title", "description"} {
		if entry.has(member) && entry[member][0] != '"' {
			d.problem("%s has a %s that is not a string", where, member)
		}
	}
}

func (d *Definitions) addTool(where string, entry object, raw json.RawMessage) {
	d.checkText(where, entry, "name")
	hints := entry.object("annotations")
	t := Tool{
		Name: entry.text("name"), Title: entry.text("title"), Description: entry.text("description"), Raw: raw,
		Annotations: Annotations{
			ReadOnly: hints.optionalBool("readOnlyHint"), Destructive: hints.optionalBool("destructiveHint"),
			Idempotent: hints.optionalBool("idempotentHint"), OpenWorld: hints.optionalBool("openWorldHint"),
		},
	}
	if t.Title == "" {
		t.Title = hints.text("title")
	}
	// Saved lists often have the spelling of an SDK's own field.
	for _, key := range []string{"input_schema", "inputSchema"} {
		if entry.has(key) && entry[key][0] == '{' {
			t.InputSchema = entry[key]
		} else if entry.has(key) {
			d.problem("%s (%.80q) has an input schema that is not an object", where, t.Name)
		}
	}
	d.Tools = append(d.Tools, t)
}

func (d *Definitions) addPrompt(where string, entry object, raw json.RawMessage) {
	d.checkText(where, entry, "name")
	p := Prompt{Name: entry.text("name"), Description: entry.text("description"), Raw: raw}
	if entry.has("arguments") && entry["arguments"][0] != '[' {
		d.problem("%s has arguments that are not an array", where)
	}
	for _, rawArgument := range entry.array("arguments") {
		if a := asObject(rawArgument); a.text("name") != "" {
			argument := PromptArgument{a.text("name"), a.text("description"), a.isTrue("required")}
			p.Arguments = append(p.Arguments, argument)
		} else {
			d.problem("%s has an argument with no name", where)
		}
	}
	d.Prompts = append(d.Prompts, p)
}

func (d *Definitions) addResource(where string, entry object, raw json.RawMessage) {
	key, template := "uri", entry.has("uriTemplate")
	if template {
		key = "uriTemplate"
	}
	d.checkText(where, entry, key)
	d.Resources = append(d.Resources, Resource{
		Name:        entry.text("name"),
		Description: entry.text("description"),
		URI:         entry.text(key),
		Template:    template,
		Raw:         raw,
	})
}
