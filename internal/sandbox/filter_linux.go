package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/syscalls"
)

// absent calls answer as an older kernel would, so that runtimes fall back to
// calls that can be watched.
var absent = []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_CLONE3}

var forbidden = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
	unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSMOUNT, unix.SYS_MOUNT_SETATTR,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_OPEN_BY_HANDLE_AT,
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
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

func filter(notify map[uint32]uint8) []unix.SockFilter {
	allow, report := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_USER_NOTIF)
	refuse, lack := answer(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)), answer(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))
	const x32 = 1 << 30
	program := []unix.SockFilter{
		load(offsetArch), jump(unix.BPF_JEQ, syscalls.Arch, 1, 0), lack,
		load(offsetNumber), jump(unix.BPF_JGE, x32, 0, 1), lack,
	}
	on := func(nr uint32, body ...unix.SockFilter) {
		program = append(append(program, jump(unix.BPF_JEQ, nr, 0, uint8(len(body)))), body...)
	}
	for _, nr := range slices.Sorted(maps.Keys(notify)) {
		if notify[nr] == 0 {
			on(nr, report)
			continue
		}
		pointer := offsetArgs + 8*uint32(notify[nr]-1)
		on(nr, load(pointer), jump(unix.BPF_JEQ, 0, 0, 3), load(pointer+4), jump(unix.BPF_JEQ, 0, 0, 1), allow, report)
	}
	for _, nr := range absent {
		on(nr, lack)
	}
	for _, nr := range forbidden {
		on(nr, refuse)
	}
	on(unix.SYS_CLONE, load(offsetArgs), jump(unix.BPF_JSET, namespaceFlags, 0, 1), refuse, allow)
	on(unix.SYS_UNSHARE, load(offsetArgs), jump(unix.BPF_JSET, namespaceFlags|unix.CLONE_NEWTIME, 0, 1), refuse, allow)
	on(unix.SYS_SOCKET, load(offsetArgs), jump(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), refuse, allow)
	return append(program, allow)
}

// confineThread takes every privilege from the calling thread and its future
// children. It returns the listener's descriptor when there are calls to notify.
func confineThread(notify map[uint32]uint8) ([]int, error) {
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return nil, fmt.Errorf("drop capabilities: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("set no_new_privs: %w", err)
	}
	program := filter(notify)
	install := func(flags uintptr) (int, unix.Errno) {
		prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
		return int(fd), errno
	}
	var listener []int
	var errno unix.Errno
	if len(notify) == 0 {
		_, errno = install(0)
	} else {
		listener = make([]int, 1)
		// The second flag keeps signals from restarting a call that was reported.
		listener[0], errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
		if errno == unix.EINVAL {
			listener[0], errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
		}
	}
	if errno != 0 {
		return nil, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return listener, nil
}
