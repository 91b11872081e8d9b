package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// setUpScript runs its first argument, and then becomes the server.
	setUpScript = `/bin/sh -ec "$0" </dev/null >&2 || { echo ` + setUpFailed + ` >&2; exit 1; }; exec "$@"`
	setUpFailed = "MCPSCAN_SETUP_FAILED"
)

// ErrSetUp is for a start that never got to the server.
var ErrSetUp = errors.New("the config's set-up command failed")

// afterSetUp puts the config's set-up command before the server's. What it starts
// lives as long as the server does.
func (s *Session) afterSetUp(argv []string) []string {
	command := strings.ReplaceAll(s.Pool.Settings.Setup, target.WorkspaceVar, s.Pool.World.Workspace)
	if command == "" {
		return argv
	}
	if capabilities := s.Pool.Engine.Capabilities(); !capabilities.Processes {
		s.Pool.Recorder.Skipped("the set-up command", "the "+capabilities.Name+" engine has no processes")
		return argv
	}
	s.setUpFilter = &setUpFilter{server: argv, helpers: map[int]bool{}}
	return append([]string{"/bin/sh", "-c", setUpScript, command}, argv...)
}

// setUpFailure says why the last process ended in the set-up command. It is nil if that was not so.
func (s *Session) setUpFailure() error {
	printed, _, failed := strings.Cut(s.Printed(), setUpFailed)
	wasSettingUp := s.setUpFilter != nil && s.setUpFilter.startedAt == 0
	if !failed || !wasSettingUp {
		return nil
	}
	details := ". It printed nothing"
	if complaints := Complaints(printed); complaints != "" {
		details = ". It printed: " + complaints
	}
	if s.starts > 1 {
		details += ". `setup` runs before every start, so it must also work when its files are already there"
	}
	return fmt.Errorf("%w%s", ErrSetUp, details)
}

// setUpFilter drops what the set-up command does, and what the processes that it leaves behind do.
type setUpFilter struct {
	// server is the command whose start ends the set-up, and startedAt when that was, or 0.
	server    []string
	startedAt trace.Time
	helpers   map[int]bool
}

func (f *setUpFilter) filter(a trace.Activity) trace.Activity {
	wasSettingUp := f.startedAt == 0
	a.Events = slices.DeleteFunc(a.Events, f.isSetUps)
	if wasSettingUp {
		a.Requests = slices.DeleteFunc(a.Requests, func(r trace.Request) bool {
			return f.startedAt == 0 || r.Time < f.startedAt
		})
		a.Logs = slices.DeleteFunc(a.Logs, func(l trace.Log) bool { return f.startedAt == 0 || l.Time < f.startedAt })
	}
	return a
}

// isSetUps takes the events in their order.
func (f *setUpFilter) isSetUps(e trace.Event) bool {
	settingUp := f.startedAt == 0
	if settingUp && f.startsServer(e) {
		f.startedAt = e.Time
		delete(f.helpers, e.PID)
		delete(f.helpers, e.PPID)
		return false
	}
	if settingUp || f.helpers[e.PPID] {
		f.helpers[e.PID] = true
	}
	return f.helpers[e.PID]
}

func (f *setUpFilter) startsServer(e trace.Event) bool {
	isProgram := e.Op == trace.Exec && e.Path == f.server[0]
	return isProgram && len(e.Args) == len(f.server) && slices.Equal(e.Args[1:], f.server[1:])
}
