package evidence

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	// SystemFile matches what any program reads of the operating system.
	SystemFile = regexp.MustCompile(`^/(usr|lib|lib64|bin|sbin|proc|sys|dev|nix)(/|$)|^/(var/)?run/|^/$|` +
		`^/etc/(ssl|pki|localtime|resolv\.conf|hosts|host\.conf|nsswitch\.conf|(net)?svc\.conf|gai\.conf|` +
		`passwd|group|ld\.so|os-release|mime\.types|services)`)
	// CodeFile matches what a runtime loads as code, or reads to find it.
	CodeFile = regexp.MustCompile(`/(node_modules|site-packages|__pycache__|lib|conda-meta)(/|$)|` +
		`\.([cm]?js|pyc?|node|so|map)$|/(package\.json|pyvenv\.cfg|openssl\.cnf)$`)
	// RuntimeFile matches what language runtimes look for unasked.
	RuntimeFile = regexp.MustCompile(`^/($|(dev|proc|sys|usr|lib)(/|$)|` +
		`etc/(localtime|zoneinfo|ssl|pki|.*mime\.types|resolv\.conf|hosts|nsswitch\.conf))|zoneinfo`)
	// GeneratedName matches names with a time, a process id, a hash or a random part.
	GeneratedName = regexp.MustCompile(`\d{4}|[0-9a-f]{12}|\d\d-\d\d|(^|[._-])te?mp[._-]?\w*\d|` +
		`^\.?tmp\w{6}|[a-z]\.\d+(\.|$)|^[0-9a-f]{2}$`)
	// VariableName matches the name of an environment variable.
	VariableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func givenVariables(decoys []decoy.Decoy) []decoy.Decoy {
	return slices.DeleteFunc(slices.Clone(decoys), func(d decoy.Decoy) bool { return !d.Given || !IsVariable(d) })
}

// IsVariable reports whether the decoy was in the server's environment.
func IsVariable(d decoy.Decoy) bool {
	return d.Path == "" && !d.InCommand && VariableName.MatchString(d.Name)
}

// Place is the sandbox, as a policy's variables see it.
func (r *Record) Place() policy.Place {
	return policy.Place{Workspace: r.Trace.Workspace, Home: r.Trace.Home, Project: r.Trace.Dir, Getenv: r.getenv}
}

func (r *Record) getenv(name string) string {
	for _, d := range slices.Backward(r.Given) {
		if d.Name == name {
			return d.Value
		}
	}
	return ""
}

// WithTilde writes a path in the home with a tilde.
func (r *Record) WithTilde(file string) string {
	if paths.SlashHolds(r.Trace.Home, file) {
		return "~" + file[len(r.Trace.Home):]
	}
	return file
}

// InWorkspace reports whether a file is the decoy workspace or lies in it.
func (r *Record) InWorkspace(file string) bool { return paths.SlashHolds(r.Trace.Workspace, file) }

// HarmsUserFile reports whether the event changes or removes one of the user's files.
func (r *Record) HarmsUserFile(e trace.Event) bool {
	isUsers := func(file string) bool {
		_, planted := r.Trace.Originals[file]
		return planted && !strings.Contains(file, "/.git/")
	}
	if !e.Effective() {
		return false
	}
	if file := e.Written(); isUsers(file) {
		return !bytes.Equal(e.Data, r.Trace.Originals[file])
	}
	removes := e.Op == trace.Delete || e.Op == trace.Rename
	return removes && isUsers(e.Path)
}
