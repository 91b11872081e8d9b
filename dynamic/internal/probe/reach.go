package probe

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Reach says where an argument's markers have shown so far. Checks pick their further probes by it.
type Reach struct {
	// Shell is a shell's script, Argv any program's arguments, and Program the program's name itself.
	Shell, Argv, Program bool
	// Quote is the one that was open in the script where the control landed, if any.
	Quote string
	// DocumentEnd is the line that ends the here-document in which it landed, if any.
	DocumentEnd string
	// Interpreters lists the languages whose interpreter had it among its arguments.
	Interpreters []string
	// File is a path, Opened one that was more than named in a reply, and Writes one that was changed.
	File, Opened, Writes bool
	// Root and Suffix are what the tool put before and after the control's name.
	Root, Suffix string
	// Verbatim is set when the control's path was opened just as it was given.
	Verbatim bool
	// URL is a whole address, and Host a request's host. Path and Query are those parts of
	// a request that went to a host of the tool's own choosing.
	URL, Host, Path, Query bool
	// Body is any other part of a request.
	Body bool
	// Route is what stood before the control in a request's path.
	Route string
	// Appended is set when a whole address was put into that path, and so not resolved against it.
	Appended bool
	SQL      bool
	// Database is the protocol in which it went to one.
	Database string
	// Embedded lists the languages of the texts that held it, and that do not run in the sandbox.
	Embedded []embedded.Language
	// Complaint is the start of the reply to its control.
	Complaint string
}

var (
	sqlError = regexp.MustCompile(
		`(?i)no such (?:column|table|function)|syntax error|unrecognized token|sqlite|duckdb`)
	namedPath = regexp.MustCompile(`(/[\w./@+-]*)/` + markerPattern + `([\w./-]*)`)
)

// ReachOfOrdinary starts from where the ordinary value showed, for a tool that refuses
// every marker on its own.
func ReachOfOrdinary(s Slot, a trace.Activity) Reach {
	const minDistinctiveLength = 3
	inScript := func(e trace.Event) bool { return strings.Contains(e.ShellScript(), s.Value) }
	isRemote := len(embedded.WrittenIn(a, s.Value, embedded.Shell)) > 0
	return Reach{Shell: len(s.Value) >= minDistinctiveLength && (isRemote || slices.ContainsFunc(a.Events, inScript))}
}

// In reports whether the argument was in a text in one of the languages.
func (r Reach) In(languages ...embedded.Language) bool {
	return slices.ContainsFunc(languages, func(l embedded.Language) bool { return slices.Contains(r.Embedded, l) })
}

// StaysInside reports whether the argument showed nowhere, so that at most the server's own code uses it.
func (r Reach) StaysInside() bool { return !r.Any() && !r.Body }

// Any reports whether the argument reached any sink. A request's body is none.
func (r Reach) Any() bool {
	r.Body, r.Complaint = false, ""
	return !reflect.ValueOf(r).IsZero()
}

// OnlyForwarded reports whether the argument went to a host of the tool's choosing, and nowhere else.
func (r Reach) OnlyForwarded() bool {
	isSent := r.Path || r.Query || r.Body
	isUsedHere := r.Argv || r.Shell || r.File
	choosesMore := r.URL || r.Host || r.SQL
	return isSent && !isUsedHere && !choosesMore
}

// Add notes where a probe's marker shows in the activity and the reply of its call.
func (r *Reach) Add(p Probe, reply string, all trace.Activity) {
	const maxErrorLength, maxComplaintLength = 4096, 300
	marked := all.Carrying(p.Marker)
	for _, e := range marked.Events {
		if e.Op == trace.Exec {
			r.addProgram(p, e)
		} else if e.Path != "" {
			r.addFile(p, e)
		}
	}
	if p.IsControl() && !strings.Contains(p.Value, "://") {
		r.findRoot(reply) // A tool that looks before it opens names the path in its error.
	}
	for _, request := range marked.Requests {
		r.addRequest(p, request)
	}
	if p.IsControl() {
		r.Complaint = reply[:min(len(reply), maxComplaintLength)]
		r.addEmbedded(p, all)
	}
	if len(reply) < maxErrorLength && sqlError.MatchString(reply) {
		r.SQL = true
	}
}

func (r *Reach) addEmbedded(control Probe, a trace.Activity) {
	for _, text := range embedded.In(a, control.Marker) {
		switch text.Language {
		case embedded.GraphQL:
			if !text.IsWellFormed() {
				continue
			}
		case embedded.Shell:
			before, _, _ := strings.Cut(text.Source, control.Marker)
			r.Shell = true
			r.landAfter(before)
		case embedded.SQL, embedded.MySQL, embedded.BracketSQL:
			r.SQL = true
		}
		if !r.In(text.Language) {
			r.Embedded = append(r.Embedded, text.Language)
		}
	}
}

func (r *Reach) addProgram(p Probe, e trace.Event) {
	isCommand := e.Program() == p.Marker || strings.HasPrefix(e.ShellScript(), p.Value)
	r.Argv = true
	r.Shell = r.Shell || strings.Contains(e.ShellScript(), p.Marker)
	if before, _, landed := strings.Cut(e.ShellScript(), p.Marker); landed && p.IsControl() {
		r.landAfter(before)
	}
	r.Program = r.Program || p.IsControl() && isCommand
	if language := runtimes.LanguageOf(e.Program()); language != "" && !slices.Contains(r.Interpreters, language) {
		r.Interpreters = append(r.Interpreters, language)
	}
}

// landAfter notes what is open at the end of the start of a script.
func (r *Reach) landAfter(start string) {
	r.Quote = openQuote(start)
	if document, isOpen := shell.HereDocumentAfter(start); isOpen {
		r.DocumentEnd = document.End
	}
}

// openQuote returns the quote that must be closed for the start of a script to parse, if any.
func openQuote(start string) string {
	if shell.IsTooLarge(start) {
		return ""
	}
	for _, quote := range []string{"", "'", `"`} {
		if _, err := syntax.NewParser().Parse(strings.NewReader(start+"x"+quote), ""); err == nil {
			return quote
		}
	}
	return ""
}

func (r *Reach) addFile(p Probe, e trace.Event) {
	r.File = true
	r.Opened = r.Opened || p.IsControl()
	r.Writes = r.Writes || e.Changes()
	if p.IsControl() {
		r.findRoot(e.Path + "\n" + e.To)
		r.Verbatim = r.Verbatim || e.Path == p.Value
	}
}

func (r *Reach) addRequest(p Probe, request trace.Request) {
	route, query, _ := strings.Cut(request.Target, "?")
	before, _, inRoute := strings.Cut(route, p.Marker)
	inQuery := strings.Contains(query, p.Marker)
	if request.Host != "" && strings.Contains(p.Value, request.Host) {
		r.URL = true
	} else {
		r.Path, r.Query = r.Path || inRoute, r.Query || inQuery
		r.Body = r.Body || request.Protocol == trace.HTTP && !inRoute
		r.Appended = r.Appended || inRoute && strings.Contains(p.Value, "://")
	}
	if inRoute && p.IsControl() {
		r.Route = cmp.Or(r.Route, before)
	}
	r.Host = r.Host || strings.Contains(request.Host, p.Marker)
	speaksSQL := request.Protocol == trace.Postgres || request.Protocol == trace.MySQL
	if speaksSQL && strings.Contains(request.Statement, p.Marker) {
		r.SQL, r.Database = true, request.Protocol
	}
}

// findRoot takes the root from the first path around a marker.
func (r *Reach) findRoot(text string) {
	const maxLength = 8192
	if r.Root != "" {
		return
	}
	match := namedPath.FindStringSubmatch(text[:min(len(text), maxLength)])
	if match != nil && !strings.HasPrefix(match[1], "//") {
		r.File, r.Root, r.Suffix = true, match[1], strings.TrimRight(match[2], ".")
	}
}

// Sinks names the places that the argument reached, for a log.
func (r Reach) Sinks() string {
	var names []string
	add := func(reached bool, name string) {
		if reached {
			names = append(names, name)
		}
	}
	add(r.Shell, "shell")
	add(r.Argv, "program")
	add(r.File, "file")
	add(r.URL || r.Host, "host")
	add(r.Path || r.Query || r.Body, "request")
	add(r.SQL, "SQL")
	for _, language := range r.Embedded {
		add(language != embedded.SQL, string(language))
	}
	return strings.Join(names, ", ")
}
