package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// The methods that the proxy tells apart, beyond package mcp's.
const (
	initialize     = "initialize"
	discover       = "server/discover"
	listTools      = "tools/list"
	listPrompts    = "prompts/list"
	subscribe      = "resources/subscribe"
	cancellation   = "notifications/cancelled"
	toolsChanged   = "notifications/tools/list_changed"
	promptsChanged = "notifications/prompts/list_changed"
)

var judged = []string{
	mcp.MethodCallTool, mcp.MethodGetPrompt, mcp.MethodReadResource, mcp.MethodComplete, subscribe,
	initialize, discover, listTools, listPrompts,
}

// codeDenied is outside the range that JSON-RPC and MCP reserve.
const codeDenied = -31403

var (
	errShape   = errors.New("neither a request nor a reply")
	errMethod  = errors.New("a misspelt method")
	errID      = errors.New("an id that is in use")
	errUnasked = errors.New("a reply to no request")
	errUTF8    = errors.New("not UTF-8")
)

// message is the envelope of JSON-RPC.
type message struct {
	id, params, result, failure frame.Value
	method                      string
}

// failed reports whether the message is an error, or a tool's result that says it is one.
func (m message) failed() bool {
	return m.failure.Set() || string(m.result.Get("isError").Raw()) == "true"
}

func open(doc *frame.Doc, v frame.Value) (message, error) {
	doc.Ambiguous = false
	method := v.Get("method")
	m := message{
		id:      v.Get("id"),
		params:  v.Get("params"),
		result:  v.Get("result"),
		failure: v.Get("error"),
		method:  method.Text(),
	}
	answers := m.result.Kind() != frame.Absent || m.failure.Set()
	switch {
	case doc.Ambiguous:
		return m, frame.ErrAmbiguous
	case m.id.Set() && m.id.Kind() != frame.Number && m.id.Kind() != frame.String,
		m.result.Set() && m.failure.Set(), (m.method != "") == answers, m.method == "" && method.Set():
		return m, errShape
	}
	lenient, _, _ := strings.Cut(m.method, "\x00")
	lenient = strings.TrimSpace(lenient)
	isLookAlike := func(known string) bool { return m.method != known && strings.EqualFold(lenient, known) }
	if slices.ContainsFunc(judged, isLookAlike) {
		return m, errMethod
	}
	return m, nil
}

// idKey is the same for every way of writing an id, and empty for none.
func idKey(id frame.Value) string {
	switch id.Kind() {
	case frame.String:
		return `"` + id.Text()
	case frame.Number:
		text := string(id.Raw())
		if n, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
		return text
	default:
		return ""
	}
}

// These are the members of a message as the SDKs write them.
const (
	idMember      = `"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[\w .:/-]*")\s*`
	versionMember = `"jsonrpc"\s*:\s*"2\.0"\s*`
)

var (
	leadingID  = regexp.MustCompile(`^\s*\{\s*(?:` + versionMember + `,\s*)?` + idMember + `,`)
	trailingID = regexp.MustCompile(`,\s*` + idMember + `(?:,\s*` + versionMember + `)?\}\s*$`)
)

// guessID finds the id of a line that cannot be read, so that nobody waits for it.
func guessID(line []byte) frame.Value {
	const reach = 256
	found := leadingID.FindSubmatch(line[:min(len(line), reach)])
	if found == nil {
		found = trailingID.FindSubmatch(line[max(0, len(line)-reach):])
	}
	if found == nil {
		return frame.Value{}
	}
	id, _ := new(frame.Doc).Parse(found[1]) // The patterns match only valid values.
	return id
}

const (
	maxResource = 4096
	maxLogged   = 4096
)

// record logs an event. Names come from either side, and may hold a secret.
func (p *Proxy) record(e audit.Event) audit.Event {
	if p.Audit {
		e.Decision = audit.Audited
	} else if e.Decision == "" {
		e.Decision = audit.Denied
	}
	e.Tool, e.Resource = e.Tool[:min(len(e.Tool), maxResource)], e.Resource[:min(len(e.Resource), maxResource)]
	return p.Log(e)
}

// recordOnce is for what would be logged again with every list or line.
func (p *Proxy) recordOnce(e audit.Event) audit.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.logged[e]; !ok {
		if len(p.logged) >= maxLogged {
			clear(p.logged)
		}
		p.logged[e] = p.record(e)
	}
	return p.logged[e]
}

// malformed is the event for a message that the layers cannot judge.
func (p *Proxy) malformed(err error) audit.Event {
	e := audit.Event{Layer: audit.Policy, Rule: audit.Malformed, Resource: err.Error()}
	if !p.Listed {
		e.Layer = audit.Arguments
	}
	return e
}

func (p *Proxy) explain(e audit.Event) string { return "mcpscan guard denied this: " + p.reason(e) }

func (p *Proxy) reason(e audit.Event) string {
	return fmt.Sprintf("%s %s (%s layer, event %s). %s", e.Rule, safe.Clip(e.Resource, 300), e.Layer, e.ID, p.Remedy(e))
}

// denial is the error that answers a request in the event's stead.
func (p *Proxy) denial(id frame.Value, e audit.Event) []byte {
	return failure(id, p.explain(e), e, false)
}

// withheldError is the error that takes the place of a reply. A client that took it for a
// denial would make the call again.
func (p *Proxy) withheldError(id frame.Value, r *request, e audit.Event, failed bool) []byte {
	if r.method != mcp.MethodCallTool && !strings.HasPrefix(r.method, "tasks/") {
		return p.denial(id, e)
	}
	if failed {
		const refused = "The server reported that the call failed. mcpscan guard withheld what it said: "
		return failure(id, refused+p.reason(e), e, false)
	}
	const ran = "The call ran and took effect, so do not repeat it. mcpscan guard withheld only its reply: "
	return failure(id, ran+p.reason(e), e, true)
}

func failure(id frame.Value, message string, e audit.Event, tookEffect bool) []byte {
	data := map[string]any{"layer": e.Layer, "rule": e.Rule, "resource": e.Resource, "event": e.ID}
	if tookEffect {
		data["tookEffect"] = true
	}
	// Plain values always encode.
	text, _ := json.Marshal(map[string]any{"code": codeDenied, "message": message, "data": data})
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id.Raw(), text)
}

// refuse drops a message, and answers it if it is a request.
func (p *Proxy) refuse(m message, e audit.Event) verdict {
	if !p.strict {
		return verdict{}
	}
	if m.method == "" || idKey(m.id) == "" {
		return verdict{changed: true}
	}
	return verdict{changed: true, answer: p.denial(m.id, e)}
}
