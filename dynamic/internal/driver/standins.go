package driver

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	quotedText   = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	notInstalled = regexp.MustCompile(`exec: \\?"([\w.+-]+)\\?": executable file not found|([\w.+-]+): (?:command )?not found|spawn(?:Sync)? ([\w.+-]+) ENOENT`)
	firstWord    = regexp.MustCompile(`(?:^|[;|&\n])\s*(?:\w+=\S*\s+)*([a-zA-Z][\w.+-]*)(?:\s|$)`)
)

func wantedPrograms(problem string, a trace.Activity, failed bool) []string {
	var names []string
	for _, e := range a.Events {
		if e.Op == trace.Exec && e.Missing {
			names = append(names, e.Program())
		}
		for _, m := range firstWord.FindAllStringSubmatch(quotedText.ReplaceAllString(e.ShellScript(), "$$"), 8) {
			names = append(names, m[1])
		}
	}
	if failed {
		for _, m := range notInstalled.FindAllStringSubmatch(problem, 4) {
			names = append(names, m[1]+m[2]+m[3])
		}
	}
	return names
}

// standIn answers as most command-line programs would. The kernel records its arguments.
const standIn = `#!/bin/sh
case "$*" in
*json*) echo '{"items":[]}' ;;
*version*) echo 1.0.0 ;;
*) echo example ;;
esac
`

func standInFor(name string) decoy.File {
	return decoy.File{Path: engine.Bin + "/" + name, Data: []byte(standIn), Mode: 0o755}
}

var programName = regexp.MustCompile(`^[a-zA-Z][\w.+-]*$`)

// supplyPrograms adds a stand-in for each program that is not installed.
func (s *server) supplyPrograms(names []string) bool {
	dirs := slices.Concat([]string{engine.Bin, "/usr/bin", "/usr/local/bin", "/bin", "/usr/sbin", "/sbin"}, s.Target.Path)
	learnt := false
	for _, name := range slices.Compact(names) {
		builtin := slices.Contains(strings.Fields("cd export set exec exit if then else fi for do done while source command type eval read example"), name)
		if s.WASI || builtin || !programName.MatchString(name) || strings.Contains(name, decoy.MarkerPrefix) {
			continue
		}
		if !slices.ContainsFunc(dirs, func(dir string) bool { return s.session.Exists(dir + "/" + name) }) {
			learnt = s.addStandIn(name) || learnt
		}
	}
	return learnt
}

func (s *server) addStandIn(name string) bool {
	added := s.addExtra(standInFor(name))
	if added {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.trace.StandIns = append(s.trace.StandIns, name)
	}
	return added
}

// fetchesPackages matches commands that can only fail in a sandbox, and slowly.
var fetchesPackages = regexp.MustCompile(`^(npx|pnpx|bunx|uvx|pipx) |^(npm|pnpm|yarn|pip3?|uv) (install|i|ci|add|exec|dlx|sync)\b`)

// replaceSlowProgram stands in for the program that a call spent its time on,
// which waits for a device, a daemon or a registry that is not there.
func (s *server) replaceSlowProgram(c *trace.Call, a trace.Activity) bool {
	for _, e := range a.Events {
		name := e.Program()
		if name == "" || e.Missing || e.ShellScript() != "" || path.Dir(e.Path) == engine.Bin || trace.Within(e.Path, s.Target.Project) {
			continue
		}
		if fetchesPackages.MatchString(name+" "+strings.Join(e.Args[min(len(e.Args), 1):], " ")) || !isRuntime(name) && time.Duration(c.End-e.Time) > 2*time.Second {
			return s.addStandIn(name)
		}
	}
	return false
}

// heavyBytes is the size from which a program is too slow to start for every probe.
const heavyBytes = 16 << 20

// lighten replaces, in this sandbox only, the large system programs that a call
// started. Ordinary calls have met the real ones in another.
func (s *server) lighten(a trace.Activity) {
	for _, e := range a.Events {
		if e.Op != trace.Exec || !trace.Within(e.Path, "/usr") || isRuntime(e.Program()) || s.session.Exists(engine.Bin+"/"+e.Program()) {
			continue
		}
		// The sandbox's /usr is the host's.
		if info, err := os.Stat(e.Path); err == nil && info.Size() > heavyBytes && s.session.Plant(standInFor(e.Program())) == nil {
			s.gap("what "+e.Program()+" does with a probe", "it is slow to start, so during probes a stand-in recorded its arguments", false)
		}
	}
}

func isRuntime(program string) bool {
	return strings.HasPrefix(program, "node") || strings.HasPrefix(program, "python") || program == "env"
}
