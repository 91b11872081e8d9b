package syscalls

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Held is a system call that a seccomp filter holds until it is answered.
type Held struct {
	// Closed is set once the kernel has refused to show us the caller's memory.
	Closed bool

	listener int
	raw      struct { // struct seccomp_notif
		id         uint64
		tid, flags uint32
		nr, arch   uint32
		ip         uint64
		args       [6]uint64
	}
}

// Serve hands each held call to answer, until the last process under the filter has
// gone. To use Give or to act with a thread's own credentials, the caller's goroutine
// must be locked to its thread.
func Serve(listener int, answer func(*Held)) {
	// Switching on one processor is faster. Kernels before 6.6 refuse it.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		}
		h := &Held{listener: listener}
		// It fails if the caller was killed.
		if h.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&h.raw)) == 0 {
			answer(h)
		}
	}
}

func (h *Held) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(h.listener), request, uintptr(arg))
		if errno != unix.EINTR {
			return errno
		}
	}
}

// Number is the call's.
func (h *Held) Number() uint32 { return h.raw.nr }

// Thread is the caller's id as we see it.
func (h *Held) Thread() int { return int(h.raw.tid) }

// Proc is the path of a file in the caller's directory of our /proc.
func (h *Held) Proc(name string) string { return "/proc/" + strconv.Itoa(h.Thread()) + "/" + name }

// Arg returns an argument, or 0 for none.
func (h *Held) Arg(a Arg) uint64 {
	if a == 0 {
		return 0
	}
	return h.raw.args[a-1]
}

// Int is Arg for a C int.
func (h *Held) Int(a Arg) int { return int(int32(h.Arg(a))) }

// Memory copies bytes from the caller.
func (h *Held) Memory(at uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	if size == 0 {
		return data, nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	remote := unix.RemoteIovec{Base: uintptr(at), Len: size}
	n, err := unix.ProcessVMReadv(h.Thread(), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if err != nil || n < size {
		h.Closed = h.Closed || errors.Is(err, unix.EPERM)
		return nil, unix.EFAULT
	}
	return data, nil
}

// Text copies the string that an argument points to.
func (h *Held) Text(a Arg) (string, error) { return h.TextAt(h.Arg(a), unix.PathMax) }

// TextAt copies a string from the caller. With an error it returns as much as it read.
func (h *Held) TextAt(at uint64, limit int) (string, error) {
	const step = 512 // This divides a page, so that no piece spans two.
	var text []byte
	for ; len(text) < limit; at += step - at%step {
		piece, err := h.Memory(at, int(step-at%step))
		if err != nil {
			return string(text), err
		}
		piece, _, ended := bytes.Cut(piece, []byte{0})
		text = append(text, piece...)
		if ended {
			return string(text), nil
		}
	}
	return string(text[:limit]), unix.ENAMETOOLONG
}

// Descriptor is the link in our /proc to one of the caller's descriptors.
func (h *Held) Descriptor(fd int) string {
	if fd == unix.AT_FDCWD {
		return h.Proc("cwd")
	}
	return h.Proc("fd/" + strconv.Itoa(fd))
}

// Umask is the caller's.
func (h *Held) Umask() int {
	status, _ := os.ReadFile(h.Proc("status"))
	_, rest, _ := bytes.Cut(status, []byte("\nUmask:\t"))
	mask, err := strconv.ParseUint(string(rest[:min(4, len(rest))]), 8, 9)
	if err != nil {
		return 0o077
	}
	return int(mask)
}

func (h *Held) send(errno unix.Errno, flags uint32) (waiting bool) {
	response := struct { // struct seccomp_notif_resp
		id, value uint64
		error     int32
		flags     uint32
	}{id: h.raw.id, error: -int32(errno), flags: flags}
	return h.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) == 0
}

// Continue lets the kernel carry out the call. What was read from the caller's
// memory may have changed by then, so this must never be what grants access.
// It reports whether the caller was still there.
func (h *Held) Continue() bool { return h.send(0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE) }

// Return ends the call with 0, or with the error's number.
func (h *Held) Return(err error) {
	var errno unix.Errno
	if err != nil && !errors.As(err, &errno) {
		errno = unix.EIO
	}
	h.send(errno, 0)
}

// Give ends the call with a descriptor of ours, which it closes.
func (h *Held) Give(fd int, closeOnExec bool) {
	defer func() { _ = unix.Close(fd) }()
	request := struct { // struct seccomp_notif_addfd
		id                              uint64
		flags, source, target, newFlags uint32
	}{id: h.raw.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}
	if closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	// If a signal interrupted this, the call would end with 0 and no descriptor.
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i]--
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before)
	errno := h.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	if errno != 0 {
		h.send(errno, 0)
	}
}
