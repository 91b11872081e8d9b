package syscalls

import (
	"golang.org/x/sys/unix"
)

// Arch is how seccomp names this architecture. It is zero on an unsupported one.
const Arch = unix.AUDIT_ARCH_AARCH64

// Registers holds the offsets in struct pt_regs of the call's number and then
// of its six arguments, as they stand when the call returns.
var Registers = [7]uint32{280, 272, 8, 16, 24, 32, 40}

var archSignatures = map[uint32]Signature{
	unix.SYS_RENAMEAT: {Action: Rename, Dir: 1, Path: 2, ToDir: 3, To: 4},
}
