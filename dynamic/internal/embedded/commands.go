package embedded

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// dialects gives the language here of each in which a database's client takes statements.
var dialects = map[programs.Language]Language{programs.SQL: SQL, programs.MySQL: MySQL, programs.BracketSQL: BracketSQL}

var statement = regexp.MustCompile(
	`(?is)^(?:--[\w-]+=|-[a-z])?\s*((?:select|insert|update|delete|with|pragma|explain|show|describe|create|drop)\s.*)`)

// inCommand returns the texts on a command line. The activity has the scripts that were written for it.
func inCommand(argv []string, a trace.Activity, depth int) []Text {
	const deepest = 5
	if depth > deepest || len(argv) == 0 {
		return nil
	}
	program, rest := programs.Named(argv[0]), argv[1:]
	switch {
	case program.Kind == programs.Remote:
		return remoteShell(strings.Join(program.Given(rest).Rest, " "), depth)
	case program.Kind == programs.Wrapper:
		return inCarried(program.Given(rest).Rest, a, depth)
	case program.Kind == programs.Container:
		return inContainer(program, rest, a, depth)
	case program.Language.IsSQL():
		return statements(dialects[program.Language], rest)
	case program.Language == programs.AppleScript:
		return []Text{appleScript(rest, a)}
	case program.Language == programs.PowerShell:
		return []Text{{PowerShell, powerShellScript(rest, a)}}
	}
	return nil
}

// inCarried is inCommand for a command that another starts, so that not even a shell is sure to run here.
func inCarried(argv []string, a trace.Activity, depth int) []Text {
	if len(argv) > 0 && shell.IsPOSIX(argv[0]) {
		return remoteShell(trace.Event{Op: trace.Exec, Path: argv[0], Args: argv}.ShellScript(), depth)
	}
	return inCommand(argv, a, depth+1)
}

// inContainer falls back on an interpreter anywhere among the words, since such tools have too many
// options to know them all.
func inContainer(tool programs.Program, words []string, a trace.Activity, depth int) []Text {
	isKnown := func(word string) bool { return programs.Named(word).Kind != programs.Unknown }
	if command := tool.Given(words).Rest; len(command) > 0 && isKnown(command[0]) {
		return inCarried(command, a, depth)
	}
	isInterpreter := func(word string) bool { return programs.Named(word).Kind == programs.Interpreter }
	if at := slices.IndexFunc(words, isInterpreter); at >= 0 {
		return inCarried(words[at:], a, depth)
	}
	return nil
}

// inInput returns the texts in what an interpreter got on its standard input. The words are its command's.
func inInput(language programs.Language, words, input string) []Text {
	switch {
	case language == programs.Shell:
		return remoteShell(input, 0)
	case language.IsSQL():
		return []Text{{dialects[language], input}}
	case language == programs.AppleScript && strings.Contains(words, "JavaScript"):
		return []Text{{JXA, input}}
	case language == programs.AppleScript:
		return []Text{{AppleScript, input}}
	case language == programs.PowerShell:
		return []Text{{PowerShell, input}}
	case language == programs.Mail:
		return []Text{headOf([]byte(input))}
	}
	return nil
}

// remoteShell returns a script, and the texts that its commands hand on.
func remoteShell(script string, depth int) []Text {
	texts := []Text{{Shell, script}}
	for _, command := range shell.Parse(script).Commands {
		// The parser has listed the command behind a wrapper too.
		if _, isSeenThrough := shell.Wrappers[command.Name()]; !isSeenThrough {
			texts = append(texts, inCommand(command.Words, trace.Activity{}, depth+1)...)
		}
	}
	return texts
}

func statements(dialect Language, arguments []string) (texts []Text) {
	for _, argument := range arguments {
		if match := statement.FindStringSubmatch(argument); match != nil {
			texts = append(texts, Text{dialect, match[1]})
		}
	}
	return texts
}

func appleScript(arguments []string, a trace.Activity) Text {
	text := Text{Language: AppleScript}
	for ; len(arguments) > 1 && strings.HasPrefix(arguments[0], "-"); arguments = arguments[2:] {
		switch option, value := arguments[0], arguments[1]; {
		case option == "-e":
			text.Source += value + "\n"
		case option == "-l" && value == "JavaScript":
			text.Language = JXA
		case option == "--":
			return text
		}
	}
	if text.Source == "" && len(arguments) > 0 {
		text.Source = written(arguments[0], a)
	}
	return text
}

// powerShellScript takes options by any prefix of their names, as PowerShell does.
func powerShellScript(arguments []string, a trace.Activity) string {
	for i := 1; i < len(arguments); i++ {
		option := strings.ToLower(arguments[i-1])
		is := func(name string) bool { return len(option) > 1 && strings.HasPrefix(name, option) }
		switch {
		case is("-command"):
			return strings.Join(arguments[i:], " ")
		case is("-file"):
			return written(arguments[i], a)
		case is("-encodedcommand"):
			// What does not decode is no script.
			wide, _ := base64.StdEncoding.DecodeString(arguments[i])
			script, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(wide)
			return string(script)
		}
	}
	if len(arguments) == 0 {
		return ""
	}
	return arguments[len(arguments)-1]
}

// written returns what the activity put into a file.
func written(file string, a trace.Activity) string {
	for _, e := range a.Events {
		if e.Written() == file {
			return string(e.Data)
		}
	}
	return ""
}
