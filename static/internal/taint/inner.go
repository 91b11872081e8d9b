package taint

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/rules"
)

// This file is about programs that hand some of their words to another interpreter.

var (
	// sqlOptions gives, for each database client, the options that take a statement.
	sqlOptions = map[string]string{
		"psql": "-c --command", "mysql": "-e --execute", "mariadb": "-e --execute", "sqlite3": "-cmd",
		"duckdb": "-c -s", "clickhouse-client": "-q --query", "sqlcmd": "-Q -q", "cqlsh": "-e --execute",
	}
	powerShells = strings.Fields("powershell powershell.exe pwsh pwsh.exe")
	// wrappers and containerTools run the program that one of their later words names.
	wrappers       = strings.Fields("sudo env timeout nohup sshpass")
	containerTools = strings.Fields("docker podman kubectl oc")
	// valuedSSHOption matches the options of ssh that take the next word.
	valuedSSHOption = regexp.MustCompile(`^-\w*[BbcDEeFIiJLlmOoPpQRSWw]$`)
	optionWithValue = regexp.MustCompile(`^--[\w-]+=`)
)

// innerSinks says, by their index, which words another interpreter will read.
func innerSinks(argv []Word) map[int]Sink {
	inContainer := argv[0].mayName(containerTools)
	for at, word := range argv {
		if at > 0 && !inContainer && !argv[0].mayName(wrappers) {
			break
		}
		switch {
		case word.mayName([]string{"ssh"}) && !inContainer: // There it is more likely a container's name.
			return joinedFrom(argv, remoteCommandAt(argv, at), Shell)
		case word.mayName([]string{"adb"}):
			return joinedFrom(argv, after(argv, "shell", "exec-out"), Shell)
		case word.mayName(powerShells):
			return joinedFrom(argv, after(argv, "-command", "-c"), PowerShell)
		}
		if options, isClient := sqlOptions[path.Base(word.Text)]; isClient {
			return statementsIn(argv, at, strings.Fields(options))
		}
	}
	return nil
}

// InputKind says what a program takes its standard input for.
func InputKind(argv []Word) Kind {
	// One that is given a script or a statement takes its input for data.
	hasScript := slices.ContainsFunc(CommandSinks(argv), func(s Sink) bool { return s.Kind == Code || s.Kind == SQL })
	switch program := path.Base(argv[0].Text); {
	case hasScript:
	case sqlOptions[program] != "":
		return SQL
	case program == "sendmail" || program == "msmtp":
		return Header
	case program == "osascript" && (len(argv) == 1 || argv[1].Text == "-"):
		return Code
	}
	return Inert
}

// after returns the index that follows the first of the words, or the end.
func after(argv []Word, texts ...string) int {
	for i, word := range argv {
		if slices.Contains(texts, strings.ToLower(word.Text)) {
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
		case valuedSSHOption.MatchString(text):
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

// launchers look harmless on a list of allowed programs, and have an option that starts any other.
var launchers = strings.Fields("find xargs env awk gawk sed tar git timeout nice nohup watch rg")

// Listing is what being one of these names shows, beyond that it is allowed.
func Listing(names []string) Marks {
	isLauncher := func(name string) bool { return slices.Contains(launchers, name) }
	// A list with a shell on it promises no limit.
	if slices.ContainsFunc(names, isLauncher) && !slices.ContainsFunc(names, shell.IsShell) {
		return MayBeLauncher
	}
	return 0
}
