package syscalls

import (
	"time"

	"golang.org/x/sys/unix"
)

// Arch is how seccomp names this architecture. It is zero on an unsupported one.
const Arch = unix.AUDIT_ARCH_X86_64

// Registers holds the offsets in struct pt_regs of the call's number and then
// of its six arguments, as they stand when the call returns.
var Registers = [7]uint32{120, 112, 104, 96, 56, 72, 64}

var archSignatures = map[uint32]Signature{
	unix.SYS_OPEN:      {Action: Open, Path: 1, Flags: 2, Value: 3},
	unix.SYS_CREAT:     {Action: Open, Path: 1, Value: 2, Implied: unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC},
	unix.SYS_MKDIR:     {Action: Mkdir, Path: 1, Value: 2},
	unix.SYS_MKNOD:     {Action: Mknod, Path: 1, Value: 2},
	unix.SYS_UNLINK:    {Action: Unlink, Path: 1},
	unix.SYS_RMDIR:     {Action: Unlink, Path: 1, Implied: unix.AT_REMOVEDIR},
	unix.SYS_RENAME:    {Action: Rename, Path: 1, To: 2},
	unix.SYS_RENAMEAT:  {Action: Rename, Dir: 1, Path: 2, ToDir: 3, To: 4},
	unix.SYS_LINK:      {Action: Link, Path: 1, To: 2},
	unix.SYS_SYMLINK:   {Action: Symlink, Value: 1, Path: 2},
	unix.SYS_CHMOD:     {Action: Chmod, Path: 1, Value: 2},
	unix.SYS_CHOWN:     {Action: Chown, Path: 1, Value: 2},
	unix.SYS_LCHOWN:    {Action: Chown, Path: 1, Value: 2, Implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_UTIME:     {Action: SetTimes, Path: 1, Value: 2, TimeUnit: time.Second},
	unix.SYS_UTIMES:    {Action: SetTimes, Path: 1, Value: 2, TimeUnit: time.Microsecond},
	unix.SYS_FUTIMESAT: {Action: SetTimes, Dir: 1, Path: 2, Value: 3, TimeUnit: time.Microsecond},
}
