package confine

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// plan is the policy's files and programs with every symlink resolved. Both
// backends take all their decisions from its rights.
type plan struct {
	access   policy.Access
	shielded []string
	// protected are the hidden, frozen and shielded paths, as spelled and as resolved.
	protected []string
	// programs are files, and loaders are the dynamic loaders that they name.
	programs, loaders []string
	anyProgram        bool
	// shown are the entries of the host's /tmp that appear in the private one.
	shown     []string
	sharedTmp bool
	dir       string
	// searchesDir is set when Python may look for modules in the working directory.
	searchesDir bool
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

func inAny(file string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.SlashHolds(dir, file) })
}

func beneath(file, dir string) bool { return file != dir && paths.SlashHolds(dir, file) }

func above(dir string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return beneath(file, dir) })
}

// resolve follows the symlinks in a path of the host, which need not exist. It
// returns "" at a symlink that the server could have made in an earlier run.
func resolve(name string, writable []string) string {
	done, todo := "/", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := path.Join(done, todo[0])
		todo = todo[1:]
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		links++
		if links > 40 || slices.ContainsFunc(writable, func(dir string) bool { return beneath(next, dir) }) {
			return ""
		}
		if path.IsAbs(target) {
			done = "/"
		}
		todo = append(strings.Split(target, "/"), todo...)
	}
	return done
}

func resolveAll(names, writable []string) (out []string) {
	for _, name := range names {
		if file := resolve(name, writable); file != "" && path.IsAbs(name) && !inAny(file, "/proc", "/dev") {
			out = append(out, file)
		}
	}
	return out
}

// linksAndTargets resolves paths, and keeps each one that is a symlink beside its target.
func linksAndTargets(names []string) []string {
	out := resolveAll(names, nil)
	for _, name := range names {
		out = append(out, path.Join(resolve(path.Dir(name), nil), path.Base(name)))
	}
	return slices.Compact(slices.Sorted(slices.Values(out)))
}

func newPlan(spec Spec) *plan {
	a := spec.Access
	writable := resolveAll(a.Write, nil)
	p := &plan{dir: resolve(spec.Dir, nil), shielded: linksAndTargets(spec.Shielded), access: policy.Access{
		Read: resolveAll(a.Read, writable), Write: resolveAll(a.Write, writable), Dirs: resolveAll(a.Dirs, writable),
		Hidden: linksAndTargets(a.Hidden), Frozen: linksAndTargets(a.Frozen), Helpers: resolveAll(a.Helpers, writable),
	}}
	if own := resolve(spec.Argv[0], nil); slices.Contains(p.shielded, own) { // It must be read to be started.
		p.shielded = slices.DeleteFunc(p.shielded, func(file string) bool { return file == own })
		p.access.Frozen = append(p.access.Frozen, own)
	}
	p.protected = slices.Concat(p.access.Hidden, p.access.Frozen, p.shielded, a.Hidden, a.Frozen, spec.Shielded)
	p.findPrograms(spec, writable)
	p.searchesDir = slices.ContainsFunc(spec.Argv, func(word string) bool {
		return word == "-m" || word == "-c" || path.Ext(word) == ".sh"
	})
	p.access.Read = slices.Concat(p.access.Read, p.programs, p.loaders, p.access.Helpers)

	granted := slices.Concat(p.access.Read, p.access.Write)
	p.sharedTmp = slices.Contains(granted, "/tmp")
	for _, file := range slices.Concat(granted, a.Read, a.Write, []string{p.dir, spec.Dir, spec.Argv[0]}) {
		if rest, ok := strings.CutPrefix(file, "/tmp/"); ok && !p.sharedTmp {
			entry, _, _ := strings.Cut(rest, "/")
			p.shown = append(p.shown, "/tmp/"+entry)
		}
	}
	p.shown = slices.Compact(slices.Sorted(slices.Values(p.shown)))
	return p
}

// lenient is the plan that allows all that a policy could.
func (p *plan) lenient() *plan {
	open := *p
	open.access, open.protected, open.anyProgram = policy.Access{Write: []string{"/"}}, p.shielded, true
	return &open
}

func (p *plan) private(file string) bool {
	inOwnTmp := !p.sharedTmp && inAny(file, "/tmp") && !inAny(file, p.shown...)
	return inOwnTmp || beneath(file, "/dev/shm")
}

func (p *plan) rights(file string) (r bpf.Rights) {
	const all = bpf.Read | bpf.Write | bpf.Mkdir | bpf.Alter | bpf.Symlink
	switch {
	case p.private(file):
		r = all
	case slices.Contains(devices, file):
		return bpf.Read | bpf.Write
	case inAny(file, "/proc", "/dev"):
		return bpf.Read
	case inAny(file, p.shielded...):
		return 0
	case p.access.Writes(file) && !inAny(file, "/sys"):
		r = all
		if above(file, p.protected) { // Moving or replacing it would move what it protects.
			r &^= bpf.Write | bpf.Symlink
		}
		// The next run would follow it.
		if slices.Contains(p.access.Write, file) && !p.access.Writes(path.Dir(file)) {
			r &^= bpf.Symlink
		}
	case p.access.Reads(file):
		r = bpf.Read
	}
	if r&bpf.Mkdir == 0 && above(file, p.access.Write) {
		r |= bpf.Mkdir
	}
	if r&bpf.Read != 0 && p.mayStart(file) {
		r |= bpf.Run
	}
	return r
}

func (p *plan) mayStart(file string) bool {
	return p.anyProgram || slices.Contains(p.programs, file) || inAny(file, p.access.Helpers...)
}

// paths lists every path at which the rights change.
func (p *plan) paths() []string {
	system := []string{"/tmp", "/dev/shm", "/proc", "/sys"}
	return slices.Concat(p.access.Read, p.access.Write, p.protected, p.shown, devices, system)
}

// isRoutine reports whether runtimes try this by themselves, and do as well without it.
func (p *plan) isRoutine(need bpf.Rights, file string) bool {
	switch {
	case need == bpf.Run:
		return false
	case need != bpf.Read:
		isProcessFile := inAny(file, "/proc") && !inAny(file, "/proc/sys")
		return isProcessFile || inAny(file, "/dev") || strings.Contains(file+"/", "/__pycache__/")
	case path.Base(file) == "package.json" || path.Base(file) == "pyvenv.cfg":
		// These are sought in every directory above the code.
		return inAny(p.dir, path.Dir(file)) || above(path.Dir(file), p.access.Read)
	}
	isModuleSearch := file == p.dir && p.searchesDir
	return isModuleSearch || inAny(file, "/sys") || strings.HasPrefix(file, "/etc/python3")
}

func ruleFor(need bpf.Rights) string {
	switch need {
	case bpf.Read:
		return audit.FileRead
	case bpf.Run:
		return audit.Program
	}
	return audit.FileWrite
}

// prepareTmp creates the granted entries of the host's /tmp that are missing, since
// only what exists can be shown in the private one.
func (p *plan) prepareTmp(uid, gid int) error {
	for _, entry := range p.shown {
		if _, err := os.Lstat(entry); err == nil {
			continue
		}
		var err error
		switch {
		case above(entry, p.access.Write) || slices.Contains(p.access.Dirs, entry):
			err = os.Mkdir(entry, 0o700)
		case slices.Contains(p.access.Write, entry):
			var f *os.File
			f, err = os.OpenFile(entry, os.O_CREATE|os.O_EXCL, 0o600)
			if err == nil {
				err = f.Close()
			}
		default:
			continue
		}
		if err == nil && os.Geteuid() == 0 && uid != sandbox.UID {
			err = os.Lchown(entry, uid, gid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
