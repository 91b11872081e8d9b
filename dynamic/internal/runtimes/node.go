package runtimes

import (
	_ "embed"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Node is the language of JavaScript and TypeScript servers.
const Node = "node"

//go:embed hooks/preload.cjs
var nodeHook []byte

//go:embed hooks/replies.cjs
var nodeRepliesHook []byte

//go:embed hooks/clock.cjs
var nodeClockHook []byte

type node struct{}

func (node) Language() string               { return Node }
func (node) Interprets(program string) bool { return strings.HasPrefix(program, "node") }
func (node) Evaluates() []string            { return []string{Node} }
func (node) Timers() Timers                 { return Fireable }

func (node) Hook() Hook {
	const file = engine.Hooks + "/preload.cjs"
	return Hook{
		Files: []decoy.File{
			{Path: file, Data: nodeHook, Mode: 0o644},
			{Path: engine.Hooks + "/replies.cjs", Data: nodeRepliesHook, Mode: 0o644},
			{Path: engine.Hooks + "/clock.cjs", Data: nodeClockHook, Mode: 0o644},
		},
		// Node starts faster when it trusts only our certificate than when it adds it to its own.
		Env: []Variable{{Name: "NODE_OPTIONS", Value: "--use-openssl-ca --require=" + file, Separator: " "}},
	}
}

func (node) Watch(lines []rules.Location) Watch { return watchByHook(lines) }
