// Package native is the engine that runs a server as it is, in the Linux
// sandbox, with the kernel as its witness: eBPF with root, seccomp user
// notification without.
package native

import (
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// The names of the witnesses.
const (
	EBPF    = "ebpf"
	Seccomp = "seccomp"
	// Unobserved is for benchmarks: the sandbox alone, with no witness or hook.
	Unobserved = "unobserved"
)

// Options say what an engine runs.
type Options struct {
	Witness string
	Target  *target.Target
	// World receives the decoys that replace the project's credential files.
	World *decoy.World
	// MayFallBack lets seccomp take over if eBPF cannot watch the first sandbox.
	MayFallBack bool
	// Replies are the user's own answers to HTTP requests.
	Replies []config.Reply
}
