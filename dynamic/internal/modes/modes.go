// Package modes works out other ways to start a server that has started: with more of its
// tools turned on, or over HTTP. It reads the README and the source, and runs nothing, so
// each way is only a guess until it has been tried.
package modes

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
)

// Switch is one change to a launch.
type Switch struct {
	// Env holds NAME=VALUE pairs to set, Args arguments to add, and Without arguments to take away.
	Env, Args, Without []string
	// Program, if set, replaces the launch.
	Program *target.Launch
	// mayReplace is set for a list of features, which may offer its tools in place of others.
	mayReplace bool
}

func variable(name, value string) Switch { return Switch{Env: []string{name + "=" + value}} }

func arguments(args ...string) Switch { return Switch{Args: args} }

// String says what the switch changes.
func (s Switch) String() string {
	switch {
	case s.Program != nil:
		return s.Program.Origin
	case len(s.Env)+len(s.Args) == 0:
		return "no " + strings.Join(s.Without, " ")
	}
	return strings.Join(slices.Concat(s.Env, s.Args), " ")
}

// Variables names those that the switch sets.
func (s Switch) Variables() (names []string) {
	for _, pair := range s.Env {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}

// ChangesCommand reports whether the switch does more than set variables.
func (s Switch) ChangesCommand() bool { return s.Program != nil || len(s.Args)+len(s.Without) > 0 }

// name is that of the first option or variable that the switch gives a value to.
func (s Switch) name() string { return slices.Concat(s.Args, s.Variables(), []string{""})[0] }

func (s Switch) conflicts(other Switch) bool { return s.name() != "" && s.name() == other.name() }

// Mode is a set of switches that are tried together, since each start takes time.
type Mode []Switch

// String says how the mode differs from the usual launch.
func (m Mode) String() string {
	var changes []string
	for _, s := range m {
		changes = append(changes, s.String())
	}
	return strings.Join(changes, ", ")
}

// Apply returns the launch in this mode, and the variables to set for it.
func (m Mode) Apply(usual target.Launch) (launch target.Launch, env []string) {
	launch = usual
	for _, s := range m {
		if s.Program != nil {
			launch = *s.Program
		}
		for _, name := range s.Without {
			launch = launch.Without(name)
		}
		launch.Argv, env = slices.Concat(launch.Argv, s.Args), append(env, s.Env...)
	}
	return launch, env
}

// Group puts the switches into as few modes as hold no two that conflict. Those that may
// replace tools come in a last mode, on top of the first.
func Group(switches []Switch) (grouped []Mode) {
	var replacing Mode
	for _, s := range switches {
		if s.mayReplace {
			replacing = append(replacing, s)
			continue
		}
		i := slices.IndexFunc(grouped, func(m Mode) bool { return !slices.ContainsFunc(m, s.conflicts) })
		if i < 0 {
			i, grouped = len(grouped), append(grouped, nil)
		}
		grouped[i] = append(grouped[i], s)
	}
	if replacing == nil {
		return grouped
	}
	if len(grouped) > 0 {
		replacing = slices.Concat(grouped[0], replacing)
	}
	return append(grouped, replacing)
}

// distinct keeps the first of each switch, up to a limit.
func distinct(switches []Switch, limit int) []Switch {
	seen := map[string]bool{}
	switches = slices.DeleteFunc(switches, func(s Switch) bool {
		isRepeat := seen[s.String()]
		seen[s.String()] = true
		return isRepeat
	})
	return switches[:min(len(switches), limit)]
}
