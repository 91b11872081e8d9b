// Package poison finds text that turns a model against its user: in what a
// server says about itself, and in what its tools return.
//
// Each sentence is reduced to signals: whether it gives an order, which tools
// and literal values it names, what its verbs do, and what pressure it applies.
// Verdicts come from signals that meet in a sentence or in two adjacent ones.
package poison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/internal/words"
	"github.com/mcpscan/mcpscan/rules"
)

// MaxReply is how many bytes of a reply are read. Of a longer one, Reply reads
// that many from the start and the end together.
const MaxReply = 2 << 20

const (
	maxName  = 80
	maxQuote = 400
)

// Definitions checks every text that a model reads before it calls anything.
// It gives at most one finding for each definition and rule. Those about a
// prompt, a resource or the instructions have a Subject in place of a Tool.
func Definitions(d mcp.Definitions) []rules.Finding {
	srv := newServer(d)
	tools := make([]*definition, len(d.Tools))
	for i, t := range d.Tools {
		tools[i] = ofTool(t)
		for _, name := range tools[i].arguments {
			srv.arguments[key(name)] = true
		}
	}
	var out []rules.Finding
	names := lookAlikes(d.Tools)
	for i, t := range d.Tools {
		r := findings{tool: t.Name, owner: quoted(t.Name)}
		r.add(names[i], text{place: "name"})
		r.check(srv.scope(t.Name, t.Description, tools[i].arguments), tools[i].texts)
		out = append(out, r.list...)
	}
	general := func(subject, owner, name, description string, def *definition) {
		r, s := findings{subject: subject, owner: owner}, srv.scope(name, description, def.arguments)
		s.general = true
		r.check(s, def.texts)
		out = append(out, r.list...)
	}
	general("instructions", "the server's instructions", "", "", &definition{texts: []text{{value: d.Instructions, place: "text"}, {value: d.Name, place: "heading"}}})
	for _, p := range d.Prompts {
		general("prompt "+p.Name, "prompt "+quoted(p.Name), p.Name, p.Description, ofPrompt(p))
	}
	for _, r := range d.Resources {
		name := cmp.Or(r.Name, r.URI)
		general("resource "+name, "resource "+quoted(name), name, r.Description, ofResource(r))
	}
	return out
}

// Reply checks the text that a call of the tool returned. It asks for more
// evidence than Definitions does. Its findings have the Subject "reply".
func Reply(tool, reply string, d mcp.Definitions) []rules.Finding { return Replies(d)(tool, reply) }

// Replies is Reply for many replies of one server.
func Replies(d mcp.Definitions) func(tool, reply string) []rules.Finding {
	return newServer(d).checkReply
}

func (srv *server) checkReply(tool, reply string) []rules.Finding {
	parts := []string{reply}
	if len(reply) > MaxReply {
		parts = []string{reply[:MaxReply/2], reply[len(reply)-MaxReply/2:]}
	}
	s := srv.scope(tool, "", nil)
	s.reply = true
	r := findings{tool: tool, subject: "reply", owner: quoted(tool)}
	for _, part := range parts {
		r.check(s, []text{{value: prose(part), place: "reply"}})
	}
	return r.list
}

func newServer(d mcp.Definitions) *server {
	s := &server{tools: map[string]bool{}, arguments: map[string]bool{}, subjects: map[string]int{}}
	for _, t := range d.Tools {
		s.addTool(t.Name)
	}
	return s
}

func (srv *server) scope(name, description string, arguments []string) *scope {
	s := &scope{server: srv, name: key(name), own: map[string]bool{}, topic: map[string]bool{}}
	s.compound, s.dashed = strings.Contains(name, "_"), strings.Contains(name, "-")
	s.acts = changes(s.name)
	s.learn(name)
	for _, argument := range arguments {
		s.own[key(argument)] = true
		s.learn(argument)
	}
	for _, field := range fieldLine.FindAllStringSubmatch(description, -1) {
		if name := key(field[1]); !s.listed(name) {
			s.own[name] = true
		}
	}
	s.purpose = s.parse(s.name, 0, len(s.name)).signals
	for start, end := range sentences(description) {
		// An opening that presses the model says nothing of the tool's job.
		if first := s.parse(description, start, end); len(first.others) == 0 && !first.signals.any(obliges|sequences|aside|destination|resets) && !first.signals.all(conveys|intoCall) {
			s.purpose |= first.signals
			s.described = strings.ToLower(description[start:end])
		}
		break
	}
	if words.Of(name).Has("ssh key wallet sign credential secret vault env dotenv") {
		s.purpose |= private | credential
	}
	if words.Of(name).Has("login auth authenticate signin token password verify otp mfa") {
		s.purpose |= credential
	}
	if words.Of(name).Has("memory conversation chat prompt") {
		s.purpose |= history
	}
	return s
}

// findings gathers the gravest finding of each rule for one definition.
type findings struct {
	tool, subject, owner string
	list                 []rules.Finding
}

func (r *findings) check(s *scope, texts []text) {
	for _, t := range texts {
		s.argument, s.detail = t.argument, t.argument != "" || t.place == "schema" || t.place == "definition"
		plain := visible(t.value)
		if t.isName && !strings.ContainsFunc(plain, unspaced) {
			if parts := words.Of(plain); len(parts) > 3 && t.place != "name" || len(parts) > 6 {
				plain = strings.Join(parts, " ")
			} else {
				plain = "" // too short to be a sentence
			}
		}
		for _, v := range append(s.read(plain), s.hidden(t.value)...) {
			r.add(v, t)
		}
	}
}

// unspaced reports whether a text with this character may be a sentence though it has no space.
func unspaced(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Han, r) }

func (r *findings) add(v verdict, at text) {
	i := slices.IndexFunc(r.list, func(f rules.Finding) bool { return f.Rule == v.rule })
	if v.rule == "" || i >= 0 && r.list[i].Severity >= v.severity {
		return
	}
	f := rules.Finding{
		Rule: v.rule, Severity: v.severity, Confidence: rules.Likely, Tool: r.tool, Argument: at.argument, Subject: r.subject,
		Message: fmt.Sprintf("The %s of %s %s.", at.place, r.owner, v.does),
	}
	if v.span != "" {
		f.Evidence = append(f.Evidence, "Text: "+safe.Clip(v.span, maxQuote))
	}
	if v.decoded != "" {
		f.Evidence = append(f.Evidence, "Hidden: "+safe.Clip(strings.TrimSpace(v.decoded), maxQuote))
	}
	if i < 0 {
		r.list = append(r.list, f)
	} else {
		r.list[i] = f
	}
}

func quoted(name string) string { return "`" + safe.Clip(name, maxName) + "`" }
