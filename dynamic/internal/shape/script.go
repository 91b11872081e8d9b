package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// usualOutputs are what most command-line programs would print, by a word of the command.
var usualOutputs = []struct{ word, output string }{
	{"json", `{"items":[]}` + "\n"},
	{"version", "1.0.0\n"},
	{"", "example\n"},
}

// UsualOutput returns what a stand-in prints where nothing has been learnt.
func UsualOutput(arguments []string) []byte {
	line := strings.Join(arguments, " ")
	for _, usual := range usualOutputs {
		if strings.Contains(line, usual.word) {
			return []byte(usual.output)
		}
	}
	return nil
}

// UsualScript returns a stand-in for any program. The kernel records its arguments.
func UsualScript() string { return script("") }

func script(cases string) string {
	for _, usual := range usualOutputs {
		cases += printing("*"+usual.word+"*", usual.output)
	}
	return "#!/bin/sh\ncase \" $* \" in\n" + cases + "esac\n" + keepsInput()
}

// printing returns a case of a script. It uses only what is built into the shell, so no program starts.
func printing(pattern, output string) string {
	return fmt.Sprintf("%s) printf %%s '%s' ;;\n", pattern, strings.ReplaceAll(output, "'", `'\''`))
}

// Scripts returns a stand-in for each program of which the view has an output.
func (v View) Scripts() map[string]string {
	if v.Book == nil {
		return nil
	}
	v.Book.mu.Lock()
	defer v.Book.mu.Unlock()
	drafts := slices.Concat(v.Book.scope(v.Scope).drafts, v.Book.proven)
	drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return !d.route.isCommand() })
	// The first case that matches is taken, so the longest commands go first.
	slices.SortStableFunc(drafts, func(a, b *draft) int { return cmp.Compare(len(b.route.Path), len(a.route.Path)) })
	scripts := map[string]string{}
	for _, d := range drafts {
		// A bare command matches every other, which must not get its output for no reason.
		if d.route.Path == "" && !d.isChanged && !v.Watched {
			continue
		}
		pattern := "*"
		for word := range strings.FieldsSeq(d.route.Path) {
			pattern += `" ` + word + `"*`
		}
		scripts[d.route.Host] += printing(pattern, string(v.Tag(d.route, d.body())))
	}
	for program, cases := range scripts {
		scripts[program] = script(cases)
	}
	return scripts
}
