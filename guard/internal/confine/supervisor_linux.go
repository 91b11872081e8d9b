package confine

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// supervisor answers the calls that the seccomp filter holds, one at a time. It
// either carries a call out itself, on the path that it judged, or leaves it to the
// kernel, where Landlock or the namespaces decide again. So a server gains nothing
// by changing an argument or a symlink after it was looked at.
type supervisor struct {
	*Process
	root  *syscalls.Root
	calls map[uint32]call
	// direct are the trees that Landlock lets the server read, by their inodes.
	direct  map[string]uint64
	loaders []os.FileInfo
	execs   int
}

// request is a held call and the layout of its arguments.
type request struct {
	*syscalls.Held
	call
}

// An answer is the call's result, or one of these.
var (
	errContinue = errors.New("left to the kernel")
	errAnswered = errors.New("answered already")
)

// serve tells ready whether it could take on the server's user, and then answers.
func (s *supervisor) serve(listener *os.File, ready chan<- error) {
	runtime.LockOSThread() // It is never unlocked, so the thread ends with its credentials.
	defer func() { _ = listener.Close() }()
	err := actAs(s.first.UID, s.first.GID)
	ready <- err
	if err != nil {
		return
	}
	syscalls.Serve(int(listener.Fd()), func(h *syscalls.Held) {
		var err error
		if c, known := s.calls[h.Number()]; known {
			err = c.answer(s, request{h, c})
		} else {
			err = s.forbid(sandbox.Forbidden(h.Number()))
		}
		if errors.Is(err, errContinue) {
			h.Continue()
		} else if !errors.Is(err, errAnswered) {
			h.Return(err)
		}
	})
}

// actAs leaves this thread no more power over files than the server's user has.
func actAs(uid, gid int) error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return fmt.Errorf("give the supervisor its own umask: %w", err)
	}
	if os.Geteuid() == 0 {
		_, _, errno := unix.RawSyscall(unix.SYS_SETGROUPS, 0, 0, 0) // The raw call changes only this thread.
		_, _ = unix.Setfsgid(gid), unix.Setfsuid(uid)               // These never report a failure.
		if now, _ := unix.SetfsuidRetUid(-1); errno != 0 || now != uid {
			return fmt.Errorf("cannot act as user %d", uid)
		}
	}
	// As the owner of the server's user namespace it can still look into the server.
	return sandbox.DropPrivilege()
}

func (s *supervisor) forbid(what string) error {
	s.reports.add(audit.Operation, what)
	return unix.EPERM
}

// permit reports a use of a right that the policy lacks, and returns EACCES if it is
// to be refused.
func (s *supervisor) permit(need bpf.Rights, file string) error {
	if s.wanted.rights(file)&need != 0 {
		return nil
	}
	s.reportFile(need, file)
	if s.enforced.rights(file)&need != 0 {
		return nil
	}
	return unix.EACCES
}

func (r request) flagBits() int { return r.Int(r.Flags) | r.Implied }

func (r request) descriptor(dir syscalls.Arg) string {
	if dir == 0 {
		return r.Descriptor(unix.AT_FDCWD)
	}
	return r.Descriptor(r.Int(dir))
}

// spelled returns a path argument made absolute, with its dots and symlinks.
func (r request) spelled(dir, name syscalls.Arg) (string, error) {
	text, err := r.Text(name)
	switch {
	case err != nil || path.IsAbs(text):
		return text, err
	case text == "":
		return "", unix.ENOENT
	}
	base, err := os.Readlink(r.descriptor(dir))
	if err != nil {
		return "", unix.EBADF
	} else if !path.IsAbs(base) {
		return "", unix.ENOTDIR
	}
	return syscalls.Join(base, text), nil
}

// locate resolves a spelled path. The result is clean, so that it can be judged.
func (s *supervisor) locate(r request, name string, follow bool) (file string, missing bool, err error) {
	// Most paths are clean and hold no link, which one call shows.
	if follow && path.Clean(name) == name && !inAny(name, "/proc") {
		if fd, err := s.root.OpenExact(name, unix.O_PATH, 0); err == nil {
			_ = unix.Close(fd)
			return name, false, nil
		}
	}
	if follow || strings.HasSuffix(name, "/.") {
		file, missing = s.root.Resolve(r.Thread(), name)
	} else {
		file = s.root.ResolveParent(r.Thread(), name)
		missing = !s.root.Exists(file)
	}
	if !path.IsAbs(file) || path.Clean(file) != file { // Dots after a missing directory lead nowhere.
		return "", true, unix.ENOENT
	}
	return file, missing, nil
}

// object is a file that is held open, so that what is judged is what is changed.
type object struct {
	fd   int
	file string
}

func (o object) link() string { return "/proc/self/fd/" + strconv.Itoa(o.fd) }
func (o object) close()       { _ = unix.Close(o.fd) }

// object opens the existing file that a call names, by its path or its descriptor.
func (s *supervisor) object(r request, follow bool) (o object, err error) {
	name, own := "", r.Arg(r.Path) == 0 && r.Dir != 0
	if !own && r.flagBits()&unix.AT_EMPTY_PATH != 0 {
		text, err := r.Text(r.Path)
		own = err == nil && text == ""
	}
	via := r.descriptor(r.Dir)
	if !own {
		name, err = r.spelled(r.Dir, r.Path)
		if err != nil {
			return o, err
		}
		if fd, err := strconv.Atoi(strings.TrimPrefix(name, "/proc/self/fd/")); err == nil && follow {
			own, via = true, r.Descriptor(fd)
		}
	}
	if own {
		o.fd, err = unix.Open(via, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return o, unix.EBADF
		}
		o.file, _ = os.Readlink(o.link())
		return o, nil
	}
	o.file, _, err = s.locate(r, name, follow)
	if err == nil {
		o.fd, err = s.root.OpenExact(o.file, unix.O_PATH|unix.O_NOFOLLOW, 0)
	}
	return o, err
}

// entry is a name in a directory that is held open.
type entry struct {
	object
	name string
	mode uint32 // 0 if nothing has the name
}

func (s *supervisor) entry(r request, dir, name syscalls.Arg) (e entry, err error) {
	spelled, err := r.spelled(dir, name)
	if err != nil {
		return e, err
	}
	e.file, _, err = s.locate(r, spelled, false)
	if err != nil {
		return e, err
	}
	parent := path.Dir(e.file)
	e.name = path.Base(spelled)
	if e.name == "." || e.name == ".." || e.name == "/" {
		parent, e.name = e.file, "." // The kernel refuses this name in the right way.
	}
	e.fd, err = s.root.OpenExact(parent, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return e, err
	}
	var st unix.Stat_t
	_ = unix.Fstatat(e.fd, e.name, &st, unix.AT_SYMLINK_NOFOLLOW)
	e.mode = st.Mode
	return e, nil
}
