package evidence

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var verbs = map[trace.Op]string{
	trace.Read:    "opened",
	trace.Write:   "wrote",
	trace.Mkdir:   "created the directory",
	trace.Delete:  "deleted",
	trace.Rename:  "renamed",
	trace.Link:    "linked",
	trace.Chmod:   "changed the mode of",
	trace.Stat:    "looked at",
	trace.Connect: "connected to",
	trace.Send:    "sent to",
	trace.Bind:    "listened on",
}

// DescribeEvent says what the server did, as in "opened /etc/hosts".
func DescribeEvent(e trace.Event) string {
	if e.Op == trace.Exec {
		arguments := e.Args[min(len(e.Args), 1):]
		return strings.TrimSpace("started " + e.Program() + " " + shellquote.Join(arguments...))
	}
	if e.Op == trace.Feed {
		return "gave " + shellquote.Join(e.Args...) + " the input " + strings.TrimSpace(e.Input)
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

// DescribeWithHost is DescribeEvent with the host's name in place of its address.
func (r *Record) DescribeWithHost(e trace.Event) string {
	e.Addr = r.withName(e.Addr)
	return DescribeEvent(e)
}

// DescribeRequest names what the server sent, as in "GET api.test/items".
func DescribeRequest(r trace.Request) string {
	switch r.Protocol {
	case trace.DNS:
		return "a DNS query for " + r.Host
	case trace.HTTP:
		return strings.TrimSpace(r.Method + " " + r.Host + r.Target)
	case trace.Postgres:
		if r.Statement == "" {
			return "a database login"
		}
	case trace.SSH:
		return strings.TrimSpace("ssh " + r.Host + " " + r.Statement)
	}
	if r.Committed {
		return "a change that the database kept: " + r.Statement
	}
	if r.Statement != "" {
		return fmt.Sprintf("the statement %s with parameters %q", r.Statement, r.Parameters)
	}
	_, port, _ := net.SplitHostPort(r.Addr)
	return fmt.Sprintf("%d bytes to %s", len(r.Body), net.JoinHostPort(r.Host, port))
}

// List joins a few names for a sentence, and counts the rest.
func List(names []string) string {
	const shown = 5
	return report.Some(names, shown)
}
