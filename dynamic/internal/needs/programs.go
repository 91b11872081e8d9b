package needs

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	// missingPrograms adds a stand-in for each program that is not installed.
	missingPrograms = Supplier{On: afterWork, Notice: noticePrograms, Supply: supplyProgram}
	// slowPrograms stands in for the program that a call spent its time on, which
	// waits for a device, a daemon or a registry that is not there.
	slowPrograms = Supplier{On: Called | FailedCall, Notice: noticeSlowProgram, Supply: addStandIn}
)

// StandIn returns a script that takes a program's place.
func StandIn(program string) decoy.File {
	return decoy.File{Path: engine.Bin + "/" + program, Data: []byte(shape.UsualScript()), Mode: 0o755}
}

// RunsCode reports whether a program runs the server's own code, so that nothing can stand in for it.
func RunsCode(program string) bool { return runtimes.LanguageOf(program) != "" || program == "env" }

// SupplyNamedPrograms adds a stand-in for each program that the source names and the sandbox lacks.
func SupplyNamedPrograms(s *session.Session) {
	for _, need := range named(Program, s.Pool.Hints.Programs) {
		supplyProgram(s, need)
	}
}

var (
	notInstalled = regexp.MustCompile(`exec: \\?"([\w.+-]+)\\?": executable file not found|` +
		`([\w.+-]+): (?:command )?not found|spawn(?:Sync)? ([\w.+-]+) ENOENT`)
	programName = regexp.MustCompile(`^[a-zA-Z][\w.+-]*$`)
)

func noticePrograms(a Attempt) []Need {
	const maxComplaints = 4
	var names []string
	for _, e := range a.Activity.Events {
		if e.Op == trace.Exec && e.Missing {
			names = append(names, e.Program())
		}
		names = append(names, programsIn(e.ShellScript())...)
	}
	if a.Occasion&afterFailure != 0 {
		for _, match := range notInstalled.FindAllStringSubmatch(a.Said, maxComplaints) {
			names = append(names, match[1]+match[2]+match[3])
		}
	}
	return named(Program, slices.Compact(names))
}

// programsIn names the first few that a script starts. A shell looks for them without trying to start them.
func programsIn(script string) (names []string) {
	const maxPerScript = 8
	if script == "" {
		return nil
	}
	for _, command := range shell.Parse(script).Commands {
		if !command.Computed && len(names) < maxPerScript {
			names = append(names, command.Name())
		}
	}
	return names
}

func supplyProgram(s *session.Session, need Need) bool {
	isOurs := need.Name == args.Plain || strings.Contains(need.Name, decoy.MarkerPrefix)
	isProgram := programName.MatchString(need.Name) && !shell.IsBuiltin(need.Name) && !isOurs
	if !isProgram || !s.Pool.Engine.Capabilities().Processes {
		return false
	}
	dirs := slices.Concat([]string{engine.Bin}, engine.SystemPath, s.Pool.Target.Path)
	isInstalled := slices.ContainsFunc(dirs, func(dir string) bool { return s.Sandbox.Exists(dir + "/" + need.Name) })
	return !isInstalled && addStandIn(s, need)
}

func addStandIn(s *session.Session, need Need) bool {
	if !addFile(s, StandIn(need.Name)) {
		return false
	}
	s.Pool.Recorder.StandIn(need.Name)
	return true
}

// fetchesPackages matches commands that can only fail in a sandbox, and slowly.
var fetchesPackages = regexp.MustCompile(
	`^(npx|pnpx|bunx|uvx|pipx) |^(npm|pnpm|yarn|pip3?|uv) (install|i|ci|add|exec|dlx|sync)\b`)

func noticeSlowProgram(a Attempt) []Need {
	const slow = 2 * time.Second
	for _, e := range a.Activity.Events {
		program := e.Program()
		started := program != "" && !e.Missing && e.ShellScript() == ""
		isOursOrTheServers := path.Dir(e.Path) == engine.Bin || paths.SlashHolds(a.Session.Pool.Target.Project, e.Path)
		if !started || isOursOrTheServers {
			continue
		}
		line := program + " " + strings.Join(e.Args[min(len(e.Args), 1):], " ")
		tookLong := !RunsCode(program) && time.Duration(a.Call.End-e.Time) > slow
		if fetchesPackages.MatchString(line) || tookLong {
			return []Need{{Kind: QuickProgram, Name: program}}
		}
	}
	return nil
}
