package launcher

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

// NPX is a command of npx or one of its kin.
type NPX struct {
	// Packages are those that --package names. Without any, Argv[0] is the package.
	Packages []string
	// Options are the rest of the runner's own.
	Options []Option
	Argv    []string
}

// npxValued are the options of npm that take a value.
const npxValued = "-p --package -c --call --registry --node-options --script-shell --userconfig --globalconfig " +
	"--cache --prefix --loglevel -w --workspace --otp --before --proxy --https-proxy --cafile"

// ParseNPX reports whether a command is one of npx, bunx, pnpx, dlx or `npm exec`.
func ParseNPX(argv []string) (n NPX, ok bool) {
	name, args := Name(argv[0]), argv[1:]
	isSubcommand := len(args) > 0 && slices.Contains([]string{"pnpm dlx", "yarn dlx", "npm exec", "npm x", "bun x"},
		name+" "+args[0])
	if isSubcommand {
		args = args[1:]
	} else if !slices.Contains([]string{"npx", "bunx", "pnpx"}, name) {
		return n, false
	}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		var o Option
		valued := npxValued
		if secrets.Names(args[0], "") || strings.HasSuffix(args[0], ":registry") {
			valued = args[0]
		}
		o, args = nextOption(args, valued)
		if o.Flag == "-p" || o.Flag == "--package" {
			n.Packages = append(n.Packages, o.Value)
		} else {
			n.Options = append(n.Options, o)
		}
	}
	n.Argv = slices.Clone(args)
	// npm takes the first -- for its own, and so does npx straight after the package.
	if i := slices.Index(args, "--"); i == 1 || i > 0 && name == "npm" {
		n.Argv = slices.Delete(n.Argv, i, i+1)
	}
	return n, true
}

// SplitSpec parts NAME@VERSION, where the name may start with a scope.
func SplitSpec(spec string) (name, version string) {
	if i := strings.LastIndex(spec, "@"); i > 0 {
		return spec[:i], spec[i+1:]
	}
	return spec, ""
}
