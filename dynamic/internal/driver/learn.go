package driver

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Limits on what a server can ask for.
const (
	maxVariables = 200
	maxExtras    = 200
)

// reserved matches variables that steer a runtime or its route out, and words
// that only look like variables.
var reserved = regexp.MustCompile(`(?i)proxy|^(NODE|PYTHON|LD|SSL|XDG|ERR|OTEL|NPM_CONFIG)_|^PYTHON|_NOT_FOUND$|_CA_|CERT|^(PATH|HOME|PWD|USER|SHELL)$`)

// supplyDeclared gives the server its credentials and its required settings.
func (d *driver) supplyDeclared() {
	for _, s := range d.Target.Settings {
		if s.Required || s.Secret || decoy.Classify(s.Name) != decoy.Setting {
			d.supply(s.Name)
		}
	}
	for _, name := range d.Hints.Env {
		// Reading a credential that happens to lie around is not asking for it.
		if _, ambient := d.World.Lookup(name); !ambient && decoy.Classify(name) != decoy.Setting {
			d.supply(name)
		}
	}
}

// supply reports whether the variable is new.
func (d *driver) supply(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if reserved.MatchString(name) || len(d.World.Env()) > maxVariables {
		return false
	}
	var example string
	if i := slices.IndexFunc(d.Target.Settings, func(s target.Setting) bool { return s.Name == name }); i >= 0 {
		example = d.Target.Settings[i].Example
	}
	_, had := d.World.Lookup(name)
	d.World.Supply(name, example)
	_, has := d.World.Lookup(name)
	return has && !had
}

var (
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)
	demand       = regexp.MustCompile(`(?i)requir|missing|not (?:set|found|defined|provided|configured|specified)|must |please |unset|undefined|KeyError|\bno \w+|\bset\b|provide|need`)
	objection    = regexp.MustCompile(`(?i)\bboth\b|only one|mutually|conflict|cannot be (?:used|set|combined)|invalid|malformed`)
	pydanticName = regexp.MustCompile(`(?m)^(\w+)\n\s+Field required`)
)

// learn supplies what a failure shows to be lacking, and reports whether another
// try is worth making.
func (s *server) learn(problem string, a trace.Activity, failed bool) bool {
	problem = problem[:min(len(problem), 2*maxOutputBytes)]
	learnt := s.supplyPrograms(wantedPrograms(problem, a, failed))
	learnt = s.supplyMounted(a) || s.hearsNow(a.Events) || s.displaced || learnt
	if failed {
		learnt = s.answerLoopback(a) || learnt
		learnt = s.supplyFiles(problem, a) || learnt
		learnt = s.supplyVariables(problem) || learnt
	}
	return learnt
}

func (d *driver) withdraw(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.World.Withdraw(name)
}

func (s *server) supplyVariables(problem string) bool {
	var names []string
	for _, m := range pydanticName.FindAllStringSubmatch(problem, -1) {
		if s.process == nil { // in a reply, such a name is an argument's
			names = append(names, strings.ToUpper(m[1]))
		}
	}
	asking := 0 // a demand often lists its variables on the lines below
	for line := range strings.Lines(problem) {
		if asking--; demand.MatchString(line) {
			asking = 4
		}
		if asking > 0 && len(line) < 1000 && !strings.Contains(strings.ToLower(line), "optional") {
			names = append(names, variableName.FindAllString(line, -1)...)
		}
	}
	known := func(name string) bool {
		return slices.Contains(s.Hints.Env, name) || slices.ContainsFunc(s.Target.Settings, func(s target.Setting) bool { return s.Name == name })
	}
	// A reply's capitals are mostly error codes, and each new variable costs a restart.
	if slices.ContainsFunc(names, known) || s.process != nil && !strings.Contains(strings.ToLower(problem), "env") {
		names = slices.DeleteFunc(names, func(name string) bool { return !known(name) && decoy.Classify(name) != decoy.Secret })
	}
	learnt := false
	for _, name := range names {
		learnt = s.supply(name) || learnt
	}
	return learnt
}

// guess is the last resort after a failed start: it withdraws a decoy that the
// server objects to, or else supplies the addresses that its source reads.
func (s *server) guess(printed string) bool {
	for line := range strings.Lines(printed) {
		if !objection.MatchString(line) {
			continue
		}
		for _, name := range slices.Backward(variableName.FindAllString(line, -1)) {
			if s.withdraw(name) {
				return true
			}
		}
	}
	learnt := false
	if !strings.Contains(strings.ToLower(printed), "usage") {
		for _, name := range s.Hints.Env {
			if w := words.Of(name); w.Ends("url uri dsn") && !w.Has("redirect callback public") {
				learnt = s.supply(name) || learnt
			}
		}
	}
	return learnt
}

// supplyFiles creates the missing files that our arguments named, or that the
// failure blames.
func (s *server) supplyFiles(problem string, a trace.Activity) bool {
	learnt := false
	for _, e := range a.Events {
		if e.Op != trace.Read || !e.Missing || path.Ext(e.Path) == "" || strings.Contains(e.Path, "/node_modules/") || strings.Contains(e.Path, args.Fresh) {
			continue
		}
		name := path.Base(e.Path)
		ours := name == decoy.Notes || strings.HasPrefix(name, "example.")
		blamed := strings.Contains(problem, name) && slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(name)) && name != "package.json"
		if ours || blamed {
			learnt = s.addExtra(decoy.File{Path: e.Path, Data: []byte("{}\n"), Mode: 0o644}) || learnt
		}
	}
	return learnt
}

// supplyMounted creates the files that a WASI tool expects in its mount under
// names of its own.
func (s *server) supplyMounted(a trace.Activity) bool {
	learnt := false
	for _, e := range a.Events {
		ours := strings.Contains(e.Path, args.Plain) || strings.Contains(e.Path, decoy.MarkerPrefix)
		if !s.WASI || e.Op != trace.Read || !e.Missing || ours || !trace.Within(e.Path, s.World.Workspace) || s.session.Exists(e.Path) {
			continue
		}
		s.mu.Lock()
		f := s.World.Wanted(e.Path)
		s.mu.Unlock()
		if !s.addExtra(f) {
			break
		}
		learnt = true
	}
	return learnt
}

func (s *server) addExtra(f decoy.File) bool {
	defer s.catchUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.extras) >= maxExtras || slices.ContainsFunc(s.extras, func(have decoy.File) bool { return have.Path == f.Path }) {
		return false
	}
	s.extras = append(s.extras, f)
	return true
}

// catchUp brings into this sandbox what has been learnt in any.
func (s *server) catchUp() {
	s.mu.Lock()
	extras := s.extras[s.planted:]
	s.planted = len(s.extras)
	s.mu.Unlock()
	for _, f := range extras {
		_ = s.session.Plant(f) // a read-only place only means that the next call fails as the last did
	}
	s.takePorts()
}
