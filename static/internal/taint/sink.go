package taint

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// Kind says how a call uses the value that it is given.
type Kind uint8

// The kinds of sink.
const (
	Inert       Kind = iota // it can do no harm there
	Shell                   // a command line
	Program                 // the name of a program to start
	Operand                 // an argument of a program, where an option could stand
	Code                    // source code
	SQL                     // the text of a statement
	Path                    // a file's path
	URL                     // the address of a request
	PowerShell              // a script of PowerShell's
	GraphQL                 // the text of a document
	MongoValue              // a value in a filter, where an object is an operator
	MongoScript             // a filter's $where
	Header                  // a line of a mail's or a request's header
	Pattern                 // a regular expression
	Objects                 // data from which any object is built
	XML                     // a document that may have entities
	Archive                 // an archive that is unpacked
	LinkTarget              // what a new symlink leads to
	kindCount
)

var lineKinds = [kindCount]hint.SinkKind{
	Inert:   hint.StartsProgram,
	Shell:   hint.RunsCommand,
	Program: hint.StartsProgram,
	Operand: hint.StartsProgram,
	Code:    hint.EvaluatesCode,
	SQL:     hint.RunsSQL,
	Path:    hint.UsesFile,
	URL:     hint.MakesRequest,

	PowerShell:  hint.EvaluatesCode,
	GraphQL:     hint.BuildsQuery,
	MongoValue:  hint.BuildsQuery,
	MongoScript: hint.BuildsQuery,
	Header:      hint.WritesHeader,
	Pattern:     hint.CompilesPattern,
	Objects:     hint.LoadsObjects,
	XML:         hint.ParsesXML,
	Archive:     hint.UnpacksArchive,
	LinkTarget:  hint.UsesFile,
}

// OfLine says what a line with such a sink does.
func (k Kind) OfLine() hint.SinkKind { return lineKinds[k] }

// Sink is one use of a value by a call.
type Sink struct {
	Kind Kind
	// Text is the shape of the whole value.
	Text string
	// Presumed is set when the call only looks like such a sink, since its callee is not known.
	Presumed bool
	// Program and Previous are, for an operand, the shapes of the program's name and of the word before.
	Program, Previous string
	// Lead is the shape of the words that a program puts before this one, to run them together.
	Lead string
	// IsGuarded is set when the call is made in a safe way. Its line is still one for the run to test.
	IsGuarded bool
	// CannotStall is set for a pattern that is matched in linear time.
	CannotStall bool
}

// Argument is a part of a tool's arguments, as it arrives at a sink.
type Argument struct {
	// Name is its path in the arguments. It is empty for all of them.
	Name  string
	Marks Marks
	// Before is the shape of the text that precedes it.
	Before string
	// Source is FromArgument if the argument itself arrives, and else what arrives in its place.
	Source Source
	// IsOutsideName is set for a name in an archive or a reply. Name is then empty.
	IsOutsideName bool
}

// Tool is the tool, prompt or resource whose handler is being followed.
type Tool struct {
	// Noun says what it is, if not a tool.
	Noun              string
	Name, Description string
	// Texts describe its arguments.
	Texts  []string
	Traits Traits
}

func (t Tool) title() string { return cmp.Or(t.Noun, "Tool") + " `" + t.Name + "`" }

// summary is what the tool says it does. The rest of a long description mentions too much else.
func (t Tool) summary() words.List {
	const most = 200
	return words.Of(t.Name, t.Description[:min(most, len(t.Description))])
}

// arrival is one argument at one sink, which is all that a grader looks at.
type arrival struct {
	Argument
	sink Sink
	tool Tool
	// all are the arguments that reach the sink without being safe there, this one included.
	all []Argument
}

// verdict is a grader's answer. The zero verdict means that nothing is wrong, and
// severity Info that the tool exists to do this.
type verdict struct {
	rule            string
	severity        rules.Severity
	reaches, reason string
	clearedByLookup bool
	// isUnsure is set when the flaw depends on something that only a run can show.
	isUnsure bool
}

// grader judges one kind of sink. A value that isSafe accepts is not graded.
type grader struct {
	isSafe func(Marks) bool
	grade  func(arrival) verdict
}

func graderOf(kind Kind) grader {
	return [kindCount]grader{
		Inert:   {isSafe: func(Marks) bool { return true }},
		Shell:   {markedAll(SafeShell | SafeOption), gradeShell},
		Program: {isSafeProgram, gradeProgram},
		Operand: {markedAll(SafeOption), gradeOperand},
		Code:    {markedAll(SafeCode), gradeCode},
		SQL:     {markedAll(SafeSQL), gradeSQL},
		Path:    {Marks.isSafePath, gradePath},
		URL:     {markedAll(SafeHost | SafeSegment), gradeURL},

		PowerShell:  {markedAll(SafeShell), gradePowerShell},
		GraphQL:     {markedAny(SafeCode | SafeSQL | SafeSegment | MindsQuotes | Rewritten), gradeGraphQL},
		MongoValue:  {markedAll(SafeCode), gradeMongoValue},
		MongoScript: {markedAll(SafeCode), gradeMongoScript},
		Header:      {markedAny(SafeShell | SafeCode | MindsLineBreaks | Rewritten), gradeHeader},
		Pattern:     {markedAny(SafeShell | PatternEscaped | Rewritten), gradePattern},
		Objects:     {markedAll(SafeShell | SafeCode | SafeHost), gradeObjects},
		XML:         {markedAll(SafeShell | SafeCode | SafeHost), gradeXML},
		Archive:     {markedAll(SafeShell | SafeCode | SafeHost), gradeArchive},
		LinkTarget:  {Marks.isSafePath, gradePath},
	}[kind]
}

func markedAny(safe Marks) func(Marks) bool { return func(m Marks) bool { return m.Has(safe) } }

func markedAll(safe Marks) func(Marks) bool { return func(m Marks) bool { return m.HasAll(safe) } }

// Grade yields a flaw for each argument that can do harm at the sink, with the argument's index.
func (t Tool) Grade(sink Sink, arguments []Argument) iter.Seq2[int, Flaw] {
	return func(yield func(int, Flaw) bool) {
		grader := graderOf(sink.Kind)
		var unsafe []Argument
		var indexes []int
		for i, argument := range arguments {
			argument.Before = sink.Lead + argument.Before
			if !sink.IsGuarded && !grader.isSafe(argument.Marks) {
				unsafe, indexes = append(unsafe, argument), append(indexes, i)
			}
		}
		for i, argument := range unsafe {
			a := arrival{Argument: argument, sink: sink, tool: t, all: unsafe}
			for _, v := range a.verdicts(grader) {
				if v.rule != "" && !yield(indexes[i], a.flaw(v)) {
					return
				}
			}
		}
	}
}

func (a arrival) verdicts(g grader) []verdict {
	if a.IsOutsideName {
		return []verdict{gradeOutside(a)}
	}
	v := g.grade(a)
	if v.rule == rules.SQLInjection && v.severity == rules.Info {
		return []verdict{v, gradeReadOnly(a)}
	}
	return []verdict{v}
}

// flaw words a verdict, and lowers it where a check on the way could not be judged.
func (a arrival) flaw(v verdict) Flaw {
	if v.severity == rules.Info {
		v.reason = "That is what the tool offers, so whoever can call it has that power."
	} else if a.Marks.Has(Doubtful) {
		v.severity = min(v.severity-1, rules.Medium)
		v.reason += " A schema or check that could not be judged may prevent this."
	}
	isUnchecked := !a.Marks.Has(Broken | Doubtful | Fragment)
	isWholeLine := a.sink.Kind == Shell && a.Before == ""
	return Flaw{
		Rule:            v.rule,
		Severity:        v.severity,
		Message:         fmt.Sprintf("%s `%s` reaches %s. %s", a.subject(), a.tool.Name, v.reaches, v.reason),
		ClearedByLookup: v.clearedByLookup,
		argument:        a.Name,
		lastStep:        "It reaches " + v.reaches + ".",
		unjudged:        a.Marks.isUnjudged() || v.isUnsure,
		runsUnchecked:   isWholeLine && isUnchecked,
	}
}

// subject starts a sentence that goes on with the tool's name.
func (a arrival) subject() string {
	switch {
	case a.IsOutsideName && a.Source == FromArchive:
		return "The name of an archive's entry in"
	case a.IsOutsideName && a.Source == FromArchiveLink:
		return "A link in an archive in"
	case a.IsOutsideName && a.Source == FromReplyAddress:
		return "An address from an upstream's reply in"
	case a.IsOutsideName:
		return "A name from an upstream's reply in"
	case a.Name == "":
		return "An argument of"
	}
	return "Argument `" + a.Name + "` of"
}

func (a arrival) name() words.List { return words.Of(a.Name) }

// isOffered reports whether the argument is named like one of the things, and the tool speaks of the subjects.
func (a arrival) isOffered(things, subjects string) bool {
	return a.name().Has(things) && a.tool.summary().Has(subjects)
}

// isAllThatRuns reports whether the argument is the sink's whole text, in a tool that says it runs such things.
func (a arrival) isAllThatRuns(things string) bool {
	if a.Before != "" || strings.Trim(a.sink.Text, Hole+Input) != "" {
		return false
	}
	summary := a.tool.summary()
	return summary.Has(things) && summary.Has("run execute exec evaluate eval")
}
