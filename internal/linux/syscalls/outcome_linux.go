package syscalls

import (
	"path"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// WillFail reports whether the files in the sandbox leave a call that is being held
// no way to succeed. It is for a witness that never sees a call return. It does not
// judge permissions, since what the sandbox forbids a real machine may allow.
func (r Record) WillFail(root *Root) bool {
	asked := Join(r.Dir, r.Path)
	switch r.Op {
	case trace.Read:
		return r.openWillFail(root, asked)
	case trace.Write:
		file, _ := root.Resolve(r.PID, asked)
		return root.kind(path.Dir(file)) != unix.S_IFDIR || root.kind(file) == unix.S_IFDIR
	case trace.Chmod:
		_, missing := root.Resolve(r.PID, asked)
		return missing
	case trace.Mkdir, trace.Link:
		file := root.ResolveParent(r.PID, asked)
		return root.kind(file) != 0 || root.kind(path.Dir(file)) != unix.S_IFDIR
	case trace.Delete:
		kind := root.kind(root.ResolveParent(r.PID, asked))
		return kind == 0 || r.OfDirectory != (kind == unix.S_IFDIR)
	case trace.Rename:
		from, to := root.ResolveParent(r.PID, asked), root.ResolveParent(r.PID, Join(r.ToDir, r.To))
		return root.kind(from) == 0 || root.kind(path.Dir(to)) != unix.S_IFDIR
	}
	return false
}

func (r Record) openWillFail(root *Root, asked string) bool {
	if r.followsLink() && !r.opensToWrite() && r.Flags&unix.O_DIRECTORY == 0 {
		return false // A plain read fails for want of a file, which Event finds out by itself.
	}
	file := root.ResolveParent(r.PID, asked)
	if r.followsLink() {
		file, _ = root.Resolve(r.PID, asked)
	}
	switch kind := root.kind(file); {
	case kind == 0:
		return r.Flags&unix.O_CREAT == 0 || root.kind(path.Dir(file)) != unix.S_IFDIR
	case r.createsExclusively(), kind == unix.S_IFLNK:
		return true
	case r.Flags&unix.O_DIRECTORY != 0:
		return kind != unix.S_IFDIR
	default:
		return kind == unix.S_IFDIR && r.opensToWrite()
	}
}

// kind is the type of the file at a path, without following a symlink there. It is 0
// if there is none.
func (r *Root) kind(name string) uint32 {
	fd, err := r.open(name, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return 0
	}
	defer func() { _ = unix.Close(fd) }()
	var st unix.Stat_t
	_ = unix.Fstat(fd, &st) // An open descriptor has a status.
	return st.Mode & unix.S_IFMT
}
