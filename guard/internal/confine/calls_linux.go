package confine

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// call is a system call that the supervisor answers, and where its arguments are.
type call struct {
	answer func(*supervisor, request) error
	// path is relative to the descriptor dir. With no path, dir is the file itself.
	dir, path, toDir, to syscalls.Arg
	flags                syscalls.Arg
	implied              int // flags that the call stands for
	// value is the first of the remaining arguments.
	value syscalls.Arg
}

// nameCalls are held under Landlock only. The LSM programs judge them in the kernel.
var nameCalls = map[uint32]call{
	unix.SYS_OPENAT:    {answer: (*supervisor).open, dir: 1, path: 2, flags: 3, value: 4},
	unix.SYS_MKDIRAT:   {answer: (*supervisor).mkdir, dir: 1, path: 2, value: 3},
	unix.SYS_MKNODAT:   {answer: (*supervisor).mknod, dir: 1, path: 2, value: 3},
	unix.SYS_UNLINKAT:  {answer: (*supervisor).unlink, dir: 1, path: 2, flags: 3},
	unix.SYS_RENAMEAT2: {answer: (*supervisor).rename, dir: 1, path: 2, toDir: 3, to: 4, flags: 5},
	unix.SYS_LINKAT:    {answer: (*supervisor).link, dir: 1, path: 2, toDir: 3, to: 4, flags: 5},
	unix.SYS_SYMLINKAT: {answer: (*supervisor).symlink, value: 1, dir: 2, path: 3},
	unix.SYS_EXECVE:    {answer: (*supervisor).exec, path: 1},
	unix.SYS_EXECVEAT:  {answer: (*supervisor).exec, dir: 1, path: 2, flags: 5},
}

// commonCalls are held under both backends: neither has a hook that is given the
// path for every change of a file's attributes.
var commonCalls = map[uint32]call{
	unix.SYS_TRUNCATE:     {answer: (*supervisor).truncate, path: 1, value: 2},
	unix.SYS_FCHMOD:       {answer: (*supervisor).chmod, dir: 1, value: 2},
	unix.SYS_FCHMODAT:     {answer: (*supervisor).chmod, dir: 1, path: 2, value: 3},
	unix.SYS_FCHMODAT2:    {answer: (*supervisor).chmod, dir: 1, path: 2, value: 3, flags: 4},
	unix.SYS_FCHOWN:       {answer: (*supervisor).chown, dir: 1, value: 2},
	unix.SYS_FCHOWNAT:     {answer: (*supervisor).chown, dir: 1, path: 2, value: 3, flags: 5},
	unix.SYS_UTIMENSAT:    {answer: setTimes(1), dir: 1, path: 2, value: 3, flags: 4},
	unix.SYS_SETXATTR:     {answer: (*supervisor).setXattr, path: 1, value: 2},
	unix.SYS_LSETXATTR:    {answer: (*supervisor).setXattr, path: 1, value: 2, implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_FSETXATTR:    {answer: (*supervisor).setXattr, dir: 1, value: 2},
	unix.SYS_REMOVEXATTR:  {answer: (*supervisor).removeXattr, path: 1, value: 2},
	unix.SYS_LREMOVEXATTR: {answer: (*supervisor).removeXattr, path: 1, value: 2, implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_FREMOVEXATTR: {answer: (*supervisor).removeXattr, dir: 1, value: 2},
	unix.SYS_SOCKET:       {answer: (*supervisor).socket},
	unix.SYS_SOCKETPAIR:   {answer: (*supervisor).socketpair},
	unix.SYS_CONNECT:      {answer: (*supervisor).connect},
}

func heldCalls(backend string) map[uint32]call {
	calls := maps.Clone(commonCalls)
	maps.Copy(calls, archCommonCalls)
	if backend == Landlock {
		maps.Copy(calls, nameCalls)
		maps.Copy(calls, archNameCalls)
	}
	return calls
}

// refusedIoctls type into a terminal, or change a file that is open only for reading.
var refusedIoctls = []uint32{
	unix.TIOCSTI, unix.TIOCLINUX, unix.FS_IOC_SETFLAGS, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY,
	0x401c5820, // FS_IOC_FSSETXATTR
	0x40087602, // FS_IOC_SETVERSION
}

func newFilter(backend string, anyProgram bool) (f sandbox.Filter) {
	// Newer calls are unknown here, and some change files. Callers fall back.
	f.From(unix.SYS_SETXATTRAT, sandbox.Lack)
	if !anyProgram { // Landlock would let such a file be started
		f.Always(unix.SYS_MEMFD_CREATE, sandbox.Lack)
	}
	f.Always(unix.SYS_OPENAT2, sandbox.Lack) // its flags could change after they are read
	if backend == Landlock {
		f.When(unix.SYS_OPENAT, 3, unix.BPF_JSET, unix.O_PATH, sandbox.Allow)
	}
	for _, command := range refusedIoctls {
		f.When(unix.SYS_IOCTL, 2, unix.BPF_JEQ, command, sandbox.Refuse)
	}
	f.When(unix.SYS_SOCKET, 1, unix.BPF_JEQ, unix.AF_INET, sandbox.Allow)
	f.When(unix.SYS_SOCKET, 1, unix.BPF_JEQ, unix.AF_INET6, sandbox.Allow)
	for _, nr := range slices.Sorted(maps.Keys(heldCalls(backend))) {
		f.Always(nr, sandbox.Notify)
	}
	return f
}
