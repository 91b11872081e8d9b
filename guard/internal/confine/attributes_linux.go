package confine

import (
	"encoding/binary"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
)

// alter changes the existing file that a call names.
func (s *supervisor) alter(r request, need bpf.Rights, do func(o object) error) error {
	o, err := s.object(r, r.flagBits()&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer o.close()
	if !path.IsAbs(o.file) { // a pipe or a socket
		return unix.EPERM
	}
	if err := s.permit(need, o.file); err != nil {
		return err
	}
	return do(o)
}

func (s *supervisor) truncate(r request) error {
	return s.alter(r, bpf.Write, func(o object) error { return unix.Truncate(o.link(), int64(r.Arg(r.value))) })
}

func (s *supervisor) chmod(r request) error {
	mode := uint32(r.Arg(r.value))
	return s.alter(r, bpf.Alter, func(o object) error {
		var st unix.Stat_t
		if mode&setID != 0 && (unix.Fstat(o.fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR) {
			return s.forbid("set-user-id file")
		}
		return unix.Chmod(o.link(), mode)
	})
}

func (s *supervisor) chown(r request) error {
	return s.alter(r, bpf.Alter, func(o object) error {
		return unix.Fchownat(o.fd, "", r.Int(r.value), r.Int(r.value+1), unix.AT_EMPTY_PATH)
	})
}

// setTimes answers a call that takes two times, whose fractions count this many
// nanoseconds each. With 0 they are whole seconds.
func setTimes(unit int64) func(*supervisor, request) error {
	return func(s *supervisor, r request) error {
		var times []unix.Timespec
		size := 8 + 8*int(min(unit, 1))
		for i := 0; i < 2 && r.Arg(r.value) != 0; i++ {
			raw, err := r.Memory(r.Arg(r.value)+uint64(i*size), size)
			if err != nil {
				return err
			}
			var t unix.Timespec
			if _, err := binary.Decode(append(raw, make([]byte, 8)...), binary.NativeEndian, &t); err != nil {
				return err
			}
			if unit > 1 {
				t = unix.NsecToTimespec(int64(t.Sec)*1e9 + int64(t.Nsec)*unit)
			}
			times = append(times, t)
		}
		return s.alter(r, bpf.Alter, func(o object) error { return unix.UtimesNanoAt(unix.AT_FDCWD, o.link(), times, 0) })
	}
}

func (s *supervisor) xattr(r request, do func(file, name string) error) error {
	name, err := r.Text(r.value)
	if err != nil {
		return err
	}
	return s.alter(r, bpf.Alter, func(o object) error {
		if !strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "system.posix_acl_") {
			return unix.EOPNOTSUPP
		}
		return do(o.link(), name)
	})
}

func (s *supervisor) setXattr(r request) error {
	const maxValue = 64 << 10
	size := r.Arg(r.value + 2)
	if size > maxValue {
		return unix.E2BIG
	}
	value, err := r.Memory(r.Arg(r.value+1), int(size))
	if err != nil {
		return err
	}
	return s.xattr(r, func(file, name string) error { return unix.Setxattr(file, name, value, r.Int(r.value+3)) })
}

func (s *supervisor) removeXattr(r request) error { return s.xattr(r, unix.Removexattr) }
