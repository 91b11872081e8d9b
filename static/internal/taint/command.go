package taint

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// Words of the names of arguments and options.
const (
	commandWords = "command cmd cmdline commandline script shell code"
	programWords = "program executable binary argv"
	optionWords  = "arg argument argv flag option command cmd subcommand"
	// valueOptions end the names of long options that take the next word as their value.
	valueOptions = "message file output format name namespace context config dir directory path author since until " +
		"title body label selector type url user host port model id set value filter query repo prompt grep regexp"
)

var (
	// interpreters run the word that follows one of codeOptions.
	interpreters = strings.Fields("node python python3 ruby perl php osascript mongosh mongo")
	codeOptions  = strings.Fields("-c -e --eval")
	// scriptOption makes a shell run the next word.
	scriptOption = regexp.MustCompile(`^(-[a-z]*c|/[cC]|-Command)$`)
	// optionless programs have no option that does harm.
	optionless   = strings.Fields("echo printf cd true false sleep")
	endOfOptions = strings.Fields("-- --end-of-options")
)

// Word is one item of the list with which a program is started.
type Word struct {
	// Text is its shape, and Constants are any more texts that it may be.
	Text      string
	Constants []string
	// Paired is set when it was added to the list together with the word before, as a value is with its option.
	Paired bool
	// IsChosen is set when it holds an argument.
	IsChosen bool
}

func (w Word) may(test func(string) bool) bool {
	return test(w.Text) || slices.ContainsFunc(w.Constants, test)
}

func (w Word) mayBe(texts []string) bool {
	return w.may(func(text string) bool { return slices.Contains(texts, text) })
}

func (w Word) mayName(programs []string) bool {
	return w.may(func(text string) bool { return slices.Contains(programs, path.Base(text)) })
}

// CommandSinks says which sink each word is when a program is started without a shell. The program comes first.
func CommandSinks(argv []Word) []Sink {
	if len(argv) == 0 {
		return nil
	}
	program := argv[0]
	sinks := []Sink{{Kind: Program, Text: program.Text}}
	isUnknown := len(program.Constants) == 0 && isUnknownText(program.Text)
	readsOptions := !program.mayName(optionless)
	startsShell := false
	inner := innerSinks(argv)
	for i, word := range argv[1:] {
		previous := argv[i]
		// A wrapper such as env, sudo or docker may start a shell in its turn.
		startsShell = startsShell || previous.may(shell.IsShell)
		sink := Sink{Kind: Inert, Text: word.Text}
		switch {
		case inner[i+1].Kind != Inert:
			sink = inner[i+1]
		case startsShell && previous.may(scriptOption.MatchString):
			sink.Kind, readsOptions = Shell, false
		case program.mayName(interpreters) && previous.mayBe(codeOptions):
			sink.Kind, readsOptions = Code, false
		case isUnknown && i == 1 && previous.Text == "-c":
			sink.Kind, sink.Presumed, readsOptions = Shell, true, false
		case slices.Contains(endOfOptions, word.Text):
			readsOptions = false
		case word.Paired && strings.HasPrefix(previous.Text, "-"):
			// It is the value of that option.
		case readsOptions:
			sink.Kind, sink.Program, sink.Previous = Operand, program.Text, previous.Text
		}
		sinks = append(sinks, sink)
	}
	return sinks
}

// unknownWord takes the place of a shape's unknown parts for the shell parser, which reads it as plain text.
const unknownWord = "…"

var holesToWords = strings.NewReplacer(Hole, unknownWord, Input, unknownWord)

// position says where the argument lands in a command line.
func (a arrival) position() shell.Position {
	if len(a.Before) >= MaxShape {
		return shell.Position{} // a quote may have been cut out
	}
	return shell.PositionAfter(holesToWords.Replace(a.Before))
}

// isOneWord reports whether a shell would take the argument as plain text where it lands.
func (a arrival) isOneWord(quoting shell.Quoting) bool {
	isEscaped := a.Marks.Has(SingleQuotesEscaped) && !a.Marks.Has(Backslashed)
	switch {
	case a.Marks.Has(SafeShell):
		return true
	case a.Marks.Has(ShellQuoted) && quoting != shell.DoubleQuoted:
		return true
	}
	return isEscaped && (quoting == shell.SingleQuoted || quoting == shell.UnknownQuoting)
}

// plainDocument returns the here-document in which the argument lands, if nothing expands or runs its text.
func (a arrival) plainDocument() (_ shell.HereDocument, isPlain bool) {
	if len(a.Before) >= MaxShape {
		return shell.HereDocument{}, false // its end may have been cut out
	}
	document, isOpen := shell.HereDocumentAfter(holesToWords.Replace(a.Before))
	return document, isOpen && document.IsQuoted && InputKindOfLine(document.Command) == Inert
}

// gradeDocument takes an end that is not constant for one that the caller cannot know.
func gradeDocument(a arrival, document shell.HereDocument) verdict {
	if strings.Contains(document.End, unknownWord) || a.Marks.Has(SafeShell) {
		return verdict{}
	}
	v := verdict{
		rule:     rules.CommandInjection,
		severity: rules.Critical,
		reaches:  "a shell",
		reason:   "A line `" + document.End + "` in it would end the here-document, and the rest would run.",
	}
	if a.Marks.Has(MindsCapitals | MindsLineBreaks) {
		v.severity, v.isUnsure = rules.Medium, true
		v.reason += " A check that could not be judged may prevent this."
	}
	return v
}

func gradeShell(a arrival) verdict {
	if document, isPlain := a.plainDocument(); isPlain {
		return gradeDocument(a, document)
	}
	if a.Marks.Has(SafeShell | ShellQuoted | SingleQuotesEscaped) {
		if position := a.position(); a.isOneWord(position.Quoting) {
			return cmp.Or(gradeInner(a), gradeShellWord(a, position.Preceding))
		}
	}
	v := verdict{rule: rules.CommandInjection, severity: rules.Critical, reaches: "a shell"}
	isCommand := a.name().Ends(commandWords)
	switch {
	case a.Marks.Has(ShellQuoted) && !isCommand:
		v.reason = "It is quoted, but inside double quotes, where $(…) still runs."
	case a.Marks.Has(BrokenShell) && (!isCommand || a.Before == ""):
		v.reason = "The check on the way lets some shell syntax through."
	case a.isOfferedCommand():
		v.severity = rules.Info
	default:
		v.reason = "Shell syntax in it would run commands."
	}
	if a.sink.Presumed && v.severity > rules.Medium {
		v.severity = rules.Medium
		v.reason += " The program is not known, and is taken for a shell because of its -c."
	}
	return v
}

// isOfferedCommand reports whether the tool exists to run the argument as a command.
func (a arrival) isOfferedCommand() bool {
	name := a.name()
	if a.Before != "" {
		return name.Ends(commandWords) && a.tool.summary().Has("run exec execute shell terminal command")
	}
	if name.Ends(commandWords + " " + programWords) {
		return true
	}
	return len(name) > 0 && a.tool.summary().Has("shell bash terminal") || a.isAllThatRuns(commandWords)
}

// gradeShellWord grades an argument that is one word of a command line, where it may still be an option.
func gradeShellWord(a arrival, preceding []string) verdict {
	if len(preceding) == 0 || a.Marks.Has(SafeOption) {
		return verdict{}
	}
	program, previous := preceding[0], preceding[len(preceding)-1]
	optionsEnded := slices.ContainsFunc(preceding, func(word string) bool {
		return slices.Contains(endOfOptions, word)
	})
	if optionsEnded || slices.Contains(optionless, path.Base(program)) {
		return verdict{}
	}
	return gradeOption(a, program, previous)
}

func gradeOperand(a arrival) verdict {
	if a.Before != "" {
		return verdict{}
	}
	return gradeOption(a, holesToWords.Replace(a.sink.Program), a.sink.Previous)
}

// gradeOption grades an argument that starts a word after the previous one.
func gradeOption(a arrival, program, previous string) verdict {
	if takesValue(previous, a.name()) {
		return verdict{}
	}
	v := verdict{
		rule:     rules.ArgumentInjection,
		severity: rules.Medium,
		reaches:  "the command line of `" + path.Base(program) + "`",
		reason:   "A value that starts with a dash would be read as an option.",
		// Only the program knows whether an option before the argument takes it as its value.
		isUnsure: strings.HasPrefix(previous, "-") && !strings.Contains(previous, "="),
	}
	if strings.Contains(path.Base(program), unknownWord) {
		v.reaches = "the command line of a program"
	}
	if a.name().Ends(optionWords) {
		v.severity = rules.Info
	}
	return v
}

// takesValue reports whether a word is an option that would take the named argument as its value.
func takesValue(word string, argument words.List) bool {
	if !strings.HasPrefix(word, "-") || strings.Contains(word, "=") {
		return false
	}
	if len(word) == len("-x") {
		return true // one letter does not say, and most that precede a value take it
	}
	option := words.Of(word)
	isSwitch := option.Starts("no all")
	return !isSwitch && (option.Ends(valueOptions) || option.Has(strings.Join(argument, " ")))
}

// isSafeProgram accepts a plain word, and a quoted one, which is meant for a shell.
func isSafeProgram(m Marks) bool { return m.Has(SafeShell) && m.isSafePath() || m.Has(ShellQuoted) }

func gradeProgram(a arrival) verdict {
	if a.Before != "" {
		return verdict{}
	}
	v := verdict{
		rule:     rules.CommandInjection,
		severity: rules.Medium,
		reaches:  "the name of a program to start",
		reason:   "The caller chooses what runs.",
	}
	const things = commandWords + " " + programWords
	if a.Marks.Has(MayBeLauncher) && !a.Marks.Has(MindsOptions) {
		v.reason = "The list of allowed programs holds one that can start any other."
	} else if a.name().Has(things+" arg") || a.isAllThatRuns(things) {
		v.severity = rules.Info
	}
	return v
}
