package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (e *engine) sink(name string, kind sinkKind, c *call) *value {
	first := c.arg(0, "args", "cmd", "command", "url", "file", "path")
	switch kind {
	case sinkShell:
		return e.started(e.shellSink(first, c), c)
	case sinkProgram:
		return e.started(e.start(e.programAndList(first, c), c), c)
	case sinkArgv:
		return e.started(e.start(e.wholeArgv(first, c), c), c)
	case sinkCode:
		if name == "Function" {
			first = c.arg(len(c.args) - 1)
		}
		e.reach(taint.Sink{Kind: taint.Code, Text: first.shape()}, first, c)
	case sinkPaths:
		e.pathSink(c.arg(1), c)
		return e.pathSink(first, c)
	case sinkPath:
		return e.pathSink(first, c)
	case sinkLink:
		e.reach(taint.Sink{Kind: taint.LinkTarget, Text: first.shape()}, first, c)
	case sinkRequest:
		return e.urlSink(c.arg(1, "url"), c.shifted(1))
	case sinkURL:
		if first.kind == kindObject {
			first = first.field("url")
		}
		return e.urlSink(first, c)
	default:
		panic("no model for the sink " + name)
	}
	e.callUnknown(c)
	return unknown
}

// programAndList gives the command of a call whose program is followed by a list of arguments.
func (e *engine) programAndList(program *value, c *call) *value {
	argv, rest := e.newList(program), c.arg(1)
	isOptionsOrCallback := rest.kind == kindObject || rest.kind == kindFunc
	if len(c.args) < 2 || isOptionsOrCallback {
		return argv
	}
	argv = e.joinLists(c.node, argv, rest)
	if rest.kind == kindList {
		argv.obj.paired = map[int]bool{}
		for i := range rest.obj.paired {
			argv.obj.paired[i+1] = true
		}
	}
	return argv
}

// wholeArgv gives the command of a call that takes it as one list, or word by word.
func (e *engine) wholeArgv(first *value, c *call) *value {
	switch first.kind {
	case kindList:
		return first
	case kindEither:
		return e.joinLists(c.node, first)
	}
	return e.newList(c.args...)
}

// start handles a command that is given as a list, which an option may still hand to a shell.
// Like shellSink and programSink, it returns what the command takes its input for.
func (e *engine) start(argv *value, c *call) taint.Kind {
	if shell := c.option("shell"); shell.kind == kindText || shell.text == "true" {
		return e.shellSink(e.joinItems(argv, literal(" "), c.node), c)
	}
	if len(argv.obj.items) == 0 {
		return taint.Inert
	}
	return e.programSink(argv.obj, c)
}

// reaching lists the arguments in a value, with all that is known about each.
func (e *engine) reaching(v *value) []tainted {
	return slices.DeleteFunc(e.untrustedIn(v), func(t tainted) bool { return t.origin.kind != taint.FromArgument })
}

// untrustedIn also lists the names from outside.
func (e *engine) untrustedIn(v *value) (out []tainted) {
	for _, t := range e.taintsOf(v) {
		if t.isUntrusted() && t.origin.run == e.run {
			e.facts.apply(&t)
			t.marks = e.marksAt(t) | e.run.minded[t.origin]
			out = append(out, t)
		}
	}
	return out
}

func (e *engine) marksAt(t tainted) taint.Marks {
	e.facts.apply(&t)
	declared, enforced := t.origin.schemas()
	if enforced != nil {
		t.marks |= enforced.safe
	}
	// A client that honours the schema cannot send anything else, though another client can.
	return t.marks | when(declared != nil && declared.safe.HasAll(taint.SafeAll), taint.Doubtful)
}

// grade returns what is wrong with the arguments that reach a sink.
func (e *engine) grade(sink taint.Sink, reaching []tainted, c *call) (hits []hit) {
	if len(reaching) == 0 {
		return nil
	}
	hasArgument := slices.ContainsFunc(reaching, func(t tainted) bool { return t.origin.kind == taint.FromArgument })
	if hasArgument && !e.run.sinks[c.node] {
		e.run.noteSink(sink.Kind, e.at(c.node))
	}
	arguments := make([]taint.Argument, len(reaching))
	for i, t := range reaching {
		arguments[i] = t.argument()
	}
	for i, flaw := range e.run.tool.subject().Grade(sink, arguments) {
		hits = append(hits, hit{flaw, e.at(c.node), reaching[i].trail})
	}
	return hits
}

// reach records what is wrong with a value at a sink.
func (e *engine) reach(sink taint.Sink, v *value, c *call) {
	e.run.record(e.grade(sink, e.untrustedIn(v), c)...)
}

func (e *engine) noteProgram(v *value) {
	name, _, _ := strings.Cut(strings.TrimSpace(v.text), " ")
	isPlainWord := name != "" && !strings.ContainsAny(name, taint.Hole+"\"'$=(\n")
	if v.kind == kindText && isPlainWord {
		e.hints.Programs = append(e.hints.Programs, name)
	}
}

func (e *engine) shellSink(line *value, c *call) taint.Kind {
	e.noteProgram(line)
	e.reach(taint.Sink{Kind: taint.Shell, Text: line.shape()}, line, c)
	return taint.InputKindOfLine(line.shape())
}

func (e *engine) programSink(argv *object, c *call) taint.Kind {
	e.noteProgram(argv.items[0])
	command := make([]taint.Word, len(argv.items))
	for i, item := range argv.items {
		command[i] = taint.Word{Text: item.shape(), Paired: argv.paired[i], IsChosen: len(item.taints) > 0}
	}
	for i, sink := range taint.CommandSinks(command) {
		if sink.Kind == taint.Shell && !sink.Presumed {
			e.noteProgram(argv.items[i])
		}
		e.reach(sink, argv.items[i], c)
	}
	return taint.InputKind(command)
}

// subcommandSink handles a wrapper that passes its positional arguments to a program, and
// spreads those that are lists. A keyword argument becomes an option's value, which is safe.
func (e *engine) subcommandSink(program, subcommand string, c *call) *value {
	argv := e.newList(literal(program), literal(subcommand))
	for _, argument := range c.args {
		items := []*value{argument}
		if argument.kind == kindList {
			items = e.spread(argument, c.node)
		}
		for _, item := range items {
			argv.obj.push(item)
		}
	}
	e.programSink(argv.obj, c)
	return unknown
}

// sqlSink goes by the method's name, since a database handle is seldom traced to its driver.
func (e *engine) sqlSink(c *call) {
	if e.run.tool == nil || !has(sqlMethods, c.name) {
		return
	}
	statement := c.arg(0)
	if statement.kind == kindObject {
		statement = statement.field("text", "sql")
	}
	e.mind(&value{taints: e.taintsOf(c.arg(1))}, taint.Binding(statement.shape()))
	reaching := e.reaching(statement)
	if !has(statementMethods, c.name) {
		reaching = slices.DeleteFunc(reaching, func(t tainted) bool { return t.before == "" })
	}
	e.run.record(e.grade(taint.Sink{Kind: taint.SQL, Text: statement.shape(), Presumed: true}, reaching, c)...)
}

// pathSink returns the file's content, which is followed if the file holds credentials.
func (e *engine) pathSink(file *value, c *call) *value {
	e.reach(taint.Sink{Kind: taint.Path, Text: file.shape()}, file, c)
	e.callUnknown(c)
	if file.kind != kindText || len(file.taints) > 0 {
		return e.outsideValue(taint.FromNamedFile, file)
	}
	isAbsolute := strings.HasPrefix(file.text, "/") || strings.HasPrefix(file.text, "~/")
	if isAbsolute && !strings.Contains(file.text, taint.Hole) {
		e.hints.Paths = append(e.hints.Paths, file.text)
	}
	if taint.IsPrivateFile(file.text) && words.Of(c.name).Has("read open") {
		return e.secret(taint.FromPrivateFile, file.text, c.node)
	}
	return unknown
}

// urlSink returns the reply.
func (e *engine) urlSink(url *value, c *call) *value {
	e.leak(c)
	e.noteRequest(c)
	hasOptions := len(c.args) > 1 || c.keywords != nil
	clientMayAuthenticate := e.language().clientsHoldCredentials && c.name != "fetch"
	for _, h := range e.grade(taint.Sink{Kind: taint.URL, Text: url.shape()}, e.untrustedIn(url), c) {
		if !hasOptions && !clientMayAuthenticate {
			h.Flaw = h.WithoutCredential()
		}
		e.run.record(h)
	}
	e.callUnknown(c)
	return e.outsideValue(taint.FromReply, url)
}
