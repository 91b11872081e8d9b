// Package config reads mcpscan.yaml, which says how to run a repository's servers
// and which findings its maintainers accept.
package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// Version is the newest format that this package reads.
const Version = 1

// FileName is where a scan looks for a config.
const FileName = "mcpscan.yaml"

// Config is one file.
type Config struct {
	Version int `json:"version"`
	Settings
	// Servers lists the servers of a monorepo. Each takes over the settings above.
	Servers []Server `json:"servers,omitempty"`

	// File is absolute.
	File string `json:"-"`
}

// Server is one server among several.
type Server struct {
	// Path is its directory or file, from this file's directory.
	Path string `json:"path"`
	Settings
}

// Settings say how one server is scanned.
type Settings struct {
	// Command starts the server, where its manifests do not say how.
	Command []string `json:"command,omitempty"`
	// Env holds its variables. The value ${DECOY} makes one up.
	Env map[string]string `json:"env,omitempty"`
	// Variants are further ways to start it, each of which is scanned too.
	Variants []Variant `json:"variants,omitempty"`
	// Headers go with each request to a server that speaks HTTP. ${NAME} is the value of its variable.
	Headers map[string]string `json:"headers,omitempty"`
	// Setup is a shell script that runs inside the sandbox before each start.
	Setup string `json:"setup,omitempty"`
	// StartTimeout is how long it may take to list its definitions, and CallTimeout to answer a call.
	StartTimeout Duration `json:"startTimeout,omitempty"`
	CallTimeout  Duration `json:"callTimeout,omitempty"`
	// Calls are examples, which replace generated arguments and are then probed.
	Calls []Call `json:"calls,omitempty"`
	// Replies are what HTTP requests get. The first that fits is used.
	Replies []Reply `json:"replies,omitempty"`
	// Skip names tools that are not called.
	Skip []string `json:"skip,omitempty"`
	// Severities replaces the severity of a rule's findings.
	Severities map[string]rules.Severity `json:"severities,omitempty"`
	// Ignore holds waivers, each for one finding.
	Ignore []Ignore `json:"ignore,omitempty"`
}

// Variant is another way to start a server.
type Variant struct {
	Name string `json:"name"`
	// Args go after the command's own arguments.
	Args []string `json:"args,omitempty"`
	// Env adds to the server's variables, or replaces them.
	Env map[string]string `json:"env,omitempty"`
}

// Pairs returns Env as sorted NAME=VALUE pairs.
func (v Variant) Pairs() []string { return Settings{Env: v.Env}.Pairs() }

// Call is an example of a call that works.
type Call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

// Reply is a canned answer to the requests that fit its host, method and path.
type Reply struct {
	Host   string `json:"host,omitempty"`
	Method string `json:"method,omitempty"`
	// Path is a pattern in which * is part of one segment and ** is any number.
	Path    string            `json:"path,omitempty"`
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body is sent as it is if it is a string, and else as JSON.
	Body any `json:"body,omitempty"`
}

// Ignore waives one finding that fits all the fields given.
type Ignore struct {
	Rule     string `json:"rule"`
	Tool     string `json:"tool,omitempty"`
	Argument string `json:"argument,omitempty"`
	// Cause is one secret, destination or file, as the report names it.
	Cause string `json:"cause,omitempty"`
	// Path is a file, a directory or a pattern, from this file's directory.
	Path string `json:"path,omitempty"`
	// Definition is the digest of the text that is waived, for a finding about one.
	Definition string `json:"definition,omitempty"`
	Reason     string `json:"reason"`
	// Expires is the last day on which it holds, in UTC, as YYYY-MM-DD.
	Expires string `json:"expires,omitempty"`

	// Line is where it stands, and Shared is set when several servers have it.
	Line   int  `json:"-"`
	Shared bool `json:"-"`
}

// under returns a server's settings on top of the file's.
func (s Settings) under(top Settings) Settings {
	if s.Command == nil {
		s.Command = top.Command
	}
	if s.Setup == "" {
		s.Setup = top.Setup
	}
	s.StartTimeout, s.CallTimeout = cmp.Or(s.StartTimeout, top.StartTimeout), cmp.Or(s.CallTimeout, top.CallTimeout)
	s.Env, s.Severities = merged(top.Env, s.Env), merged(top.Severities, s.Severities)
	s.Variants, s.Headers = slices.Concat(s.Variants, top.Variants), merged(top.Headers, s.Headers)
	s.Calls, s.Replies = slices.Concat(s.Calls, top.Calls), slices.Concat(s.Replies, top.Replies)
	s.Skip, s.Ignore = slices.Concat(s.Skip, top.Skip), slices.Concat(s.Ignore, top.Ignore)
	return s
}

func merged[V any](below, above map[string]V) map[string]V {
	out := map[string]V{}
	maps.Copy(out, below)
	maps.Copy(out, above)
	return out
}

// Pairs returns Env as sorted NAME=VALUE pairs.
func (s Settings) Pairs() (out []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		out = append(out, name+"="+s.Env[name])
	}
	return out
}
