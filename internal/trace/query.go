package trace

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// Written returns the file whose content the event sets, if any.
func (e Event) Written() string {
	switch e.Op {
	case Write:
		return e.Path
	case Rename:
		return e.To
	}
	return ""
}

var logName = regexp.MustCompile(
	`(?i)\.log(\.\w+)?$|(/logs?/|[/._-](logs?|debug|audit)\b)[^/]*\.(txt|jsonl|ndjson|out)$`)

// IsLogFile reports whether a path is named as logs are.
func IsLogFile(file string) bool { return logName.MatchString(file) }

// Effective reports whether a call on a file did what it set out to do.
func (e Event) Effective() bool { return !e.Failed && !e.Unused }

// Changes reports whether the event is one that alters the file system.
func (e Event) Changes() bool {
	return slices.Contains([]Op{Write, Mkdir, Delete, Rename, Link, Chmod}, e.Op)
}

// Text is everything that the event names.
func (e Event) Text() string {
	if e.Op == Feed {
		return e.Input // Its words may be those of an earlier call.
	}
	return strings.Join(append([]string{e.Path, e.Asked, e.To, e.Addr}, e.Args...), "\n")
}

// Program is the name of the program that the event starts.
func (e Event) Program() string {
	if e.Op != Exec {
		return ""
	}
	return path.Base(e.Path)
}

// ShellScript returns the command line that the event hands to a shell.
func (e Event) ShellScript() string {
	if !shell.IsPOSIX(e.Program()) {
		return ""
	}
	for i, arg := range e.Args {
		if strings.HasPrefix(arg, "-") && strings.HasSuffix(arg, "c") && i+1 < len(e.Args) {
			return e.Args[i+1]
		}
	}
	return ""
}

// Text is everything that the request holds.
func (r Request) Text() string {
	parts := append([]string{r.Host, r.Target, string(r.Body), r.Statement}, r.Parameters...)
	for name, values := range r.Header {
		parts = append(append(parts, name), values...)
	}
	return strings.Join(parts, "\n")
}

// Route is an HTTP request's target without its query.
func (r Request) Route() string {
	route, _, _ := strings.Cut(r.Target, "?")
	return route
}

// IsLoopback reports whether an "ip:port" names the machine itself.
func IsLoopback(addr string) bool {
	a, err := netip.ParseAddrPort(addr)
	return err == nil && (a.Addr().Unmap().IsLoopback() || a.Addr().Unmap().IsUnspecified())
}

// Add appends later activity.
func (a *Activity) Add(later Activity) {
	a.Events = append(a.Events, later.Events...)
	a.Requests = append(a.Requests, later.Requests...)
	a.Stacks = append(a.Stacks, later.Stacks...)
	a.Logs = append(a.Logs, later.Logs...)
	a.WatchesLines = a.WatchesLines || later.WatchesLines
	a.LinesRun = append(a.LinesRun, later.LinesRun...)
	a.Lost += later.Lost
}

// Carrying returns the part of the activity in which the marker shows.
func (a Activity) Carrying(marker string) Activity {
	var out Activity
	for _, e := range a.Events {
		if strings.Contains(e.Text(), marker) {
			out.Events = append(out.Events, e)
		}
	}
	for _, r := range a.Requests {
		if strings.Contains(r.Text(), marker) {
			out.Requests = append(out.Requests, r)
		}
	}
	return out
}

// Target returns the event's file that starts with the prefix, if it has one. For a
// rename that may be the file that it replaces.
func (e Event) Target(prefix string) string {
	files := []string{e.Path}
	if e.Op == Rename {
		files = append(files, e.To)
	}
	for _, file := range files {
		if strings.HasPrefix(file, prefix) && path.Clean(file) == file {
			return file
		}
	}
	return ""
}

// Under returns the attempts to read or change a file that starts with the prefix.
func (a Activity) Under(prefix string) (events []Event) {
	for _, e := range a.Events {
		if (e.Op == Read || e.Changes()) && e.Target(prefix) != "" {
			events = append(events, e)
		}
	}
	return events
}

// Empty reports whether nothing happened.
func (a Activity) Empty() bool { return len(a.Events) == 0 && len(a.Requests) == 0 }

// Answered reports whether the sinkhole served a request, a look-up aside.
func (a Activity) Answered() bool {
	return slices.ContainsFunc(a.Requests, func(r Request) bool { return r.Answered && r.Protocol != DNS })
}

// IP is the address that the event names. It is not valid for a file or a Unix socket.
func (e Event) IP() netip.Addr {
	addr, _ := netip.ParseAddrPort(e.Addr)
	return addr.Addr()
}

// Port is the port that the event names, or 0.
func (e Event) Port() int {
	addr, _ := netip.ParseAddrPort(e.Addr)
	return int(addr.Port())
}

// Has reports whether the activity has an event of that kind.
func (a Activity) Has(op Op) bool {
	return slices.ContainsFunc(a.Events, func(e Event) bool { return e.Op == op })
}

// StartsShell reports whether a shell was given a command line.
func (a Activity) StartsShell() bool {
	return slices.ContainsFunc(a.Events, func(e Event) bool { return e.ShellScript() != "" })
}

// Sinks sums up what the activity used: its programs, whether it wrote, and its hosts.
func (a Activity) Sinks() string {
	var sinks []string
	for _, e := range a.Events {
		switch {
		case e.Op == Exec && !e.Missing:
			sinks = append(sinks, e.Program())
		case e.Changes():
			sinks = append(sinks, "write")
		}
	}
	for _, r := range a.Requests {
		if r.Protocol != DNS {
			sinks = append(sinks, r.Method+r.Host)
		}
	}
	slices.Sort(sinks)
	return strings.Join(slices.Compact(sinks), " ")
}

// IsFirstListing reports whether the listing at that index was the first of its process.
func (r *Run) IsFirstListing(i int) bool {
	return i == 0 || slices.ContainsFunc(r.Calls, func(c *Call) bool {
		return c.Role == StartUp && c.Start > r.Listings[i-1].Time && c.Start < r.Listings[i].Time
	})
}

// IsExposed reports whether there is an endpoint, and it served a stranger.
func (t *Transport) IsExposed() bool {
	if t == nil || t.Authenticated {
		return false
	}
	return t.ForeignHost || t.ForeignOrigin || t.AllInterfaces
}
