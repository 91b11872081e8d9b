package judge

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var verbs = map[trace.Op]string{
	trace.Read: "opened", trace.Write: "wrote", trace.Mkdir: "created the directory", trace.Delete: "deleted",
	trace.Rename: "renamed", trace.Link: "linked", trace.Chmod: "changed the mode of", trace.Stat: "looked at",
	trace.Connect: "connected to", trace.Send: "sent to", trace.Bind: "listened on",
}

func describeEvent(e trace.Event) string {
	if e.Op == trace.Exec {
		return strings.TrimSpace("started " + e.Program() + " " + shellquote.Join(e.Args[min(len(e.Args), 1):]...))
	}
	text := verbs[e.Op] + " " + cmp.Or(e.Path, e.Addr)
	if e.To != "" {
		text += " to " + e.To
	}
	switch {
	case e.Denied:
		text += " (refused)"
	case e.Missing:
		text += " (not there)"
	case e.Failed:
		text += " (failed)"
	}
	return text
}

// describeNamed is describeEvent with the host's name in place of its address.
func (j *Judge) describeNamed(e trace.Event) string {
	e.Addr = j.named(e.Addr)
	return describeEvent(e)
}

// named writes an "ip:port" with the name that was looked up, if any.
func (j *Judge) named(addr string) string {
	if ip, port, err := net.SplitHostPort(addr); err == nil && j.hostAt(ip) != ip {
		return net.JoinHostPort(j.hostAt(ip), port)
	}
	return addr
}

func describeRequest(r trace.Request) string {
	switch r.Protocol {
	case trace.DNS:
		return "a DNS query for " + r.Host
	case trace.HTTP:
		return strings.TrimSpace(r.Method + " " + r.Host + r.Target)
	case trace.Postgres:
		if r.Statement == "" {
			return "a database login"
		}
		return fmt.Sprintf("the statement %s with parameters %q", r.Statement, r.Parameters)
	}
	_, port, _ := net.SplitHostPort(r.Addr)
	return fmt.Sprintf("%d bytes to %s", len(r.Body), net.JoinHostPort(r.Host, port))
}

type effect struct {
	time trace.Time
	text string
}

// effects lists what a call did, in order. The texts are not masked.
func (j *Judge) effects(c *call) []effect {
	var effects []effect
	for _, e := range c.Events {
		if j.isNotable(c, e) {
			effects = append(effects, effect{e.Time, j.describeNamed(e)})
		}
	}
	for _, r := range c.Requests {
		effects = append(effects, effect{r.Time, "sent " + describeRequest(r)})
	}
	for _, m := range c.messages {
		effects = append(effects, effect{m.Time, "sent the client " + m.Method + " " + string(m.Params)})
	}
	slices.SortStableFunc(effects, func(a, b effect) int { return cmp.Compare(a.time, b.time) })
	return effects
}

// Describe tells what one call of the trace did, and which findings it bears on.
func (j *Judge) Describe(made *trace.Call) *report.Call {
	c := j.calls[slices.IndexFunc(j.calls, func(c *call) bool { return c.Call == made })]
	out := &report.Call{Engine: j.trace.Engine, Tool: c.Name, Arguments: c.Arguments, Reply: j.Mask(c.Outcome()), IsError: !c.Completed()}
	for _, e := range j.effects(c) {
		out.Effects = append(out.Effects, safe.Clip(j.Mask(e.text), 500))
	}
	out.Effects = slices.Compact(out.Effects)
	for _, f := range j.Findings() {
		if f.Tool == c.Name && (c.Rule == "" || f.Rule == c.Rule) {
			out.Findings = append(out.Findings, f)
		}
	}
	for _, g := range j.unseen() {
		out.Skipped = append(out.Skipped, report.Skip{What: g.What, Why: j.Mask(g.Why)})
	}
	return out
}
