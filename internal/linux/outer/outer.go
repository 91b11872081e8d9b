// Package outer runs a command in throwaway namespaces that have no link out, so
// that a server can be run there bare or guarded, against stand-in services.
//
// Inside, the host's files are read-only, /tmp and /run are empty, and any port can
// be listened on. Every IPv4 address is the namespace's own. To run a function
// there, start this program again and let it ask Inside, as outertest.Enter does.
package outer

import (
	"io"
	"os"
)

const (
	// Public is an address of the namespace that counts as a public one.
	Public = "203.0.113.10"
	// Home is the empty home directory.
	Home = "/run/home"

	marker = "MCPSCAN_OUTER"
)

// Spec says what to run, and what it finds.
type Spec struct {
	// Argv[0] is an absolute path. Env is added to PATH, HOME and LANG.
	Argv, Env []string
	// Dir is Home if it is empty.
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Hosts maps names to addresses in /etc/hosts. Other names are asked of 127.0.0.1:53.
	Hosts map[string]string
	// Show lists host paths under /tmp or /run to keep, read-only. Argv[0], Dir and
	// this program always are. Writable lists host paths that are really changed.
	Show, Writable []string
	// Root keeps a caller who is root so, with no user namespace. Otherwise the
	// command is an ordinary user with no capabilities, who owns the caller's files.
	Root bool
}

// Inside reports whether this process was started by Run.
func Inside() bool { return os.Getenv(marker) != "" }
