package proxy

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

const (
	listTime   = 30 * time.Second
	maxPages   = 1000
	maxEntries = 20000
)

// catalogue is what the server has listed, of its tools or its prompts.
type catalogue struct {
	method, member string
	entries        map[string]*entry
	// edition counts the server's notices that the list has changed.
	edition int
}

// entry is the latest definition of one name.
type entry struct {
	edition int
	// digest is set when no pin approves the definition.
	digest   string
	injected bool
	tool     *screen.Tool
}

// key is the name under which a definition is pinned.
func (c *catalogue) key(name string) string {
	if c.method == listPrompts {
		return policy.PromptKey(name)
	}
	return name
}

func (p *Proxy) unlisted(c *catalogue, name string, now time.Time) bool {
	return p.Listed && c.method == listTools && !p.Policy.Allows(name, now)
}

// needs returns the lists that must be read before a line can be judged, each with
// the parameters of a request that needs it.
func (p *Proxy) needs(root frame.Value) (lists map[*catalogue]frame.Value) {
	for _, v := range messages(root) {
		params := v.Get("params")
		s, _ := p.subjectOf(v.Get("method").Text(), params) // Only a subject has a catalogue.
		c, name := s.catalogue, s.name
		if c == nil {
			continue
		}
		p.mu.Lock()
		known := c.entries[name] != nil && c.entries[name].edition == c.edition
		p.mu.Unlock()
		if !known && !p.unlisted(c, name, time.Now()) {
			if lists == nil {
				lists = map[*catalogue]frame.Value{}
			}
			lists[c] = params
		}
	}
	return lists
}

// list asks for every page. A stateless server wants the client's own metadata.
func (p *Proxy) list(c *catalogue, meta frame.Value) {
	var carried, params [][]byte
	for key, value := range meta.Members() {
		if name, ok := strings.CutPrefix(key.Text(), "io.modelcontextprotocol/"); ok && name != "related-task" {
			carried = append(carried, fmt.Appendf(nil, "%s:%s", key.Raw(), value.Raw()))
		}
	}
	if carried != nil {
		params = append(params, fmt.Appendf(nil, `"_meta":{%s}`, bytes.Join(carried, []byte(","))))
	}
	p.mu.Lock()
	for _, old := range c.entries {
		old.edition = -1
	}
	p.mu.Unlock()
	deadline := time.After(listTime)
	seen := map[string]bool{}
	for page := params; len(seen) < maxPages; {
		id := "mcpscan-" + rand.Text()
		r := &request{key: `"` + id, method: c.method, own: make(chan []byte, 1)}
		p.expect(r)
		const layout = `{"jsonrpc":"2.0","id":%q,"method":%q,"params":{%s}}`
		p.server.send(fmt.Appendf(nil, layout, id, c.method, bytes.Join(page, []byte(","))))
		var cursor []byte
		select {
		case cursor = <-r.own:
		case <-deadline:
		case <-p.gone:
		}
		if cursor == nil || seen[string(cursor)] {
			break
		}
		seen[string(cursor)] = true
		page = append(slices.Clip(params), append([]byte(`"cursor":`), cursor...))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, old := range c.entries {
		if old.edition < 0 {
			delete(c.entries, name)
		}
	}
}

// entry returns what is known of a name. One that was not listed is defined as null.
func (p *Proxy) entry(c *catalogue, name string) *entry {
	p.mu.Lock()
	known := c.entries[name]
	p.mu.Unlock()
	if known == nil {
		null, _ := new(frame.Doc).Parse([]byte("null"))
		return p.define(c, name, null)
	}
	return known
}

func (p *Proxy) define(c *catalogue, name string, definition frame.Value) *entry {
	e := &entry{}
	if p.Listed {
		e.digest = p.unapproved(c.key(name), definition)
	}
	if p.Screen != nil {
		e.tool, e.injected = p.Screen.Tool(c.key(name), definition), !p.pinned() && p.injected(c.key(name), definition)
	}
	return e
}

// pinned reports whether definitions are held to pins, which a person has reviewed.
func (p *Proxy) pinned() bool { return p.Listed && len(p.Policy.Pins) > 0 }

func (p *Proxy) unapproved(key string, definition frame.Value) string {
	if digest, ok := p.Policy.Approves(key, definition.Raw(), p.Place, time.Now()); !ok {
		return digest
	}
	return ""
}

// denialOf is the reason not to list or call something, if there is one.
func (p *Proxy) denialOf(c *catalogue, name string, e *entry, now time.Time) audit.Event {
	switch {
	case p.unlisted(c, name, now):
		return audit.Event{Tool: name, Layer: audit.Policy, Rule: audit.UnlistedTool, Resource: name}
	case e.digest != "":
		return audit.Event{Tool: c.key(name), Layer: audit.Policy, Rule: audit.ChangedDefinition, Resource: e.digest}
	case e.injected:
		return audit.Event{Tool: c.key(name), Layer: audit.Arguments, Rule: audit.Instructions, Resource: audit.Reply}
	}
	return audit.Event{}
}

// learn reads a page of a list, and returns the entries that the client may see.
func (p *Proxy) learn(doc *frame.Doc, c *catalogue, list frame.Value) (kept []frame.Value, withheld bool) {
	now, barred := time.Now(), map[string]bool{}
	for definition := range list.Items() {
		doc.Ambiguous = false
		name := definition.Get("name").Text()
		e := p.define(c, name, definition)
		denialOf := p.denialOf(c, name, e, now)
		if doc.Ambiguous || definition.Repeats() {
			denialOf, e = p.malformed(frame.ErrAmbiguous), nil
			denialOf.Tool = c.key(name)
		}
		p.mu.Lock()
		// Of two definitions with one name, the worse one counts.
		if e == nil {
			delete(c.entries, name)
		} else if !barred[name] && (len(c.entries) < maxEntries || c.entries[name] != nil) {
			e.edition, c.entries[name] = c.edition, e
		}
		p.mu.Unlock()
		if denialOf.Rule == "" {
			kept = append(kept, definition)
		} else {
			p.recordOnce(denialOf)
			withheld, barred[name] = true, true
		}
	}
	return kept, withheld
}
