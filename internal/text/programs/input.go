package programs

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// Use is what a program makes of its words.
type Use struct {
	// Rest is what follows its own words. For any program but an interpreter, that is a command.
	Rest []string
	// IsLine is set when a shell reads the rest.
	IsLine bool
	// UsesInput is set when it reads its standard input, or passes it on.
	UsesInput bool
}

// Given reads the words that follow the program's name.
func (p Program) Given(words []string) Use {
	use := Use{IsLine: p.Kind == Remote, UsesInput: !p.IsClosed}
	operands, lacksVerb := p.Operands, p.NeedsVerb()
	for i := 0; i < len(words); i++ {
		switch role := p.RoleOf(words[i]); {
		case role == NamesInput:
			return Use{UsesInput: true}
		case role == TakesLine:
			return Use{Rest: words[i+1 : min(i+2, len(words))], IsLine: true, UsesInput: i+1 < len(words)}
		case role == OpensInput, role == ClosesInput:
			use.UsesInput = role == OpensInput
		case role == TakesValue:
			i++
		case role == Switch:
		case lacksVerb && role == Verb:
			lacksVerb = false
		case lacksVerb:
			return Use{}
		case operands == 0:
			use.Rest = words[i:]
			return use
		default:
			operands--
		}
	}
	if isIncomplete := lacksVerb || p.Kind != Interpreter && operands > 0; isIncomplete {
		return Use{}
	}
	return use
}

// InputOf returns the language in which a command reads its standard input, through any programs that
// pass that on. It is None if the input is data, or is not read.
func InputOf(argv []string) Language {
	const mostPrograms = 16
	for i := 0; i < mostPrograms && len(argv) > 0; i++ {
		program := Named(argv[0])
		use := program.Given(argv[1:])
		switch {
		case program.Kind == Unknown || !use.UsesInput:
			return None
		case use.IsLine && len(use.Rest) == 0:
			return Shell
		case use.IsLine:
			argv = firstCommand(strings.Join(use.Rest, " "))
		case program.Kind != Interpreter:
			argv = use.Rest
		case len(use.Rest) == 0:
			return program.Language
		default:
			return None
		}
	}
	return None
}

// InputOfLine is InputOf for a command line.
func InputOfLine(line string) Language { return InputOf(firstCommand(line)) }

// Preparations are the commands that may come first on a line, and leave its input to the next.
var Preparations = strings.Fields("cd export set source .")

// firstCommand returns the command that gets a line's input.
func firstCommand(line string) []string {
	script := shell.Parse(line)
	if len(script.Reads) > 0 {
		return nil
	}
	for _, command := range script.Commands {
		if !slices.Contains(Preparations, command.Name()) {
			return command.Words
		}
	}
	return nil
}
