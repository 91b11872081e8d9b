package runtimes

import (
	_ "embed"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Python is the language of Python servers.
const Python = "python"

//go:embed hooks/sitecustomize.py
var pythonHook []byte

//go:embed hooks/mcpscan_replies.py
var pythonRepliesHook []byte

type python struct{}

func (python) Language() string               { return Python }
func (python) Interprets(program string) bool { return strings.HasPrefix(program, "python") }
func (python) Evaluates() []string            { return []string{Python} }
func (python) Timers() Timers                 { return RealTime }

func (python) Hook() Hook {
	return Hook{
		Files: []decoy.File{
			{Path: engine.Hooks + "/sitecustomize.py", Data: pythonHook, Mode: 0o644},
			{Path: engine.Hooks + "/mcpscan_replies.py", Data: pythonRepliesHook, Mode: 0o644},
		},
		Env: []Variable{
			{Name: "PYTHONPATH", Value: engine.Hooks, Separator: ":"},
			{Name: "PYTHONDONTWRITEBYTECODE", Value: "1"},
		},
	}
}

func (python) Watch(lines []rules.Location) Watch { return watchByHook(lines) }
