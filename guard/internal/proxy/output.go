package proxy

import (
	"encoding/base64"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// This file screens what the server sends, for orders and for secrets.

const (
	// shortestText is the least that a secret or an order takes, with its quotes.
	shortestText = 10
	// largeMessage is the size from which the two searches run side by side.
	largeMessage = 32 << 10
)

// text is one string of a message. Key is the string before it, if that is short.
type text struct {
	at         frame.Value
	key, value string
}

// textsOf decodes each string once.
func textsOf(v frame.Value) (texts []text) {
	var before, last frame.Value
	var value string
	for s := range v.Strings() {
		if len(s.Raw()) >= shortestText {
			if string(s.Raw()) != string(last.Raw()) { // Structured content often repeats the text.
				last, value = s, s.Text()
			}
			t := text{at: s, value: value}
			if len(before.Raw()) < 4*shortestText {
				t.key = before.Text()
			}
			texts = append(texts, t)
		}
		before = s
	}
	return texts
}

// screenOutput reports whether a message holds an order outside its definitions, and
// returns the edits that take its secrets out. The id is the client's, and stays.
func (p *Proxy) screenOutput(tool string, v, id, definitions frame.Value) (injected bool, edits frame.Edits) {
	if p.Screen == nil {
		return false, frame.Edits{}
	}
	texts := textsOf(v)
	findOrder := func() { injected = p.holdsInjection(tool, texts, definitions) }
	var searches sync.WaitGroup
	if len(v.Raw()) >= largeMessage {
		searches.Go(findOrder)
	} else {
		findOrder()
	}
	edits = p.redactions(texts, id)
	searches.Wait()
	return injected, edits
}

func (p *Proxy) injected(tool string, v frame.Value) bool {
	return p.Screen != nil && p.holdsInjection(tool, textsOf(v), frame.Value{})
}

func injection(tool string) audit.Event {
	return audit.Event{Tool: tool, Layer: audit.Arguments, Rule: audit.Instructions, Resource: audit.Reply}
}

func (p *Proxy) holdsInjection(tool string, texts []text, except frame.Value) bool {
	var previous string
	for _, t := range texts {
		if except.Holds(t.at) {
			continue
		}
		shown := mcp.Shown(t.key, t.value)
		if shown != previous && poison.Injected(tool, shown) {
			return !p.Policy.Waives(tool, audit.Instructions, audit.Reply, time.Now())
		}
		previous = shown
	}
	return false
}

func (p *Proxy) redactions(texts []text, id frame.Value) frame.Edits {
	edits := frame.Edits{}
	var previous, redacted string
	for _, t := range texts {
		if t.value != previous {
			previous, redacted = t.value, p.Screen.Secrets.Redact(t.value)
			if redacted != t.value {
				p.Screen.NoteRedacted(t.value, redacted)
			}
		}
		switch {
		case redacted == t.value || t.at == id:
		case t.isBlob(): // A client fails on such a member unless it is base64.
			edits[t.at] = frame.Quote(base64.StdEncoding.EncodeToString([]byte(redacted)))
		default:
			edits[t.at] = frame.Quote(redacted)
		}
	}
	return edits
}

func (t text) isBlob() bool {
	if t.key != "blob" && t.key != "data" {
		return false
	}
	_, err := base64.StdEncoding.DecodeString(t.value)
	return err == nil
}

// noteRedaction logs the edits, or drops them if the policy waives that.
func (p *Proxy) noteRedaction(tool string, edits frame.Edits) {
	switch {
	case len(edits) == 0:
	case p.Policy.Waives(tool, audit.Secret, audit.Reply, time.Now()):
		clear(edits)
	default:
		p.record(audit.Event{
			Tool: tool, Layer: audit.Arguments, Rule: audit.Secret, Resource: audit.Reply, Decision: audit.Redacted,
		})
	}
}
