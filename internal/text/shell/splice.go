package shell

import (
	"regexp"
	"strings"
)

// Splice is what a value adds to a command line that has it as an operand.
type Splice struct {
	Script
	// Words is how many operands it gives that command before anything else begins.
	Words int
}

// Splices puts the value on a command line bare, and then inside each kind of quote.
// Where one of those does not parse, another shell may still run it, so a rough reading
// is added.
func Splices(value string) (out []Splice) {
	const host = "program"
	broken := false
	for _, quote := range []string{"", `"`, `'`} {
		s := Splice{Script: Parse(host + " " + quote + value + quote)}
		if len(s.Commands) > 0 && s.Commands[0].Name() == host {
			s.Words, s.Commands = len(s.Commands[0].Words)-1, s.Commands[1:]
		}
		out, broken = append(out, s), broken || s.Broken
	}
	if broken {
		out = append(out, cutAtOperators(value))
	}
	return out
}

var (
	operator = regexp.MustCompile("&&|\\|\\||[;|&\n`]|[$<>]\\(")
	unquote  = strings.NewReplacer(`"`, "", "'", "", `\`, "", "${IFS}", " ", "$IFS", " ", ")", " ")
)

// cutAtOperators takes whatever follows an operator for a command, whether or not it is quoted.
func cutAtOperators(value string) (s Splice) {
	const most = 10_000
	marks := append(operator.FindAllStringIndex(value, most), []int{len(value)})
	s.Words = len(strings.Fields(value[:marks[0][0]]))
	for i, mark := range marks[:len(marks)-1] {
		text := value[mark[1]:marks[i+1][0]]
		blanks := len(text) - len(strings.TrimLeft(text, " \t"))
		c := Command{Words: strings.Fields(unquote.Replace(text))}
		c.After, c.Spaced = jointBefore(value[:mark[1]+blanks])
		if len(c.Words) > 0 {
			s.Commands = append(s.Commands, c)
		}
	}
	return s
}
