package confine

import (
	"encoding/binary"
	"path"
	"strings"
	"time"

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
	if !path.IsAbs(o.file) { // It is a pipe or a socket.
		return unix.EPERM
	}
	if err := s.permit(need, o.file); err != nil {
		return err
	}
	return do(o)
}

func (s *supervisor) truncate(r request) error {
	return s.alter(r, bpf.Write, func(o object) error { return unix.Truncate(o.link(), int64(r.Arg(r.Value))) })
}

func (s *supervisor) chmod(r request) error {
	mode := uint32(r.Arg(r.Value))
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
		return unix.Fchownat(o.fd, "", r.Int(r.Value), r.Int(r.Value+1), unix.AT_EMPTY_PATH)
	})
}

func (s *supervisor) xattr(r request, do func(file, name string) error) error {
	name, err := r.Text(r.Value)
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
	size := r.Arg(r.Value + 2)
	if size > maxValue {
		return unix.E2BIG
	}
	value, err := r.Memory(r.Arg(r.Value+1), int(size))
	if err != nil {
		return err
	}
	return s.xattr(r, func(file, name string) error { return unix.Setxattr(file, name, value, r.Int(r.Value+3)) })
}

func (s *supervisor) removeXattr(r request) error { return s.xattr(r, unix.Removexattr) }

func (s *supervisor) setTimes(r request) error {
	times, err := r.times()
	if err != nil {
		return err
	}
	return s.alter(r, bpf.Alter, func(o object) error { return unix.UtimesNanoAt(unix.AT_FDCWD, o.link(), times, 0) })
}

// times copies the call's access and modification times. None stands for now.
func (r request) times() ([]unix.Timespec, error) {
	address := r.Arg(r.Value)
	if address == 0 {
		return nil, nil
	}
	size := 16 // Seconds and a fraction take eight bytes each.
	if r.TimeUnit == time.Second {
		size = 8
	}
	times := make([]unix.Timespec, 2)
	for i := range times {
		raw, err := r.Memory(address+uint64(i*size), size)
		if err != nil {
			return nil, err
		}
		var t unix.Timespec
		if _, err := binary.Decode(append(raw, make([]byte, 8)...), binary.NativeEndian, &t); err != nil {
			return nil, err
		}
		if r.TimeUnit == time.Microsecond {
			t = unix.NsecToTimespec(int64(t.Sec)*1e9 + int64(t.Nsec)*1000)
		}
		times[i] = t
	}
	return times, nil
}
