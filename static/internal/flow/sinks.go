package flow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

func (e *engine) sink(name string, kind rules.SinkKind, c *call) *value {
	usesShell := func() bool {
		shell := c.option("shell")
		return shell.kind == kindText || shell.text == "true"
	}
	switch first := c.arg(0, "args", "cmd", "command", "url", "file", "path"); kind {
	case rules.SinkShell:
		e.shellSink(first, c)
	case rules.SinkProgram, rules.SinkArgv:
		argv := e.newList(first)
		switch {
		case kind == rules.SinkProgram && c.arg(1).kind != kindObject && c.arg(1).kind != kindFunc && len(c.args) > 1:
			argv = e.joinLists(c.node, argv, c.arg(1))
			if rest := c.arg(1); rest.kind == kindList {
				argv.obj.paired = map[int]bool{}
				for i := range rest.obj.paired {
					argv.obj.paired[i+1] = true
				}
			}
		case kind == rules.SinkArgv && first.kind == kindList:
			argv = first
		case kind == rules.SinkArgv && first.kind == kindEither:
			argv = e.joinLists(c.node, first)
		case kind == rules.SinkArgv:
			argv = e.newList(c.args...)
		}
		if usesShell() {
			e.shellSink(e.joinItems(argv, literal(" "), c.node), c)
		} else if len(argv.obj.items) > 0 {
			e.programSink(argv.obj, c)
		}
	case rules.SinkCode:
		if name == "Function" {
			first = c.arg(len(c.args) - 1)
		}
		e.codeSink(first, c)
	case rules.SinkPaths:
		e.pathSink(c.arg(1), c)
		return e.pathSink(first, c)
	case rules.SinkPath:
		return e.pathSink(first, c)
	case rules.SinkRequest:
		e.urlSink(c.arg(1, "url"), c.shifted(1))
	case rules.SinkURL:
		if first.kind == kindObject {
			first = first.field("url")
		}
		e.urlSink(first, c)
	}
	e.callUnknown(c)
	return unknown
}

// reaching lists the arguments in a value, with all that is known about each, unless that makes them safe.
func (e *engine) reaching(v *value, safe marks) (out []taint) {
	for _, t := range e.taintsOf(v) {
		if t.origin.kind != fromArgument || t.origin.run != e.run {
			continue
		}
		e.facts.apply(&t)
		if t.marks = e.marksAt(t); t.marks&safe == 0 {
			out = append(out, t)
		}
	}
	return out
}

func (e *engine) marksAt(t taint) marks {
	e.facts.apply(&t)
	declared, enforced := t.origin.schemas()
	if enforced != nil {
		t.marks |= enforced.safe
	}
	// A client that honours the schema cannot send anything else, though another client can.
	return t.marks | when(declared != nil && declared.safe&safeAll == safeAll, doubtful)
}

func (e *engine) flaw(rule string, severity rules.Severity, t taint, c *call, reaches, why string) {
	e.addHit(hit{rule: rule, severity: severity, taint: t, site: e.at(c.node), reaches: reaches, message: why})
}

// isJob reports whether the tool openly offers to run what this argument holds.
func (e *engine) isJob(t taint, arguments, subjects string) bool {
	tool := words.Of(e.run.tool.Name, e.run.tool.Description[:min(200, len(e.run.tool.Description))])
	return words.Of(t.origin.name).Has(arguments) && tool.Has(subjects)
}

func (e *engine) noteProgram(v *value) {
	if name, _, _ := strings.Cut(strings.TrimSpace(v.text), " "); v.kind == kindText && name != "" && !strings.ContainsAny(name, hole+"\"'$=(\n") {
		e.hints.Programs = append(e.hints.Programs, name)
	}
}

const commandWords = "command cmd script shell code commandline"

func (e *engine) shellSink(line *value, c *call) {
	e.noteProgram(line)
	for _, t := range e.reaching(line, 0) {
		quoted := strings.Count(t.before, "'")%2 == 1
		isCommand := words.Of(t.origin.name).Ends(commandWords)
		switch {
		case t.marks&safeShell != 0, t.marks&shellQuoted != 0 && !inDoubleQuotes(t.before), quoted && t.marks&(singleQuotesEscaped|backslashed) == singleQuotesEscaped:
			if lead := strings.Fields(strings.TrimRight(t.before, `'"`)); len(lead) > 0 && t.marks&safeOption == 0 &&
				strings.HasSuffix(strings.TrimRight(t.before, `'"`), " ") && !slices.Contains(lead, "--") && !e.takesValue(lead[len(lead)-1], t) && !has("echo printf cd", lead[0]) {
				e.optionFlaw(t, lead[0], c)
			}
		case t.marks&shellQuoted != 0 && !isCommand:
			e.flaw(rules.CommandInjection, rules.Critical, t, c, "a shell", "It is quoted, but inside double quotes, where $(…) still runs.")
		case t.marks&brokenShell != 0 && (!isCommand || t.before == ""):
			e.flaw(rules.CommandInjection, rules.Critical, t, c, "a shell", "The check on the way lets some shell syntax through.")
		case isCommand && (t.before == "" || e.isJob(t, commandWords, "run exec execute shell terminal command")):
			e.flaw(rules.CommandInjection, rules.Info, t, c, "a shell", "")
		case t.before == "" && e.isJob(t, t.origin.name+" input", "shell bash terminal"):
			e.flaw(rules.CommandInjection, rules.Info, t, c, "a shell", "")
		default:
			e.flaw(rules.CommandInjection, rules.Critical, t, c, "a shell", "Shell syntax in it would run commands.")
		}
	}
}

// inDoubleQuotes reports whether a command line surely ends inside them.
func inDoubleQuotes(line string) bool {
	if len(line) >= maxShape || strings.Contains(line, "$(") { // part of it is lost, or quoting starts afresh
		return false
	}
	var open byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open && open != 0:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open == '"'
}

func (e *engine) takesValue(option string, t taint) bool {
	if !strings.HasPrefix(option, "-") || strings.Contains(option, "=") {
		return false
	}
	w := words.Of(option)
	return len(option) == 2 || !w.Starts("no all") && (w.Ends(e.rules.ValueOptions) || w.Has(strings.Join(words.Of(t.origin.name), " ")))
}

func (e *engine) optionFlaw(t taint, program string, c *call) {
	if program = path.Base(program); strings.Contains(program, hole) {
		program = "a program"
	} else {
		program = "`" + program + "`"
	}
	severity := rules.Medium
	if words.Of(t.origin.name).Ends("arg argument argv flag option command") {
		severity = rules.Info
	}
	e.flaw(rules.ArgumentInjection, severity, t, c, "the command line of "+program, "A value that starts with a dash would be read as an option.")
}

func (e *engine) programSink(argv *object, c *call) {
	program := argv.items[0]
	e.noteProgram(program)
	for _, t := range e.reaching(program, safeShell|shellQuoted) {
		if t.before == "" && words.Of(t.origin.name).Has(commandWords+" program executable binary arg") {
			e.flaw(rules.CommandInjection, rules.Info, t, c, "the name of a program to start", "")
		} else if t.before == "" {
			e.flaw(rules.CommandInjection, rules.Medium, t, c, "the name of a program to start", "The caller chooses what runs.")
		}
	}
	base := path.Base(program.text)
	for i := 1; i < len(argv.items); i++ {
		item, previous := argv.items[i], argv.items[i-1].shape()
		switch {
		case previous == "--" || previous == "--end-of-options":
			return
		case has(e.rules.Shells, base) && has("-c -lc /c /C -Command", previous):
			e.shellSink(item, c)
			return
		case has(e.rules.Interpreters, base) && has("-c -e --eval", previous):
			e.codeSink(item, c)
			return
		}
		for _, t := range e.reaching(item, safeOption) {
			isValue := argv.paired[i] && strings.HasPrefix(previous, "-") || e.takesValue(previous, t)
			if t.before == "" && !isValue && base != "echo" {
				e.optionFlaw(t, program.shape(), c)
			}
		}
	}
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

func (e *engine) codeSink(code *value, c *call) {
	for _, t := range e.reaching(code, safeCode) {
		if e.isJob(t, "code script source program snippet js javascript python function expression", "code script javascript js python repl eval snippet") {
			e.flaw(rules.CodeInjection, rules.Info, t, c, "an interpreter", "")
		} else {
			e.flaw(rules.CodeInjection, rules.Critical, t, c, "an interpreter", "It would run as code.")
		}
	}
}

var sqlStart = regexp.MustCompile(`(?is)^(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*(select\s|insert\s+(or\s+\w+\s+)?into\s|update\s.*\sset\s|update\s+\S*$|delete\s+from\s|` +
	`(create|drop|alter|truncate)\s+(table|index|view|database|schema)|with\s+\w+\s+as|pragma\s|describe\s|explain\s|show\s+(tables|columns|create|index))`)

// sqlSink knows SQL by its text, since a database handle is seldom traced to its driver.
func (e *engine) sqlSink(c *call) {
	if e.run.tool == nil || !has(e.rules.SQLMethods, c.name) {
		return
	}
	statement := c.arg(0)
	if statement.kind == kindObject {
		statement = statement.field("text", "sql")
	}
	for _, t := range e.reaching(statement, safeSQL) {
		isJob := e.isJob(t, "sql query statement", "sql sqlite postgres postgresql mysql database query")
		switch quoted := strings.Count(t.before, "'")%2 == 1; {
		case t.before == "" && isJob && has("query execute prepare exec unsafe raw", c.name):
			e.flaw(rules.SQLInjection, rules.Info, t, c, "a database as SQL", "")
		case !sqlStart.MatchString(t.before), quoted && t.marks&singleQuotesEscaped != 0:
		case isJob && !quoted, !quoted && words.Of(t.origin.name).Has("where sql clause condition"):
			e.flaw(rules.SQLInjection, rules.Info, t, c, "a database as SQL", "")
		default:
			e.flaw(rules.SQLInjection, rules.High, t, c, "the text of a SQL statement", "It can change the statement; pass it as a parameter.")
		}
	}
}

func (e *engine) pathSink(file *value, c *call) *value {
	all := e.reaching(file, safePath)
	for _, t := range all {
		isOpen := func(u taint) bool { return u.origin == t.origin && u.before == "" }
		// Text that ends in a separator is a root too, unless another argument supplies it.
		rooted := t.marks&joined != 0 || strings.HasSuffix(t.before, "/") && len(all) == 1 && t.marks&normalised == 0 && !strings.HasPrefix(t.before, workingDirectory)
		switch {
		case t.marks&noDots != 0 && (t.marks&notAbsolute != 0 || t.before != "" && t.marks&anchorable == 0 || t.marks&brokenPath != 0 && t.marks&normalised == 0):
		case t.marks&(brokenPath|acceptsAbsolute) == brokenPath:
			e.flaw(rules.PathTraversal, rules.High, t, c, "a file path", "The check that should keep it in its directory can be passed with dot segments or a sibling's name.")
		case rooted && !slices.ContainsFunc(all, isOpen):
			e.flaw(rules.PathTraversal, rules.High, t, c, "a file path", "It is joined to a directory, and nothing keeps the result inside it.")
		default:
			e.flaw(rules.PathTraversal, rules.Medium, t, c, "a file path", "Any path is accepted.")
		}
	}
	e.callUnknown(c)
	if file.kind != kindText || len(file.taints) > 0 {
		return unknown
	}
	if !strings.Contains(file.text, hole) && (strings.HasPrefix(file.text, "/") || strings.HasPrefix(file.text, "~/")) {
		e.hints.Paths = append(e.hints.Paths, file.text)
	}
	for private := range strings.FieldsSeq(e.rules.PrivateFiles) {
		if strings.Contains(file.text, private) && !strings.HasSuffix(file.text, ".pub") && words.Of(c.name).Has("read open") {
			return e.secret(fromPrivateFile, "the private file `"+strings.ReplaceAll(file.text, hole, "…")+"`", c.node)
		}
	}
	return unknown
}

func (e *engine) urlSink(url *value, c *call) {
	e.leak(c)
	for _, t := range e.reaching(url, 0) {
		_, authority, hasScheme := strings.Cut(t.before, "://")
		switch choosesHost := t.before == "" || hasScheme && authority == ""; {
		case !choosesHost:
			// A request with no options at all carries no credentials to misuse.
			if t.marks&safeSegment == 0 && (len(c.args) > 1 || c.keywords != nil || c.name != "fetch" && !e.python()) {
				e.flaw(rules.URLInjection, rules.Medium, t, c, "the path or query of a request", "It is not encoded, so it can point the request at another endpoint.")
			}
		case t.marks&(safeHost|safeSegment) != 0:
		case t.marks&brokenHost != 0:
			e.flaw(rules.RequestForgery, rules.High, t, c, "the address of a request", "The check on its host matches part of a name, so another host can pass it.")
		default:
			h := hit{rule: rules.RequestForgery, severity: rules.Medium, taint: t, site: e.at(c.node), reaches: "the address of a request", clearedByLookup: true}
			if h.message = "Nothing keeps it from loopback and private hosts."; t.marks&literalHostCheck != 0 {
				h.severity, h.message = rules.High, "The check looks only at the host's spelling, so a name that resolves to a private address passes."
			}
			e.addHit(h)
		}
	}
}
