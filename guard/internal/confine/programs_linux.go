package confine

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/policy"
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

func (p *plan) findPrograms(spec Spec, writable []string) {
	search := getenv(spec.Env, "PATH")
	if search == "" {
		search = "/usr/local/bin:/usr/bin:/bin"
	}
	var allow func(name string, writable []string)
	byName := func(name string, distrusted []string) {
		for _, dir := range filepath.SplitList(search) {
			if file := resolve(path.Join(dir, name), distrusted); path.IsAbs(dir) && file != "" && !inAny(file, distrusted...) {
				allow(file, nil)
			}
		}
	}
	allow = func(name string, distrusted []string) {
		file := resolve(name, distrusted)
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() || slices.Contains(p.programs, file) {
			return
		}
		p.programs = append(p.programs, file)
		words := p.startedBy(file)
		if len(words) == 0 {
			return
		}
		allow(words[0], nil)
		if i := slices.IndexFunc(words[1:], func(w string) bool { return w[0] != '-' && !strings.Contains(w, "=") }); i >= 0 && path.Base(words[0]) == "env" {
			if name := words[1+i]; path.IsAbs(name) {
				allow(name, nil)
			} else {
				byName(name, writable)
			}
		}
	}
	allow(spec.Argv[0], nil)
	for _, name := range spec.Access.Programs {
		switch {
		case name == policy.Any:
			p.anyProgram = true
		case path.IsAbs(name):
			allow(name, writable)
		default:
			byName(name, writable)
		}
	}
	p.startedBy("/bin/sh") // helpers use the system's loader
}

// startedBy notes a program's dynamic loader, or returns a script's first line.
func (p *plan) startedBy(file string) []string {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	program, err := elf.NewFile(f)
	if err != nil {
		return shebang(f)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			p.loaders = append(p.loaders, resolveAll([]string{strings.TrimRight(string(name), "\x00")}, nil)...)
		}
	}
	return nil
}

func shebang(f io.ReaderAt) []string {
	head := make([]byte, 256)
	n, _ := f.ReadAt(head, 0)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	if rest, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return strings.Fields(string(rest))
	}
	return nil
}
