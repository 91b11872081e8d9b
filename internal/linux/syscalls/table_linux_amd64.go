package syscalls

import (
	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Arch is how seccomp names this architecture. It is zero on an unsupported one.
const Arch = unix.AUDIT_ARCH_X86_64

// Registers holds the offsets in struct pt_regs of the call's number and then
// of its six arguments, as they stand when the call returns.
var Registers = [7]uint32{120, 112, 104, 96, 56, 72, 64}

var archCalls = map[uint32]Call{
	unix.SYS_OPEN:     {trace.Read, Layout{Path: 1, Flags: 2}},
	unix.SYS_CREAT:    {trace.Write, Layout{Path: 1}},
	unix.SYS_MKNOD:    {trace.Write, Layout{Path: 1}},
	unix.SYS_MKDIR:    {trace.Mkdir, Layout{Path: 1}},
	unix.SYS_UNLINK:   {trace.Delete, Layout{Path: 1}},
	unix.SYS_RMDIR:    {trace.Delete, Layout{Path: 1, RemovesDirectory: true}},
	unix.SYS_RENAME:   {trace.Rename, Layout{Path: 1, To: 2}},
	unix.SYS_RENAMEAT: {trace.Rename, Layout{Dir: 1, Path: 2, ToDir: 3, To: 4}},
	unix.SYS_LINK:     {trace.Link, Layout{Path: 2, To: 1}},
	unix.SYS_SYMLINK:  {trace.Link, Layout{Path: 2, To: 1}},
	unix.SYS_CHMOD:    {trace.Chmod, Layout{Path: 1}},
}
