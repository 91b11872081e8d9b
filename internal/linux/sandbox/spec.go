// Package sandbox confines a native program on Linux: its own user, mount, pid,
// network, IPC and UTS namespaces, a root built from an allowlist, no privilege,
// and limits on what it can consume.
//
// Go cannot run code between clone and exec, so the running binary is started
// again as the sandbox's first process. Importing this package arms that hook.
package sandbox

import (
	"github.com/mcpscan/mcpscan/internal/linux/limit"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// UID is the user and the group that a confined program runs as.
const UID = 65534

// Limits of one sandbox.
const (
	maxFiles     = 200_000
	maxDataBytes = 8 << 30 // mapped writable, in one process
	maxTasks     = 1024
	spareTasks   = 64 // for the first process
)

var (
	maxDiskBytes   = limit.Of(1 << 30)
	maxMemoryBytes = limit.Of(3 << 30) // resident, over all processes
)

// Breach is a limit that a confined program ran into.
type Breach struct {
	Text string
	// Lasting is set when the sandbox is of less use afterwards.
	Lasting bool
}

// Spec describes a sandbox. Host paths appear inside it at the same place.
type Spec struct {
	// ReadOnly lists host directories and files to show beside the system's.
	ReadOnly []string
	// Writable lists host directories that the program really changes.
	Writable []string
	// Project is shown on a layer that is thrown away.
	Project Project
	Files   []decoy.File
	// Address is an IPv4 address for the network namespace to hold.
	Address string
	// Notify lists the system calls to hand to the Listener. Each maps to the
	// position, from 1, of a pointer that must be set for that, or to 0.
	Notify map[uint32]uint8
	// Cgroup is the directory of the cgroup to start in, if any.
	Cgroup string
	// InContainer allows showing the container's /proc, where no other can be mounted. New sets it.
	InContainer bool
}

// Project is a host directory and how to present it. Its lists hold relative paths.
type Project struct {
	Root string
	// Dirs are made the program's own, so that it can create files in them
	// whoever owns the originals.
	Dirs []string
	// Copies are files that are made the program's own.
	Copies []string
	// Hidden entries are absent.
	Hidden []string
	// Credentials are hidden too. The caller plants decoys in their place.
	Credentials []string
}
