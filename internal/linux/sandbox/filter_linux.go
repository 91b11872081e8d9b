package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// absent calls answer as an older kernel would, so that runtimes fall back to
// calls that can be watched.
var absent = []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_CLONE3}

var forbidden = map[uint32]string{
	unix.SYS_KEYCTL:            "keyring",
	unix.SYS_ADD_KEY:           "keyring",
	unix.SYS_REQUEST_KEY:       "keyring",
	unix.SYS_SETNS:             "setns",
	unix.SYS_MOUNT:             "mount",
	unix.SYS_UMOUNT2:           "mount",
	unix.SYS_PIVOT_ROOT:        "chroot",
	unix.SYS_CHROOT:            "chroot",
	unix.SYS_OPEN_TREE:         "mount",
	unix.SYS_MOVE_MOUNT:        "mount",
	unix.SYS_FSOPEN:            "mount",
	unix.SYS_FSMOUNT:           "mount",
	unix.SYS_MOUNT_SETATTR:     "mount",
	unix.SYS_BPF:               "bpf",
	unix.SYS_PERF_EVENT_OPEN:   "perf events",
	unix.SYS_USERFAULTFD:       "userfaultfd",
	unix.SYS_SYSLOG:            "kernel log",
	unix.SYS_OPEN_BY_HANDLE_AT: "file handle",
	unix.SYS_PTRACE:            "ptrace",
	unix.SYS_PROCESS_VM_READV:  "ptrace",
	unix.SYS_PROCESS_VM_WRITEV: "ptrace",
	unix.SYS_PIDFD_GETFD:       "ptrace",
}

const namespaceFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// Offsets in struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, yes, no uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: yes, Jf: no}
}

func answer(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// What a filter can answer.
const (
	Allow          = unix.SECCOMP_RET_ALLOW
	Notify         = unix.SECCOMP_RET_USER_NOTIF
	Refuse         = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	NotImplemented = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

// Filter is a list of seccomp rules. The first that matches a call decides.
type Filter []unix.SockFilter

func (f *Filter) on(nr uint32, body ...unix.SockFilter) {
	*f = append(append(*f, jump(unix.BPF_JEQ, nr, 0, uint8(len(body)))), body...)
}

// Always answers every use of a call.
func (f *Filter) Always(nr, action uint32) { f.on(nr, answer(action)) }

// From answers every call with this number or a higher one.
func (f *Filter) From(nr, action uint32) {
	*f = append(*f, jump(unix.BPF_JGE, nr, 0, 1), answer(action))
}

// When answers a call whose argument passes a test, BPF_JEQ or BPF_JSET, in its low half.
func (f *Filter) When(nr uint32, arg syscalls.Arg, test uint16, value, action uint32) {
	f.on(nr, load(offsetArgs+8*uint32(arg-1)), jump(test, value, 0, 1), answer(action), load(offsetNumber))
}

// complete adds what no confined program may do, which gets the given answer.
func (f Filter) complete(refusal uint32) Filter {
	const x32 = 1 << 30
	program := Filter{
		load(offsetArch), jump(unix.BPF_JEQ, syscalls.Arch, 1, 0), answer(NotImplemented),
		load(offsetNumber),
	}
	program.From(x32, NotImplemented)
	program = append(program, f...)
	for _, nr := range absent {
		program.Always(nr, NotImplemented)
	}
	for _, nr := range slices.Sorted(maps.Keys(forbidden)) {
		program.Always(nr, refusal)
	}
	program.When(unix.SYS_CLONE, 1, unix.BPF_JSET, namespaceFlags, refusal)
	program.When(unix.SYS_UNSHARE, 1, unix.BPF_JSET, namespaceFlags|unix.CLONE_NEWTIME, refusal)
	program.When(unix.SYS_SOCKET, 1, unix.BPF_JEQ, unix.AF_VSOCK, refusal)
	return append(program, answer(Allow))
}

// Forbidden names what a call that every filter refuses was for.
func Forbidden(nr uint32) string {
	if nr == unix.SYS_CLONE || nr == unix.SYS_UNSHARE {
		return "new namespace"
	}
	return forbidden[nr]
}

// watching is the filter for Spec.Notify.
func watching(notify map[uint32]uint8) (f Filter) {
	for _, nr := range slices.Sorted(maps.Keys(notify)) {
		if notify[nr] == 0 {
			f.Always(nr, Notify)
			continue
		}
		pointer := offsetArgs + 8*uint32(notify[nr]-1)
		// The call passes unreported if both halves of the pointer are zero.
		f.on(nr,
			load(pointer), jump(unix.BPF_JEQ, 0, 0, 3),
			load(pointer+4), jump(unix.BPF_JEQ, 0, 0, 1),
			answer(Allow), answer(Notify))
	}
	return f
}

// DropPrivilege takes every capability from the calling thread and its future children.
func DropPrivilege() error {
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	return nil
}

// Install drops the calling thread's privilege and puts it under the filter. It
// returns the listener's descriptor when there are rules, which may notify.
func (f Filter) Install(refusal uint32) ([]int, error) {
	if err := DropPrivilege(); err != nil {
		return nil, err
	}
	program := f.complete(refusal)
	install := func(flags uintptr) (int, unix.Errno) {
		prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP,
			unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
		return int(fd), errno
	}
	var listener []int
	var errno unix.Errno
	if len(f) == 0 {
		_, errno = install(0)
	} else {
		listener = make([]int, 1)
		// The second flag keeps signals from restarting a call that was reported.
		const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		listener[0], errno = install(flags)
		if errno == unix.EINVAL {
			listener[0], errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
		}
	}
	if errno != 0 {
		return nil, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return listener, nil
}
