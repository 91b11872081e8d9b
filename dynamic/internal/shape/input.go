package shape

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"

	"github.com/mcpscan/mcpscan/internal/text/programs"
)

const (
	// InputDir is where stand-ins keep their standard input, each in a file of its own.
	InputDir = "/opt/hooks/stand-in-input"
	// EndOfInput is what a stand-in adds to that file once no more can come.
	EndOfInput = "\x00"
)

//go:embed input.sh.tmpl
var inputTemplate string

// keepsInput ends a stand-in's script. It reads only where the real program would take its script,
// its statements or its mail from there. Any other input may never end, or may be the server's own.
var keepsInput = sync.OnceValue(func() string {
	functions := template.FuncMap{
		"join": strings.Join,
		// anyOf writes the patterns of one case.
		"anyOf": func(patterns string) string {
			return strings.ReplaceAll(strings.Join(strings.Fields(patterns), " | "), "[^", "[!")
		},
		"isInterpreter": func(p programs.Program) bool { return p.Kind == programs.Interpreter },
		"isRemote":      func(p programs.Program) bool { return p.Kind == programs.Remote },
	}
	var script strings.Builder
	err := template.Must(template.New("input").Funcs(functions).Parse(inputTemplate)).Execute(&script, map[string]any{
		"Programs":     programs.All(),
		"Preparations": programs.Preparations,
		"Printers":     programs.Printers,
		"Dir":          InputDir,
	})
	if err != nil {
		panic(err) // The template and its data are both fixed.
	}
	return script.String()
})
