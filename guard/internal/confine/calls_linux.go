package confine

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// call is a system call that the supervisor answers.
type call struct {
	syscalls.Signature
	answer answer
}

// An answer judges a held call, and returns its result, errContinue or errAnswered.
type answer func(*supervisor, request) error

// nameAnswers are used under Landlock only. The LSM programs judge these calls in the kernel.
var nameAnswers = map[syscalls.Action]answer{
	syscalls.Open:    (*supervisor).open,
	syscalls.Mkdir:   (*supervisor).mkdir,
	syscalls.Mknod:   (*supervisor).mknod,
	syscalls.Unlink:  (*supervisor).unlink,
	syscalls.Rename:  (*supervisor).rename,
	syscalls.Link:    (*supervisor).link,
	syscalls.Symlink: (*supervisor).symlink,
	syscalls.Exec:    (*supervisor).exec,
}

// commonAnswers are used under both backends: neither has a hook that is given the
// path for every change of a file's attributes.
var commonAnswers = map[syscalls.Action]answer{
	syscalls.Truncate:    (*supervisor).truncate,
	syscalls.Chmod:       (*supervisor).chmod,
	syscalls.Chown:       (*supervisor).chown,
	syscalls.SetTimes:    (*supervisor).setTimes,
	syscalls.SetXattr:    (*supervisor).setXattr,
	syscalls.RemoveXattr: (*supervisor).removeXattr,
	syscalls.Socket:      (*supervisor).socket,
	syscalls.Socketpair:  (*supervisor).socketpair,
	syscalls.Connect:     (*supervisor).connect,
}

func heldCalls(backend string) map[uint32]call {
	answers := maps.Clone(commonAnswers)
	if backend == Landlock {
		maps.Copy(answers, nameAnswers)
	}
	calls := map[uint32]call{}
	for number, signature := range syscalls.Table() {
		if answer, isHeld := answers[signature.Action]; isHeld {
			calls[number] = call{signature, answer}
		}
	}
	delete(calls, unix.SYS_OPENAT2) // The filter refuses it.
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
	f.From(unix.SYS_SETXATTRAT, sandbox.NotImplemented)
	if !anyProgram { // Landlock would let such a file be started
		f.Always(unix.SYS_MEMFD_CREATE, sandbox.NotImplemented)
	}
	f.Always(unix.SYS_OPENAT2, sandbox.NotImplemented) // Its flags could change after they are read.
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
