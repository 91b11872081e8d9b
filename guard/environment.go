package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/target"
)

// This file decides which variables the server gets. A setting may be what keeps it
// read-only, so none is dropped without a word.

// reachesOut matches the variables that lead to an agent which holds credentials, or that
// move a server's files away from where its policy has them.
var reachesOut = regexp.MustCompile(`^(SSH_AUTH_SOCK|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|XAUTHORITY|XDG_\w+_HOME)$`)

// filterEnvironment returns what the server gets, and the names of the rest. What the command
// sets by its own words is meant for the server.
func (s *session) filterEnvironment() (passed, withheld []string) {
	isEnforced := s.listed && !s.Audit
	for _, variable := range s.command.Inherited {
		name, value, _ := strings.Cut(variable, "=")
		needsGrant := secrets.MayHold(name, value) || target.LoadsCode(name) || reachesOut.MatchString(name)
		if isEnforced && needsGrant && !s.access.Passes(name) {
			withheld = append(withheld, name)
		} else {
			passed = append(passed, variable)
		}
	}
	slices.Sort(withheld)
	return append(passed, s.command.Set...), withheld
}

const howToPass = `list it under "env" in the policy to pass it on`
