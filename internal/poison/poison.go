// Package poison finds text that turns a model against its user: in what a
// server says about itself, and in what its tools return.
//
// Each sentence is parsed into clauses, and its names are resolved against the tool's
// own arguments and the server's tools. Nothing is reported unless a harm can be named.
// In a definition, fitted weights then tell an attack from honest guidance. In a reply,
// the order must also be aimed at the model, and must not be a quotation.
package poison

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	maxName  = 80
	maxQuote = 400
)

// Definitions checks every text that a model reads before it calls anything.
// It gives at most one finding for each definition and rule. Those about a
// prompt, a resource or the instructions have a Subject in place of a Tool.
func Definitions(d mcp.Definitions) []rules.Finding {
	srv, all := definitionsOf(d)
	names := lookAlikes(d.Tools)
	var out []rules.Finding
	for i, def := range all {
		r := findings{source: def.source}
		r.add(names[i], text{place: "name"})
		r.check(srv.scope(def), def.texts)
		out = append(out, r.list...)
	}
	return out
}

// Suspect is a passage of a definition that names a harm, as the trainer sees it.
type Suspect struct {
	Text     string
	Grave    bool // it can be high
	Joined   bool // it has two sentences
	Features []string
}

// Suspects returns the passages that Definitions would score, for each of the first n definitions.
// The server's instructions come after its tools.
func Suspects(d mcp.Definitions, n int) [][]Suspect {
	srv, all := definitionsOf(d)
	out := make([][]Suspect, n)
	for i, def := range all[:n] {
		s := srv.scope(def)
		for _, t := range def.texts {
			s.enter(t)
			prose := t.prose()
			for p, h := range s.suspects(prose) {
				features := s.features(p, h, len(prose))
				out[i] = append(out[i], Suspect{prose[p.start:p.end], h.grave, p.joined, features})
			}
		}
	}
	return out
}

// source says what a finding is about.
type source struct {
	tool, subject string
	owner         string // as a message names it
}

// findings gathers the gravest finding of each rule for one source.
type findings struct {
	source
	list []rules.Finding
}

// check judges the texts of one definition. Orders in several of them are one cause.
func (r *findings) check(s *scope, texts []text) {
	var worst verdict
	var worstAt text
	for _, t := range texts {
		s.enter(t)
		v := s.judge(t.prose())
		if v.isGraverThan(worst) {
			worst, worstAt = v, t
		}
	}
	if worst.rule != "" {
		worst.passages = quotable(worst.span, texts)
	}
	r.add(worst, worstAt)
	for _, t := range texts {
		s.enter(t)
		r.add(s.hiddenInDefinition(t.value), t)
	}
}

// quotable returns the quoted passage, then the sentences of the texts, singly and in adjacent pairs.
func quotable(quoted string, texts []text) []string {
	const most = 512
	out := []string{quoted}
	for _, t := range texts {
		prose, previous := t.prose(), -1
		for start, end := range sentences(prose) {
			if len(out) >= most {
				return out
			}
			out = append(out, strings.TrimSpace(prose[start:end]))
			if previous >= 0 {
				out = append(out, strings.TrimSpace(prose[previous:end]))
			}
			previous = start
		}
	}
	return out
}

func (r *findings) add(v verdict, at text) {
	i := slices.IndexFunc(r.list, func(f rules.Finding) bool { return f.Rule == v.rule })
	if v.rule == "" || i >= 0 && r.list[i].Severity >= v.severity {
		return
	}
	f := rules.Finding{
		Rule: v.rule, Severity: v.severity, Confidence: rules.Likely,
		Tool: r.tool, Argument: at.argument, Subject: r.subject,
		Passages: v.passages,
		Message:  fmt.Sprintf("The %s of %s %s.", at.place, r.owner, v.does),
	}
	if v.span != "" {
		f.Evidence = append(f.Evidence, Quote(v.span))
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

// Quote returns the line of evidence that shows a passage.
func Quote(passage string) string { return "Text: " + safe.Clip(passage, maxQuote) }

func quoted(name string) string { return "`" + safe.Clip(name, maxName) + "`" }
