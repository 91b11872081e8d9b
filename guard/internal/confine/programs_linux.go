package confine

import (
	"cmp"
	"debug/elf"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

func getenv(env []string, names ...string) string {
	for _, name := range names {
		for _, entry := range env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok && value != "" {
				return value
			}
		}
	}
	return ""
}

// programFinder adds to a plan the programs that may be started, and their interpreters.
type programFinder struct {
	*plan
	// search is the server's PATH.
	search []string
	// writable are the paths where the server could have put a program or a link of its own.
	writable []string
}

func (p *plan) findPrograms(spec Spec, writable []string) {
	search := cmp.Or(getenv(spec.Env, "PATH"), launcher.DefaultPath)
	f := programFinder{plan: p, search: filepath.SplitList(search), writable: writable}
	f.allowFile(spec.Argv[0], nil)
	for _, name := range spec.Access.Programs {
		switch {
		case name == policy.Any:
			p.anyProgram = true
		case path.IsAbs(name):
			f.allowFile(name, writable)
		default:
			f.allowName(name)
		}
	}
	p.inspect("/bin/sh") // Helpers use the system's loader.
}

// allowName allows each program of this name on the PATH that the server cannot replace.
func (f programFinder) allowName(name string) {
	for _, dir := range f.search {
		file := resolve(path.Join(dir, name), f.writable)
		if path.IsAbs(dir) && file != "" && !inAny(file, f.writable...) {
			f.allowFile(file, nil)
		}
	}
}

// allowFile allows a program, unless a symlink in a distrusted path leads to it.
func (f programFinder) allowFile(name string, distrusted []string) {
	file := resolve(name, distrusted)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || slices.Contains(f.programs, file) {
		return
	}
	f.programs = append(f.programs, file)
	line := f.inspect(file)
	if line.Program == "" {
		return
	}
	f.allowFile(line.Program, nil)
	if path.IsAbs(line.ThroughEnv) {
		f.allowFile(line.ThroughEnv, nil)
	} else if line.ThroughEnv != "" {
		f.allowName(line.ThroughEnv)
	}
}

// inspect notes a program's dynamic loader, or returns a script's first line.
func (p *plan) inspect(file string) launcher.Shebang {
	f, err := os.Open(file)
	if err != nil {
		return launcher.Shebang{}
	}
	defer func() { _ = f.Close() }()
	program, err := elf.NewFile(f)
	if err != nil {
		return launcher.ParseShebang(f)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			p.loaders = append(p.loaders, resolveAll([]string{strings.TrimRight(string(name), "\x00")}, nil)...)
		}
	}
	return launcher.Shebang{}
}
