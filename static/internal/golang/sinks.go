package golang

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (c libraryCall) sink(role functionRole) []value {
	x := c.operand(0)
	switch role {
	case roleExec:
		argv := c.elements(c.operand(1))
		if !strings.HasPrefix(c.callee, "Command") && len(argv) > 0 {
			argv = argv[1:] // the program's own name
		}
		return one(c.exec(append([]value{x}, argv...)))
	case roleSQL:
		for _, bound := range c.flatten(c.operand(1)).taints {
			c.minded[bound.origin] |= taint.Binding(x.text)
		}
		c.reach(taint.Sink{Kind: taint.SQL, Text: x.text}, c.flatten(x))
	case roleFiles:
		if c.callee == "Symlink" {
			c.reach(taint.Sink{Kind: taint.LinkTarget, Text: x.text}, from(x, taint.FromArchiveLink))
		}
		c.file(x)
		c.file(c.operand(1))
	case roleFile:
		c.hasOutsideContent = c.hasOutsideContent || len(c.argumentsIn(x)) > 0
		c.file(x)
		return one(c.fileContent(x))
	case roleRequest:
		c.hasOutsideContent = true
		c.graphQL(c.args[c.at+1:]...)
		c.reach(taint.Sink{Kind: taint.URL, Text: x.text}, x)
		request := &cell{address: &x}
		for _, content := range c.args[c.at:] {
			c.sent(request, content)
		}
		if strings.HasPrefix(c.callee, "NewRequest") {
			return one(pointerTo(request))
		}
		return one(c.reply(x, request.credentials))
	case roleAuthenticate, roleSetEntry:
		c.setEntry(role, x)
	default:
		return nil
	}
	return one(unknown)
}

// argumentsIn returns the tool's arguments in a value, with all that is known about each.
func (f *frame) argumentsIn(v value) []tainted {
	if f.tool == nil {
		return nil
	}
	all := slices.Clone(v.given(f.facts).taints)
	return slices.DeleteFunc(all, func(t tainted) bool { return t.kind != taint.FromArgument })
}

func (t tainted) argument() taint.Argument {
	if t.kind.IsOutsideName() {
		return taint.Argument{Marks: t.marks | t.part, Before: t.before, Source: t.kind, IsOutsideName: true}
	}
	name := t.name
	if name == anyKey {
		name = ""
	}
	return taint.Argument{Name: name, Marks: t.marks | t.part, Before: t.before, Source: t.stands}
}

// reach records what is wrong with a value at a sink.
func (f *frame) reach(sink taint.Sink, v value) {
	reaching := f.argumentsIn(v)
	for _, t := range v.given(f.facts).taints {
		if t.kind.IsOutsideName() {
			reaching = append(reaching, t)
		}
	}
	f.grade(sink, reaching)
}

// from keeps the parts of a value that have such a source.
func from(v value, source taint.Source) value {
	v.taints = slices.DeleteFunc(slices.Clone(v.taints), func(t tainted) bool { return t.kind != source })
	return v
}

func (f *frame) grade(sink taint.Sink, reaching []tainted) {
	if len(reaching) == 0 || f.tool == nil {
		return
	}
	if slices.ContainsFunc(reaching, func(t tainted) bool { return t.kind == taint.FromArgument }) {
		f.tool.AddSink(sink.Kind.OfLine(), f.span())
	}
	arguments := make([]taint.Argument, len(reaching))
	for i, t := range reaching {
		arguments[i] = t.argument()
		arguments[i].Marks |= f.minded[t.origin]
	}
	for i, flaw := range f.tool.subject().Grade(sink, arguments) {
		f.report(flaw, reaching[i].trail)
	}
}

// exec returns the command.
func (f *frame) exec(argv []value) value {
	command := make([]taint.Word, len(argv))
	for i, word := range argv {
		command[i] = taint.Word{Text: word.text, Constants: word.options, IsChosen: len(word.taints) > 0}
	}
	for i, sink := range taint.CommandSinks(command) {
		f.reach(sink, argv[i])
	}
	if input := taint.InputKind(command); input != taint.Inert {
		return pointerTo(&cell{input: input})
	}
	return unknown
}

// feed looks at text that goes to a command's standard input. Any other cell takes none.
func (f *frame) feed(command *cell, text value) {
	switch command.input {
	case taint.Inert:
	case taint.Header:
		f.header(text, false)
	default:
		f.reach(taint.Sink{Kind: command.input, Text: text.text}, text)
	}
}

// file marks what is below a fixed directory only now, since paths are joined here as any text is.
func (f *frame) file(name value) {
	name = name.changed(func(t *tainted) {
		// Where a relative path merely starts is no root to stay under.
		onlyResolves := t.before == taint.WorkingDirectory+"/" || t.before == homeDirectory+"/"
		hasRoot := t.before != "" && !strings.HasPrefix(t.before, taint.Input) && !onlyResolves
		if hasRoot && (strings.HasSuffix(t.before, "/") || t.marks.Has(taint.Normalised)) {
			t.marks |= taint.Joined
		}
	})
	f.reach(taint.Sink{Kind: taint.Path, Text: name.text}, name)
}
