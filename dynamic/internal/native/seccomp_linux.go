package native

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/sandbox"
	"github.com/mcpscan/mcpscan/internal/syscalls"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// notification is struct seccomp_notif.
type notification struct {
	id         uint64
	tid, flags uint32
	nr, arch   uint32
	ip         uint64
	args       [6]uint64
}

// verdict is struct seccomp_notif_resp.
type verdict struct {
	id, value    uint64
	error, flags uint32
}

const (
	maxArgvBytes = 16 << 10
	maxAddrBytes = 112
	pointerSize  = 8
)

// seccompWitness holds each watched call while it reads its arguments, and then
// lets it go on. It never learns the outcome.
type seccompWitness struct {
	calls map[uint32]syscalls.Call
	// threads maps a thread to its process and that one's parent.
	threads map[uint32][2]int
	lost    atomic.Int64
	done    chan struct{}
}

func (w *seccompWitness) prepare(spec *sandbox.Spec) error {
	w.calls, w.threads = syscalls.Watched(), map[uint32][2]int{}
	spec.Notify = map[uint32]uint8{}
	for nr, call := range w.calls {
		spec.Notify[nr] = uint8(call.Addr)
	}
	return nil
}

func (w *seccompWitness) watch(box *sandbox.Sandbox, receive func(syscalls.Record)) error {
	fd, err := unix.FcntlInt(box.Listener.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// Switching on one processor is faster. Kernels before 6.6 refuse it.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	w.done = make(chan struct{})
	go func() {
		defer close(w.done)
		defer func() { _ = unix.Close(fd) }()
		w.serve(fd, receive)
	}()
	return nil
}

// serve returns when the last process under the filter has gone.
func (w *seccompWitness) serve(fd int, receive func(syscalls.Record)) {
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		}
		var n notification
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != 0 {
			continue // the caller was killed
		}
		caller := &thread{notification: &n}
		r := w.read(caller)
		if !caller.hidden {
			receive(r)
		}
		waiting := ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&verdict{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})) == 0
		if caller.hidden && waiting {
			w.lost.Add(1)
		}
	}
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg)); errno != unix.EINTR {
			return errno
		}
	}
}

func (w *seccompWitness) read(t *thread) syscalls.Record {
	call := w.calls[t.nr]
	ids, known := w.threads[t.tid]
	if !known || call.Op == trace.Exec {
		ids = t.ids()
		w.threads[t.tid] = ids
	}
	r := syscalls.Record{Time: trace.Now(), PID: ids[0], PPID: ids[1], Op: call.Op, Flags: t.arg(call.Flags)}
	r.Dir, r.Path = t.path(call.Dir, call.Path)
	r.ToDir, r.To = t.path(call.ToDir, call.To)
	switch {
	case call.How != 0:
		r.Flags = t.word(t.arg(call.How))
	case call.Addr != 0:
		r.Sockaddr = t.memory(t.arg(call.Addr), min(int(uint32(t.arg(call.Addr+1))), maxAddrBytes))
	case call.Message != 0:
		header := t.arg(call.Message)
		r.Sockaddr = t.memory(t.word(header), min(int(uint32(t.word(header+pointerSize))), maxAddrBytes))
	case call.Argv != 0:
		for at, left := t.arg(call.Argv), maxArgvBytes; left > 0; at += pointerSize {
			pointer := t.word(at)
			if pointer == 0 {
				break
			}
			arg := t.text(pointer, left)
			r.Argv, left = append(r.Argv, arg), left-len(arg)-1
		}
	}
	return r
}

// thread is a thread that waits in a system call.
type thread struct {
	*notification
	// hidden is set when the kernel would not show us its memory or its files.
	hidden bool
}

func (t *thread) arg(position syscalls.Arg) uint64 {
	if position == 0 {
		return 0
	}
	return t.args[position-1]
}

func (t *thread) proc(name string) string { return "/proc/" + strconv.Itoa(int(t.tid)) + "/" + name }

func (t *thread) ids() (ids [2]int) {
	status, _ := os.ReadFile(t.proc("status"))
	for i, field := range []string{"\nTgid:\t", "\nPPid:\t"} {
		_, rest, _ := strings.Cut(string(status), field)
		value, _, _ := strings.Cut(rest, "\n")
		ids[i], _ = strconv.Atoi(value)
	}
	return ids
}

func (t *thread) memory(at uint64, size int) []byte {
	if at == 0 || size == 0 {
		return nil
	}
	buf := make([]byte, size)
	local := []unix.Iovec{{Base: &buf[0]}}
	local[0].SetLen(size)
	n, err := unix.ProcessVMReadv(int(t.tid), local, []unix.RemoteIovec{{Base: uintptr(at), Len: size}}, 0)
	t.hidden = t.hidden || errors.Is(err, unix.EPERM)
	return buf[:max(n, 0)]
}

func (t *thread) word(at uint64) uint64 {
	if raw := t.memory(at, pointerSize); len(raw) == pointerSize {
		return binary.NativeEndian.Uint64(raw)
	}
	return 0
}

// text reads in aligned pieces, none of which can cross into an unmapped page.
func (t *thread) text(at uint64, limit int) string {
	const piece = 512
	var out []byte
	for len(out) < limit {
		chunk := t.memory(at, piece-int(at%piece))
		if end := bytes.IndexByte(chunk, 0); end >= 0 || len(chunk) == 0 {
			return string(append(out, chunk[:max(end, 0)]...))
		}
		out, at = append(out, chunk...), at+uint64(len(chunk))
	}
	return string(out[:limit])
}

func (t *thread) path(dirArg, pathArg syscalls.Arg) (dir, name string) {
	if pathArg == 0 {
		return "", ""
	}
	if name = t.text(t.arg(pathArg), unix.PathMax); strings.HasPrefix(name, "/") {
		return "", name
	}
	link := "cwd"
	if fd := int32(t.arg(dirArg)); dirArg != 0 && fd != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(fd))
	}
	dir, err := os.Readlink(t.proc(link))
	t.hidden = t.hidden || err != nil && !errors.Is(err, os.ErrNotExist)
	return dir, name
}

// flush has nothing to deliver: a call is recorded before it is let go.
func (w *seccompWitness) flush() int { return int(w.lost.Load()) }

func (w *seccompWitness) close() error {
	if w.done != nil {
		<-w.done
	}
	return nil
}
