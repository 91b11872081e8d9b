//go:build linux && !amd64 && !arm64

package syscalls

// Arch is how seccomp names this architecture. It is zero on an unsupported one.
const Arch = 0

// Registers is unknown on this architecture.
var Registers [7]uint32

var archSignatures map[uint32]Signature
