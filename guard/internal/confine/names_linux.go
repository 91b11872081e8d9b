package confine

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

const (
	setID = unix.S_ISUID | unix.S_ISGID
	// openFlags are those that are passed on. openat ignores the rest.
	openFlags = unix.O_ACCMODE | unix.O_APPEND | unix.O_CREAT | unix.O_DIRECT | unix.O_DIRECTORY | unix.O_SYNC |
		unix.O_EXCL | unix.O_NOATIME | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_TMPFILE | unix.O_TRUNC
)

func (s *supervisor) open(r request) error {
	flags := r.flagBits()
	has := func(bits int) bool { return flags&bits == bits }
	if has(unix.O_PATH) {
		return errContinue
	}
	if s.runsLoader(r) {
		return s.forbid("dynamic loader")
	}
	name, err := r.spelled(r.Dir, r.Path)
	if err != nil {
		return err
	}
	file, missing, err := s.locate(r, name, !has(unix.O_NOFOLLOW) && !has(unix.O_CREAT|unix.O_EXCL))
	if err != nil {
		return err
	}
	access := flags & unix.O_ACCMODE
	need, judged := bpf.Read, file
	creates := missing && has(unix.O_CREAT)
	if access != unix.O_RDONLY || has(unix.O_TRUNC) || creates {
		need = bpf.Write
	}
	if has(unix.O_TMPFILE) {
		judged = path.Join(file, "#")
	}
	isKernelFile := inAny(file, "/proc", "/dev")
	opensToWrite := access == unix.O_WRONLY || access == unix.O_RDWR
	writesNamedFile := need == bpf.Write && !has(unix.O_TMPFILE) && !has(unix.O_NOFOLLOW)
	switch {
	case isKernelFile && has(unix.O_TRUNC) && !opensToWrite:
		return unix.EACCES // Landlock would not see a write in it.
	case isKernelFile && !s.enforced.private(judged):
		_ = s.permit(need, file) // These are never opened with the guard's rights.
		return errContinue
	case missing && need == bpf.Read:
		return errContinue
	case missing && (!has(unix.O_CREAT) || !s.root.Exists(path.Dir(file))):
		return unix.ENOENT
	case !missing && has(unix.O_CREAT|unix.O_EXCL):
		return unix.EEXIST
	case writesNamedFile && s.root.Stat(file).Mode&unix.S_IFMT == unix.S_IFDIR:
		return unix.EISDIR
	}
	if err := s.permit(need, judged); need == bpf.Read && (err != nil || s.readsDirectly(file)) {
		return errContinue
	} else if err != nil {
		return err
	}
	return s.openFor(r, name, file, missing)
}

// openFor carries out an open that was allowed, and hands the descriptor to the caller.
// The name is as the caller spelled it, and the file is where that leads.
func (s *supervisor) openFor(r request, name, file string, missing bool) error {
	flags := r.flagBits()
	has := func(bits int) bool { return r.flagBits()&bits == bits }
	var mode uint64
	if missing || has(unix.O_TMPFILE) {
		mode = r.Arg(r.Value) & 0o7777
		if mode&setID != 0 {
			return unix.EPERM
		}
		unix.Umask(r.Umask())
	} else {
		flags &^= unix.O_CREAT
	}
	if strings.HasSuffix(name, "/") {
		flags |= unix.O_DIRECTORY
	}
	// Waiting for the other end of a FIFO would hold up every other call.
	fd, err := s.root.OpenExact(file, uint64(flags&openFlags|unix.O_NONBLOCK|unix.O_NOCTTY), mode)
	if err != nil {
		return err
	}
	var fs unix.Statfs_t
	// The host's /proc may be mounted somewhere else.
	if unix.Fstatfs(fd, &fs) != nil || fs.Type == unix.PROC_SUPER_MAGIC {
		_ = unix.Close(fd)
		return unix.EACCES
	}
	_ = unix.SetNonblock(fd, has(unix.O_NONBLOCK))
	r.Give(fd, has(unix.O_CLOEXEC))
	return errAnswered
}

// readsDirectly reports whether the file lies in a tree that Landlock still knows.
func (s *supervisor) readsDirectly(file string) bool {
	for ; file != "/"; file = path.Dir(file) {
		if inode, ok := s.direct[file]; ok {
			return inode != 0 && s.root.Stat(file).Ino == inode
		}
	}
	return false
}

// runsLoader reports whether the caller is a dynamic loader that was started as a
// program. Landlock has to allow that, but it needs to open what it is to run.
func (s *supervisor) runsLoader(r request) bool {
	if s.execs < 2 || len(s.loaders) == 0 {
		return false
	}
	program, err := os.Stat(r.Proc("exe"))
	isProgram := func(loader os.FileInfo) bool { return os.SameFile(loader, program) }
	return err == nil && slices.ContainsFunc(s.loaders, isProgram)
}

func (s *supervisor) exec(r request) error {
	s.execs++
	o, err := s.object(r, r.flagBits()&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return errContinue
	}
	defer o.close()
	if mode := s.root.Stat(o.file).Mode; mode&unix.S_IFMT != unix.S_IFREG || mode&0o111 == 0 {
		return errContinue
	}
	if err := s.permit(bpf.Run, o.file); err != nil && slices.Contains(s.enforced.loaders, o.file) {
		return err
	} else if err != nil {
		return errContinue
	}
	if f, err := s.root.Open(o.file); err == nil {
		defer func() { _ = f.Close() }()
		if line := launcher.ParseShebang(f); line.Program != "" {
			if interpreter, missing, _ := s.locate(r, line.Program, true); !missing {
				_ = s.permit(bpf.Run, interpreter) // Landlock refuses it
			}
		}
	}
	return errContinue
}

// create makes a name that must be new.
func (s *supervisor) create(r request, need bpf.Rights, do func(e entry) error) error {
	dir, name := r.Dir, r.Path
	if r.To != 0 {
		dir, name = r.ToDir, r.To
	}
	e, err := s.entry(r, dir, name)
	if err != nil {
		return err
	}
	defer e.close()
	if e.mode != 0 {
		return unix.EEXIST
	}
	if err := s.permit(need, e.file); err != nil {
		return err
	}
	delete(s.direct, e.file) // An inode's number may be used again.
	unix.Umask(r.Umask())
	return do(e)
}

func (s *supervisor) mkdir(r request) error {
	return s.create(r, bpf.Mkdir, func(e entry) error { return unix.Mkdirat(e.fd, e.name, uint32(r.Arg(r.Value))) })
}

func (s *supervisor) mknod(r request) error {
	mode := uint32(r.Arg(r.Value))
	return s.create(r, bpf.Write, func(e entry) error {
		if kind := mode & unix.S_IFMT; mode&setID != 0 || kind == unix.S_IFCHR || kind == unix.S_IFBLK {
			return unix.EPERM
		}
		return unix.Mknodat(e.fd, e.name, mode, 0)
	})
}

func (s *supervisor) symlink(r request) error {
	target, err := r.Text(r.Value)
	if err != nil {
		return err
	}
	return s.create(r, bpf.Symlink, func(e entry) error { return unix.Symlinkat(target, e.fd, e.name) })
}

// rightToName is the right to give a name to a file of this mode.
func rightToName(mode uint32) bpf.Rights {
	if mode&unix.S_IFMT == unix.S_IFLNK {
		return bpf.Symlink
	}
	return bpf.Write
}

func (s *supervisor) link(r request) error {
	from, err := s.object(r, r.flagBits()&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	defer from.close()
	var st unix.Stat_t
	if unix.Fstat(from.fd, &st) != nil || st.Mode&setID != 0 {
		return unix.EPERM
	}
	if err := s.permit(bpf.Write, from.file); err != nil {
		return err
	}
	return s.create(r, rightToName(st.Mode), func(e entry) error {
		return unix.Linkat(unix.AT_FDCWD, from.link(), e.fd, e.name, unix.AT_SYMLINK_FOLLOW)
	})
}

func (s *supervisor) unlink(r request) error {
	e, err := s.entry(r, r.Dir, r.Path)
	if err != nil {
		return err
	}
	defer e.close()
	need := bpf.Write
	switch isDir := e.mode&unix.S_IFMT == unix.S_IFDIR; {
	case e.mode == 0:
		return unix.ENOENT
	case r.flagBits()&unix.AT_REMOVEDIR != 0:
		need = bpf.Alter
	case isDir:
		return unix.EISDIR
	}
	if err := s.permit(need, e.file); err != nil {
		return err
	}
	return unix.Unlinkat(e.fd, e.name, r.flagBits())
}

func (s *supervisor) rename(r request) error {
	flags := r.flagBits()
	if flags&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) != 0 {
		return unix.EINVAL
	}
	from, err := s.entry(r, r.Dir, r.Path)
	if err != nil {
		return err
	}
	defer from.close()
	to, err := s.entry(r, r.ToDir, r.To)
	if err != nil {
		return err
	}
	defer to.close()
	need := bpf.Write
	if from.mode == 0 {
		return unix.ENOENT
	} else if flags&unix.RENAME_EXCHANGE != 0 {
		need = rightToName(to.mode)
	}
	if err := s.permit(need, from.file); err != nil {
		return err
	}
	if err := s.permit(rightToName(from.mode), to.file); err != nil {
		return err
	}
	delete(s.direct, to.file)
	return unix.Renameat2(from.fd, from.name, to.fd, to.name, uint(flags))
}
