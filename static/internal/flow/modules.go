package flow

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/lower"
)

type module struct {
	*Source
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
var landmarks = strings.Fields(".tool( .tool\n registerTool addTool add_tool setRequestHandler inputSchema input_schema " +
	"registerPrompt .prompt( registerResource .resource( .get_prompt() .read_resource() execute: call_tool list_tools process.env os.environ getenv FastMCP .run(transport")

func (e *engine) python() bool { return e.scope.module.Language == files.Python }

func (e *engine) at(n *ir.Node) site { return site{e.scope.module, n} }

func (e *engine) marked(f *closure) bool {
	if f == nil || f.node == nil {
		return false
	}
	marks := f.scope.module.landmarks
	i, _ := slices.BinarySearch(marks, f.node.Start)
	return i < len(marks) && marks[i] < f.node.End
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
	for _, word := range landmarks {
		for at := 0; ; at++ {
			i := bytes.Index(source.Text[at:], []byte(word))
			if i < 0 {
				break
			}
			at += i
			m.landmarks = append(m.landmarks, int32(at))
		}
	}
	slices.Sort(m.landmarks)
	m.scope = &scope{module: m}
	m.scope.function = m.scope
	if source.Language != files.Python {
		m.commonJS.obj.set("exports", m.value)
		m.scope.declare("module", m.commonJS)
		m.scope.declare("exports", m.value)
	}
	m.body = lower.File(source.Tree, source.Language, func() { e.skip(source.Name, "part of it is nested too deeply to follow") })
	r := e.newRun(nil, len(source.Text))
	if e.within(r, m.scope, func() { e.exec(m.body) }); r.cut {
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
	e.filtersAddresses = e.filtersAddresses || has(e.rules.AddressFilters, name)
	return e.library(name, n)
}

func (e *engine) export(n *ir.Node) {
	m := e.scope.module
	if n.Text != "" {
		m.names[n.Text] = n.A.Text
		return
	}
	from := e.eval(n.A)
	if !e.python() {
		m.all = append(m.all, from)
		return
	}
	for _, key := range e.keys(from) {
		v := e.scope.declare(key, unknown)
		v.from, v.key = from, key
	}
}

func (e *engine) exported(v *value, key string, n *ir.Node) *value {
	m := v.obj.module
	if m.Language == files.Python {
		if variable := m.scope.vars[key]; variable != nil && (variable.from == nil || variable.from.obj != v.obj) {
			return e.read(variable, n)
		}
		if source := e.resolve(m.Source, "."+key); source != nil && strings.HasSuffix(m.Path, "__init__.py") {
			return e.open(source).value
		}
		return unknown
	}
	if variable := m.scope.vars[m.names[key]]; variable != nil {
		return e.read(variable, n)
	}
	if f := v.obj.fields[key]; f != nil {
		if f.fn != nil && f.fn.flags&ir.Getter != 0 {
			return e.invoke(f, &call{node: n})
		}
		return f
	}
	if key == "default" {
		return v
	}
	all := m.all
	m.all = nil // modules may pass on one another's exports
	defer func() { m.all = all }()
	for _, other := range all {
		if other.obj != nil && !e.spent() {
			if found := e.member(other, key, n); found != unknown {
				return found
			}
		}
	}
	return unknown
}

// keys lists the fields of a record, or what a module exports.
func (e *engine) keys(v *value) []string {
	switch {
	case v.obj == nil:
		return nil
	case v.obj.module == nil:
		return v.obj.keys
	case v.obj.module.Language == files.Python:
		return slices.Sorted(maps.Keys(v.obj.module.scope.vars))
	}
	m := v.obj.module
	out := slices.Concat(v.obj.keys, slices.Sorted(maps.Keys(m.names)))
	all := m.all
	m.all = nil
	for _, other := range all {
		if !e.spent() {
			out = append(out, e.keys(other)...)
		}
	}
	m.all = all
	return out
}

// bundledModule stands for a module that a bundler has wrapped in a function, to be run on first use.
func (e *engine) bundledModule(wrapper *value, esm bool) *value {
	if keys := e.keys(wrapper); len(keys) == 1 {
		wrapper = wrapper.field(keys[0])
	}
	var commonJS *value
	return native(func(*call) *value {
		if f := wrapper.fn; commonJS == nil && f != nil && f.node != nil {
			commonJS = e.newObject()
			commonJS.obj.set("exports", e.newObject())
			c := &call{args: []*value{commonJS.field("exports"), commonJS}}
			if (esm || e.marked(f) || e.run.tool != nil) && e.loading < maxImportDepth {
				e.loading++
				e.within(e.newRun(nil, int(f.node.End-f.node.Start)), f.scope, func() { e.enter(f, c) })
				e.loading--
			}
		}
		return orUnknown(commonJS).field("exports")
	})
}
