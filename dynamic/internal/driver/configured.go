package driver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// This file does what a config asks for.

// examples returns a recipe for each of the unit's example calls.
func (d *driver) examples(u *unit, minimal args.Recipe) (out []args.Recipe) {
	for _, call := range d.Settings.Calls {
		if call.Tool != u.name {
			continue
		}
		// Going through JSON fills in the workspace at any depth, and gives numbers one type.
		text, _ := json.Marshal(call.Arguments)
		var arguments map[string]any
		if json.Unmarshal([]byte(strings.ReplaceAll(string(text), target.WorkspaceVar, d.World.Workspace)), &arguments) == nil {
			out = append(out, minimal.Like(arguments))
		}
	}
	return out
}

// tryExamples makes the calls that are to be probed beside the unit's first.
func (s *server) tryExamples(ctx context.Context, u *unit, recipes []args.Recipe) {
	for _, r := range recipes {
		s.try(ctx, u, r)
		u.branches = append(u.branches, r.Fixed())
	}
}

// withoutSkipped drops the tools that the config says not to call.
func (d *driver) withoutSkipped(units []*unit) []*unit {
	return slices.DeleteFunc(units, func(u *unit) bool { return u.method == mcp.MethodCallTool && slices.Contains(d.Settings.Skip, u.name) })
}

// setUpScript runs its first argument, and then becomes the server.
const setUpScript = `/bin/sh -ec "$0" </dev/null >&2 || { echo "error: the config's set-up command failed" >&2; exit 1; }; exec "$@"`

// afterSetUp puts the config's set-up command before the server's. What it starts
// lives as long as the server does.
func (s *server) afterSetUp(argv []string) []string {
	if s.Settings.Setup == "" {
		return argv
	} else if s.WASI {
		s.gap("the set-up command", "WASI has no processes", false)
		return argv
	}
	s.settingUp, s.helpers = true, map[int]bool{}
	return append([]string{"/bin/sh", "-c", setUpScript, strings.ReplaceAll(s.Settings.Setup, target.WorkspaceVar, s.World.Workspace)}, argv...)
}

// withoutSetUp drops what the set-up command did, and what the processes that it
// left behind do.
func (s *server) withoutSetUp(a trace.Activity) trace.Activity {
	if s.helpers == nil {
		return a
	}
	began, wasSettingUp := trace.Time(0), s.settingUp
	a.Events = slices.DeleteFunc(a.Events, func(e trace.Event) bool {
		if s.settingUp && e.Op == trace.Exec && e.Path == s.args[0] && len(e.Args) == len(s.args) && slices.Equal(e.Args[1:], s.args[1:]) {
			s.settingUp, began = false, e.Time
			delete(s.helpers, e.PID)
			delete(s.helpers, e.PPID)
			return false
		}
		if s.settingUp || s.helpers[e.PPID] {
			s.helpers[e.PID] = true
		}
		return s.helpers[e.PID]
	})
	a.Requests = slices.DeleteFunc(a.Requests, func(r trace.Request) bool { return wasSettingUp && (s.settingUp || r.Time < began) })
	return a
}
