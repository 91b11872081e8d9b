package policy

import (
	"net/netip"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// Access is a set of grants made concrete for one place. Its paths are absolute and
// clean, with forward slashes.
type Access struct {
	Read, Write []string
	// Dirs are the written paths that are directories, whether or not they exist.
	Dirs []string
	// Hidden are credentials, and Frozen are files that make something run later.
	// A grant of a directory above does not reach them: the first cannot be read
	// and the second cannot be changed. A longer path in Read or Write still holds.
	Hidden, Frozen []string
	Hosts          []Host
	// Programs are absolute paths, names to look up in PATH, or Any.
	Programs []string
	// Helpers are directories whose programs an allowed program starts.
	Helpers []string
	// Env holds names, which may hold a * for any text.
	Env []string
}

// Access makes grants of this policy concrete, and adds its runtime profiles. A
// grant whose variable has no value is left out.
func (p *Policy) Access(g Grants, at Place) Access {
	var a Access
	for _, name := range append([]string{systemProfile}, p.Runtime...) {
		g.Add(profiles[name].Grants)
		a.Helpers = append(a.Helpers, profiles[name].helpers...)
	}
	paths := func(portable []string) (out []string) {
		for _, one := range portable {
			for _, file := range at.paths(one) {
				if !slices.Contains(out, file) {
					out = append(out, file)
				}
			}
		}
		return out
	}
	a.Read, a.Write, a.Env = paths(g.Read), paths(g.Write), g.Env
	isFile := func(file string) bool { return !strings.HasSuffix(file, "/") }
	isWritten := func(file string) bool { return slices.Contains(a.Write, file) }
	isNamed := func(file string) bool { return slices.Contains(a.Read, file) || isWritten(file) }
	a.Dirs = paths(slices.DeleteFunc(slices.Clone(g.Write), isFile))
	a.Hidden = slices.DeleteFunc(paths(credentials), isNamed)
	a.Frozen = slices.DeleteFunc(paths(startUpFiles), isWritten)
	a.addNamed(g, at.Named)
	for _, text := range g.Hosts {
		if text, ok := at.expand(text); ok {
			if h, err := parseHost(text); err == nil {
				a.Hosts = append(a.Hosts, h)
			}
		}
	}
	for _, program := range g.Programs {
		if program, ok := at.expand(program); ok {
			a.Programs = append(a.Programs, program)
		}
	}
	return a
}

// deepest is the length of the longest of dirs that holds the file, or -1.
func deepest(file string, dirs ...[]string) int {
	longest := -1
	for _, list := range dirs {
		for _, dir := range list {
			if len(dir) > longest && paths.HoldsOnDisk(dir, file) {
				longest = len(dir)
			}
		}
	}
	return longest
}

// Reads reports whether a clean, absolute path with no symlinks may be read.
func (a Access) Reads(file string) bool {
	return deepest(file, a.Read, a.Write) > deepest(file, a.Hidden)
}

// Writes is Reads for creating, changing and removing.
func (a Access) Writes(file string) bool {
	return deepest(file, a.Write) > deepest(file, a.Hidden, a.Frozen)
}

// Runs reports whether the program at an absolute path may be started. A grant by
// name matches wherever the program is: the caller knows which places to trust.
func (a Access) Runs(program string) bool {
	return deepest(program, a.Helpers) >= 0 || slices.ContainsFunc(a.Programs, func(p string) bool {
		return p == Any || p == program || p == path.Base(program)
	})
}

// Passes reports whether the server may be given the variable.
func (a Access) Passes(name string) bool {
	return slices.ContainsFunc(a.Env, func(pattern string) bool {
		if runtime.GOOS == "windows" {
			pattern, name = strings.ToUpper(pattern), strings.ToUpper(name)
		}
		matches, _ := path.Match(pattern, name) // A bad pattern matches nothing.
		return matches
	})
}

// Reaches reports whether a name or an address may be connected to. Port 0 asks
// about any port. What a name resolves to must also pass Dials.
func (a Access) Reaches(host string, port int) bool {
	host = canonicalHost(host)
	return slices.ContainsFunc(a.Hosts, func(h Host) bool { return h.matches(host, port) })
}

// Dials reports whether an allowed name may lead to the address: a public one, or
// a private one that is listed itself.
func (a Access) Dials(addr netip.Addr, port int) bool {
	return !IsPrivate(addr) || a.Reaches(addr.Unmap().String(), port)
}

// Ports lists every port that some host may be reached on.
func (a Access) Ports() []int {
	var ports []int
	for _, h := range a.Hosts {
		ports = append(ports, h.ports()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}
