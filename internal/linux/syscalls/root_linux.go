package syscalls

import (
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Root looks at a sandbox's files from outside. The kernel keeps every lookup
// inside it, whatever symlinks the server has made.
type Root struct{ dir *os.File }

// NewRoot wraps a sandbox's root directory, which the caller keeps open.
func NewRoot(dir *os.File) *Root { return &Root{dir} }

func (r *Root) open(name string, flags uint64) (int, error) {
	return r.openHow(name, unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_MAGICLINKS})
}

func (r *Root) openHow(name string, how unix.OpenHow) (int, error) {
	how.Flags |= unix.O_CLOEXEC
	how.Resolve |= unix.RESOLVE_IN_ROOT
	for range 8 { // A rename elsewhere makes the kernel ask for another try.
		if fd, err := unix.Openat2(int(r.dir.Fd()), name, &how); err != unix.EAGAIN {
			return fd, err
		}
	}
	return -1, unix.EAGAIN
}

// OpenExact opens a resolved path. It fails if a symlink has since come into it.
func (r *Root) OpenExact(name string, flags, mode uint64) (int, error) {
	return r.openHow(name, unix.OpenHow{Flags: flags, Mode: mode, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// Resolve returns where a path leads for the given process, and whether nothing
// is there. What follows a missing directory is left as it was spelled.
func (r *Root) Resolve(pid int, name string) (resolved string, missing bool) {
	links := 40
	return r.resolve(pid, name, &links)
}

func (r *Root) resolve(pid int, name string, links *int) (string, bool) {
	if fd, err := r.open(name, unix.O_PATH); err == nil {
		defer func() { _ = unix.Close(fd) }()
		if resolved, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); err == nil {
			return resolved, false
		}
	}
	parent, last := path.Split(strings.TrimRight(name, "/"))
	if parent == "" {
		return "/" + last, true
	}
	parent, missing := r.resolve(pid, parent, links)
	if missing {
		return Join(parent, last), true
	}
	name = path.Join(parent, last)
	if name == "/proc/self" || name == "/proc/thread-self" {
		return "/proc/self", false // These links mean nothing to a reader outside.
	}
	if target := r.readlink(pid, name); target != "" && *links > 0 {
		*links--
		return r.resolve(pid, Join(parent, target), links)
	}
	return name, !strings.HasPrefix(name, "/proc/self/") && !r.Exists(name)
}

func (r *Root) readlink(pid int, name string) string {
	if rest, ok := strings.CutPrefix(name, "/proc/self/"); ok {
		target, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/" + rest)
		return target
	}
	fd, err := r.open(name, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	buf := make([]byte, unix.PathMax)
	n, _ := unix.Readlinkat(fd, "", buf)
	return string(buf[:max(n, 0)])
}

// ResolveParent is Resolve for calls that act on a symlink and not its target.
func (r *Root) ResolveParent(pid int, name string) string {
	parent, last := path.Split(strings.TrimRight(name, "/"))
	if last == "." || last == ".." {
		parent, last = name, ""
	}
	parent, _ = r.Resolve(pid, parent)
	return Join(parent, last)
}

// Exists reports whether anything is at the path, be it a dangling symlink.
func (r *Root) Exists(name string) bool {
	fd, err := r.open(name, unix.O_PATH|unix.O_NOFOLLOW)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil
}

// Peek returns the start of a regular file, and whether it is closed to other
// users by its own mode or by its directory's.
func (r *Root) Peek(name string, limit int64) (data []byte, private bool) {
	f, err := r.Open(name)
	if err != nil {
		return nil, false
	}
	defer func() { _ = f.Close() }()
	data, _ = io.ReadAll(io.LimitReader(f, limit))
	return data, r.mode(name)&0o044 == 0 || r.mode(path.Dir(name))&0o011 == 0
}

// Open opens a regular file for reading.
func (r *Root) Open(name string) (*os.File, error) {
	if r.mode(name)&unix.S_IFMT != unix.S_IFREG {
		return nil, &os.PathError{Op: "open", Path: name, Err: os.ErrNotExist}
	}
	fd, err := r.open(name, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (r *Root) mode(name string) uint32 { return r.Stat(name).Mode }

// Stat describes what a path leads to. It is zero if nothing is there.
func (r *Root) Stat(name string) (st unix.Stat_t) {
	if fd, err := r.open(name, unix.O_PATH); err == nil {
		_, _ = unix.Fstat(fd, &st), unix.Close(fd)
	}
	return st
}
