package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// Variable is one assignment of a .env file.
type Variable struct{ Name, Value string }

// dollar holds the place of a $, which the parser would take for a reference and drop.
const dollar = "\x01"

// Dotenv returns every assignment of a .env file, with references left as they are. Those
// after a line that does not parse count too, and so do those that a later one replaces.
func Dotenv(text string) (variables []Variable) {
	text = strings.ReplaceAll(text, "$", dollar)
	seen := map[Variable]bool{}
	parse := func(part string) {
		values, _ := godotenv.Unmarshal(part) // What precedes an error is still returned.
		for _, name := range slices.Sorted(maps.Keys(values)) {
			v := Variable{name, strings.ReplaceAll(values[name], dollar, "$")}
			if name != "" && !seen[v] {
				seen[v] = true
				variables = append(variables, v)
			}
		}
	}
	for line := range strings.Lines(text) {
		parse(line)
	}
	parse(text) // A value may span lines.
	return variables
}
