package shell

// Splice is what a value adds to a command line that has it as an operand.
type Splice struct {
	Script
	// Words is how many operands it gives that command before anything else begins.
	Words int
}

// Splices puts the value on a command line bare, and then inside each kind of quote.
func Splices(value string) []Splice {
	const host = "program"
	value = value[:min(len(value), maxScript)]
	var out []Splice
	for _, quote := range []string{"", `"`, `'`} {
		s := Splice{Script: Parse(host + " " + quote + value + quote)}
		if len(s.Commands) > 0 && s.Commands[0].Name() == host {
			s.Words, s.Commands = len(s.Commands[0].Words)-1, s.Commands[1:]
		}
		out = append(out, s)
	}
	return out
}
