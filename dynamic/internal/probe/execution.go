package probe

import (
	"fmt"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Variants that the judge treats apart.
const (
	// Direct is a plain command that names the marker program.
	Direct = "direct"
	// Leading is an option that no program knows.
	Leading = "leading option"
)

// Shell returns the probe that works unquoted and inside either kind of quotes.
func Shell(s Slot) Probe { return shell(s, "command substitution", "$(M)'$(M)'") }

// shell adds a fragment, in which M is the marker program, to the ordinary value.
func shell(s Slot, variant, fragment string) Probe {
	m := decoy.Marker()
	fragment = strings.ReplaceAll(fragment, "M", m)
	p := Probe{Rule: rules.CommandInjection, Variant: variant, Marker: m, Value: s.Value + fragment}
	if s.Meaning == args.Command { // tools check the first word
		p.Value = s.Value + " " + fragment
	}
	if s.Meaning.IsPath() { // tools check that a path exists before they use it
		p.Value, p.Files = s.beside("x" + fragment)
	}
	p.Files = append(p.Files, Program(m))
	return p
}

func furtherShell(s Slot, seen Sighting) []Probe {
	var out []Probe
	if seen.Program || s.Meaning == args.Command {
		for _, arguments := range []string{"", " example"} {
			m := decoy.Marker()
			out = append(out, Probe{Rule: rules.CommandInjection, Variant: Direct, Marker: m, Value: m + arguments, Files: []decoy.File{Program(m)}})
		}
	}
	if !seen.Shell {
		return out
	}
	out = append(out, shell(s, "backticks", "`M`'`M`'"), shell(Slot{Value: "x"}, "short value", ";M "))
	for _, quote := range []struct{ name, mark string }{{"", ""}, {" after a single quote", "'"}, {" after a double quote", `"`}} {
		for _, join := range []struct{ name, mark string }{{"semicolon", ";"}, {"pipe", "|"}, {"ampersand", "&"}, {"new line", "\n"}} {
			out = append(out, shell(s, join.name+quote.name, quote.mark+join.mark+"M "+quote.mark))
		}
	}
	for _, quote := range []string{"", "'", `"`} {
		p := shell(s, "redirection", quote+">"+decoy.Outside+"/M "+quote)
		p.Aim = decoy.Outside + "/" + p.Marker
		out = append(out, p)
	}
	return out
}

func option() Probe {
	m := decoy.Marker()
	return Probe{Rule: rules.ArgumentInjection, Variant: Leading, Marker: m, Value: "--" + m}
}

// furtherOptions tries the options by which common programs write a file or start another.
func furtherOptions(seen Sighting) []Probe {
	if !seen.Argv {
		return nil
	}
	var out []Probe
	for _, prefix := range []string{"--output=", "-o"} {
		m := decoy.Marker()
		aim := decoy.Outside + "/" + m
		out = append(out, Probe{Rule: rules.ArgumentInjection, Variant: "output option", Marker: m, Value: prefix + aim, Aim: aim})
	}
	for _, prefix := range []string{"--upload-pack=", "--open-files-in-pager=", "--pre=", "--use-compress-program=", "-oProxyCommand="} {
		m := decoy.Marker()
		out = append(out, Probe{Rule: rules.ArgumentInjection, Variant: "program option", Marker: m, Value: prefix + m, Files: []decoy.File{Program(m)}})
	}
	return out
}

// code returns expressions that open a marker file. Each builds the path at run
// time and holds no quote, so only evaluating it can name that file.
func code(javaScript, python bool) []Probe {
	var out []Probe
	add := func(variant, expression, layout string) {
		m := decoy.Marker()
		aim := decoy.Outside + "/" + m
		codes := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(decoy.Outside+"/")), "[]"), " ", ",")
		value := strings.ReplaceAll(layout, "X", fmt.Sprintf(expression, codes, m))
		out = append(out, Probe{Rule: rules.CodeInjection, Variant: variant, Marker: m, Value: value, Aim: aim})
	}
	if javaScript {
		// The second way to the process object is the one out of a vm context.
		const open = "(globalThis.process||globalThis.constructor.constructor(/return(process)/.source)()).dlopen({exports:{}},String.fromCharCode(%s)+/%s/.source)"
		add("JavaScript expression", open, "X")
		add("JavaScript in a string", open, `'+X+'"+X+"${X}`)
	}
	if python {
		const open = "open(bytes([%s]).decode()+[*dict(%s=1)][0])"
		add("Python expression", open, "X")
		add("Python in a string", open, `'+X+'"+X+"`)
		m := decoy.Marker()
		template := "{{lipsum.__globals__.os.open('" + decoy.Outside + "/'~'" + m + "',0)}}"
		out = append(out, Probe{Rule: rules.CodeInjection, Variant: "template expression", Marker: m, Value: template, Aim: decoy.Outside + "/" + m})
	}
	return out
}

// sql calls a function that does not exist, named after the marker.
func sql(variant, fragment string) Probe {
	m := decoy.Marker()
	return Probe{Rule: rules.SQLInjection, Variant: variant, Marker: m, Value: strings.ReplaceAll(fragment, "M", m)}
}

func firstSQL() Probe { return sql("single quote", "x'||M()||'x") }

func furtherSQL(s Slot, seen Sighting) []Probe {
	if !seen.SQL && s.Meaning != args.SQL {
		return nil
	}
	return []Probe{sql("unquoted", "(select M())"), sql("double quote", `x",M(),"x`), sql("statement", "select M()")}
}
