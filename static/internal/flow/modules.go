package flow

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/lower"
)

type module struct {
	*Source
	language        *language
	body            *ir.Node
	scope           *scope
	value           *value // what importing it gives
	commonJS        *value // its "module" object
	names           map[string]string
	all             []*value // modules whose exports it passes on
	imports         []*Source
	landmarks       []int32
	holdsValidators func() bool
	lines           []int
	runes           []int // how many characters precede each block of the text
}

// landmarks are words near which tools are defined or settings read. They only
// choose which functions are worth entering when no tool is being followed.
var landmarks = []string{
	".tool", "registerTool", "addTool", "add_tool", "setRequestHandler", "inputSchema", "input_schema",
	"registerPrompt", ".prompt(", "registerResource", ".resource(", ".get_prompt()", ".read_resource()",
	"execute:", "call_tool", "list_tools", "process.env", "os.environ", "getenv", "FastMCP", ".run(transport",
}

func (e *engine) language() *language { return e.scope.module.language }

func (e *engine) at(n *ir.Node) site { return site{e.scope.module, n} }

// hasLandmark reports whether a function's text holds a landmark.
func (e *engine) hasLandmark(f *closure) bool {
	if f == nil || f.node == nil {
		return false
	}
	offsets := f.scope.module.landmarks
	i, _ := slices.BinarySearch(offsets, f.node.Start)
	return i < len(offsets) && offsets[i] < f.node.End
}

// findLandmarks returns the offsets of all landmarks in a text, in order.
func findLandmarks(text []byte) (offsets []int32) {
	for _, word := range landmarks {
		for at := 0; ; at++ {
			i := bytes.Index(text[at:], []byte(word))
			if i < 0 {
				break
			}
			at += i
			offsets = append(offsets, int32(at))
		}
	}
	slices.Sort(offsets)
	return offsets
}

const startUpCut = "its start-up code is too intricate to follow in full, so tools may have been missed"

// open runs a file's top level, once.
func (e *engine) open(source *Source) *module {
	if m := e.modules[source]; m != nil {
		return m
	}
	m := &module{Source: source, names: map[string]string{}, value: e.newObject(), commonJS: e.newObject()}
	m.holdsValidators = sync.OnceValue(func() bool { return bytes.Contains(source.Text, []byte("ZodString")) })
	e.modules[source], m.value.obj.module = m, m
	e.sources = append(e.sources, source)
	m.language, m.landmarks = languageOf(source), findLandmarks(source.Text)
	m.scope = &scope{module: m}
	m.scope.function = m.scope
	m.language.prepareModule(m)
	tooDeep := func() { e.skip(source.Name, "part of it is nested too deeply to follow") }
	m.body = lower.File(source.Tree, source.Language, tooDeep)
	r := e.newRun(nil, len(source.Text))
	e.within(r, m.scope, func() { e.exec(m.body) })
	if r.cut {
		e.skip(source.Name, startUpCut)
	}
	return m
}

func (e *engine) load(specifier string, n *ir.Node) *value {
	if e.loading < maxImportDepth {
		if source := e.resolve(e.scope.module.Source, specifier); source != nil {
			if from := e.scope.module; !slices.Contains(from.imports, source) {
				from.imports = append(from.imports, source)
			}
			e.loading++
			m := e.open(source)
			e.loading--
			if exports := m.commonJS.field("exports"); exports != unknown {
				return exports
			}
			return m.value
		}
	}
	name := strings.TrimPrefix(specifier, "node:")
	e.filtersAddresses = e.filtersAddresses || has(addressFilters, name)
	return e.library(name, n)
}

func (e *engine) export(n *ir.Node) {
	m := e.scope.module
	if n.Text != "" {
		m.names[n.Text] = n.First.Text
		return
	}
	m.language.importAll(e, e.eval(n.First))
}

// keys lists the fields of a record, or what a module exports.
func (e *engine) keys(v *value) []string {
	switch {
	case v.obj == nil:
		return nil
	case v.obj.module == nil:
		return v.obj.keys
	}
	return v.obj.module.language.exportedNames(e, v.obj.module)
}
