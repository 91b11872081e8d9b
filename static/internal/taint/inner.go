package taint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/rules"
)

// This file is about programs that hand some of their words to another interpreter.

var optionWithValue = regexp.MustCompile(`^--[\w-]+=`)

// program returns what is known of a program that the word may name.
func (w Word) program() programs.Program {
	for _, text := range append([]string{w.Text}, w.Constants...) {
		if known := programs.Named(text); known.Kind != programs.Unknown {
			return known
		}
	}
	return programs.Program{}
}

// innerSinks says, by their index, which words another interpreter will read.
func innerSinks(argv []Word) map[int]Sink {
	first := argv[0].program().Kind
	for at, word := range argv {
		if at > 0 && first != programs.Container && first != programs.Wrapper {
			break
		}
		switch program := word.program(); {
		case program.Kind == programs.Remote && program.NeedsVerb():
			isVerb := func(text string) bool { return program.RoleOf(text) == programs.Verb }
			return joinedFrom(argv, after(argv, isVerb), Shell)
		case program.Kind == programs.Remote && first != programs.Container: // There it is a container's name.
			return joinedFrom(argv, remoteCommandAt(argv, at), Shell)
		case program.Language == programs.PowerShell:
			takesScript := func(text string) bool { return text == "-command" || text == "-c" }
			return joinedFrom(argv, after(argv, takesScript), PowerShell)
		case program.Language.IsSQL():
			return statementsIn(argv, at, strings.Fields(program.StatementOptions))
		}
	}
	return nil
}

// InputKind says what a command takes its standard input for.
func InputKind(argv []Word) Kind {
	texts := make([]string, len(argv))
	for i, word := range argv {
		texts[i] = holesToWords.Replace(word.Text)
	}
	return inputKinds[programs.InputOf(texts)]
}

// InputKindOfLine is InputKind for the shape of a command line.
func InputKindOfLine(line string) Kind {
	return inputKinds[programs.InputOfLine(holesToWords.Replace(line))]
}

var inputKinds = map[programs.Language]Kind{
	programs.Shell: Shell, programs.SQL: SQL, programs.MySQL: SQL, programs.BracketSQL: SQL,
	programs.AppleScript: Code, programs.PowerShell: PowerShell, programs.Mail: Header,
}

// after returns the index that follows the first word that passes the test in lower case, or the end.
func after(argv []Word, test func(string) bool) int {
	for i, word := range argv {
		if test(strings.ToLower(word.Text)) {
			return i + 1
		}
	}
	return len(argv)
}

// remoteCommandAt finds the word after ssh's options and its host.
func remoteCommandAt(argv []Word, ssh int) int {
	hasHost, mayBeOptions := false, false
	for i := ssh + 1; i < len(argv); i++ {
		text := argv[i].Text
		// An unknown word may stand for a list of options, and then the host is yet to come.
		mayBeHost := isUnknownText(text) || strings.Contains(text, "@") && !strings.Contains(text, " ")
		switch {
		case argv[ssh].program().RoleOf(text) == programs.TakesValue:
			i++
		case strings.HasPrefix(text, "-"):
		case !hasHost, mayBeOptions && mayBeHost:
			hasHost, mayBeOptions = true, text == Hole && !argv[i].IsChosen
		default:
			return i
		}
	}
	return len(argv)
}

func isUnknownText(shape string) bool { return strings.Trim(shape, Hole+Input) == "" }

// joinedFrom is for a program that joins its last words with spaces, and has them run.
func joinedFrom(argv []Word, first int, kind Kind) map[int]Sink {
	sinks, lead := map[int]Sink{}, ""
	for i := first; i < len(argv); i++ {
		sinks[i] = Sink{Kind: kind, Text: lead + argv[i].Text, Lead: lead}
		lead += argv[i].Text + " "
		if len(lead) > MaxShape {
			lead = lead[:MaxShape] + Hole
		}
	}
	return sinks
}

func statementsIn(argv []Word, client int, options []string) map[int]Sink {
	sinks := map[int]Sink{}
	for i := client + 1; i < len(argv); i++ {
		text := optionWithValue.ReplaceAllString(argv[i].Text, "")
		if argv[i-1].mayBe(options) || statementStart.MatchString(text) {
			sinks[i] = Sink{Kind: SQL, Text: text}
		}
	}
	return sinks
}

// AfterQuoting gives the marks of a value once the text that holds it has been quoted for a shell.
func (m Marks) AfterQuoting(before string) Marks {
	if m.Has(ShellQuoted | SingleQuotesEscaped) {
		m |= QuotedTwice
	}
	if before != "" {
		m |= QuotedWithText
	}
	return m | ShellQuoted
}

// gradeInner grades an argument that is quoted once in a command line. The shell takes those quotes
// off, so they are no help if the program hands the word on.
func gradeInner(a arrival) verdict {
	if !a.Marks.Has(ShellQuoted) || a.Marks.Has(QuotedTwice|SafeShell) || strings.ContainsAny(a.Before, `'"`) {
		return verdict{}
	}
	lastCommand := a.Before[strings.LastIndexAny(a.Before, ";|&")+1:]
	var argv []Word
	for field := range strings.FieldsSeq(lastCommand + Input) {
		argv = append(argv, Word{Text: field})
	}
	inner := innerSinks(argv)
	sink := inner[len(argv)-1]
	if a.Marks.Has(QuotedWithText) && sink.Kind == Inert {
		sink = firstInterpreted(argv)
	}
	if sink.Kind == Inert || graderOf(sink.Kind).isSafe(a.Marks) {
		return verdict{}
	}
	a.sink, a.Before = sink, strings.TrimSuffix(sink.Text, Input)
	a.Marks &^= ShellQuoted
	return graderOf(sink.Kind).grade(a)
}

// firstInterpreted takes the first word that is a script or a statement to go on to the last.
func firstInterpreted(argv []Word) Sink {
	for i, sink := range CommandSinks(argv) {
		if isScript := sink.Kind == Shell || sink.Kind == Code || sink.Kind == SQL; isScript && !sink.Presumed {
			return Sink{Kind: sink.Kind, Text: joinedFrom(argv, i, sink.Kind)[len(argv)-1].Text}
		}
	}
	return Sink{}
}

func gradePowerShell(a arrival) verdict {
	inString := strings.Count(a.Before, "'")%2 == 1
	if inString && a.Marks.Has(SingleQuotesEscaped) {
		return verdict{}
	}
	v := verdict{
		rule: rules.CodeInjection, severity: rules.Critical, reaches: "PowerShell", reason: "It would run as code.",
	}
	if a.isOfferedCommand() {
		v.severity = rules.Info
	}
	return a.doubted(v)
}

// Listing is what being one of these names shows, beyond that it is allowed.
func Listing(names []string) Marks {
	// A list with a shell on it promises no limit.
	if slices.ContainsFunc(names, programs.IsHiddenLauncher) && !slices.ContainsFunc(names, shell.IsShell) {
		return MayBeLauncher
	}
	return 0
}
