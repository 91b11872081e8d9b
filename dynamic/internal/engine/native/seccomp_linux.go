package native

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxArgvBytes = 16 << 10
	maxAddrBytes = 112
	pointerSize  = 8
)

// seccompWitness holds each watched call while it reads its arguments, and then
// lets it go on. It tells the outcome from the files as they stand at that moment.
type seccompWitness struct {
	calls map[uint32]syscalls.Call
	root  *syscalls.Root
	// threads maps a thread to its process and that one's parent.
	threads map[int]processIDs
	lost    atomic.Int64
	done    chan struct{}
}

type processIDs struct{ pid, parent int }

func (w *seccompWitness) prepare(spec *sandbox.Spec) error {
	w.calls = syscalls.Watched()
	w.threads = map[int]processIDs{}
	spec.Notify = map[uint32]uint8{}
	for nr, call := range w.calls {
		spec.Notify[nr] = uint8(call.Addr)
	}
	return nil
}

func (w *seccompWitness) watch(box *sandbox.Sandbox, root *syscalls.Root, receive func(syscalls.Record)) error {
	fd, err := unix.FcntlInt(box.Listener.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	w.root = root
	w.done = make(chan struct{})
	go func() {
		defer close(w.done)
		defer func() { _ = unix.Close(fd) }()
		syscalls.Serve(fd, func(h *syscalls.Held) { w.answer(thread{h}, receive) })
	}()
	return nil
}

func (w *seccompWitness) answer(t thread, receive func(syscalls.Record)) {
	r := w.read(t)
	call := w.calls[t.Number()]
	if !t.Closed {
		r.Failed = r.WillFail(w.root)
		receive(r)
	}
	messages := uint64(uint32(t.Arg(call.Count)))
	for i := uint64(1); i < min(messages, syscalls.MaxMessages) && !t.Closed; i++ {
		r.Sockaddr = t.recipient(t.Arg(call.Message) + i*syscalls.MessageSize)
		receive(r)
	}
	wasWaiting := t.Continue()
	missedSome := t.Closed || messages > syscalls.MaxMessages
	if wasWaiting && missedSome {
		w.lost.Add(1)
	}
}

func (w *seccompWitness) read(t thread) syscalls.Record {
	call := w.calls[t.Number()]
	ids, known := w.threads[t.Thread()]
	if !known || call.Op == trace.Exec {
		ids = t.ids()
		w.threads[t.Thread()] = ids
	}
	r := syscalls.Record{Time: trace.Now(), PID: ids.pid, PPID: ids.parent, Op: call.Op, Flags: t.Arg(call.Flags)}
	r.OfDirectory = call.RemovesDirectory || t.Arg(call.Removal)&unix.AT_REMOVEDIR != 0
	r.Dir, r.Path = t.path(call.Dir, call.Path)
	r.ToDir, r.To = t.path(call.ToDir, call.To)
	switch {
	case call.How != 0:
		r.Flags = t.word(t.Arg(call.How))
	case call.Addr != 0:
		r.Sockaddr = t.address(t.Arg(call.Addr), t.Arg(call.Addr+1))
	case call.Message != 0:
		r.Sockaddr = t.recipient(t.Arg(call.Message))
	case call.Argv != 0:
		r.Argv = t.arguments(t.Arg(call.Argv))
	}
	return r
}

// thread waits in a system call. What cannot be read of it counts as empty: the
// call then fails, unless the thread is Closed.
type thread struct{ *syscalls.Held }

func (t thread) ids() processIDs {
	status, _ := os.ReadFile(t.Proc("status"))
	field := func(heading string) int {
		_, rest, _ := strings.Cut(string(status), heading)
		value, _, _ := strings.Cut(rest, "\n")
		id, _ := strconv.Atoi(value)
		return id
	}
	return processIDs{pid: field("\nTgid:\t"), parent: field("\nPPid:\t")}
}

// arguments reads an argument vector, up to maxArgvBytes of it.
func (t thread) arguments(at uint64) []string {
	var argv []string
	for left := maxArgvBytes; left > 0; at += pointerSize {
		pointer := t.word(at)
		if pointer == 0 {
			break
		}
		arg, _ := t.TextAt(pointer, left)
		argv = append(argv, arg)
		left -= len(arg) + 1
	}
	return argv
}

func (t thread) address(at, size uint64) (raw []byte) {
	if at != 0 {
		raw, _ = t.Memory(at, int(min(uint32(size), maxAddrBytes)))
	}
	return raw
}

// recipient reads the address that a msghdr names.
func (t thread) recipient(header uint64) []byte {
	return t.address(t.word(header), t.word(header+pointerSize))
}

func (t thread) word(at uint64) uint64 {
	if raw, err := t.Memory(at, pointerSize); err == nil {
		return binary.NativeEndian.Uint64(raw)
	}
	return 0
}

func (t thread) path(dirArg, pathArg syscalls.Arg) (dir, name string) {
	if pathArg == 0 {
		return "", ""
	}
	name, _ = t.Text(pathArg)
	if strings.HasPrefix(name, "/") {
		return "", name
	}
	fd := unix.AT_FDCWD
	if dirArg != 0 {
		fd = t.Int(dirArg)
	}
	dir, err := os.Readlink(t.Descriptor(fd))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Closed = true
	}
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
