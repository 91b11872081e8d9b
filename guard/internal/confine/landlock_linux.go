package confine

import (
	"fmt"
	"os"
	"path"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
)

// Landlock is given only whole trees to read and programs to run. It refuses every
// change, and the supervisor makes the permitted ones on the server's behalf.
const (
	landlockRead = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	landlockRun  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	// landlockAll is every right of Landlock's first version.
	landlockAll = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
)

func checkLandlock() error {
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return fmt.Errorf("this kernel has no Landlock (%w). "+
			"It needs Linux 5.14 or later, with `landlock` in the `lsm=` boot parameter", errno)
	}
	return nil
}

// landlockRules gives the rights of each path. A tree that holds something
// unreadable gets none, since Landlock has no way to take a part back.
func (p *plan) landlockRules() map[string]uint64 {
	rules := map[string]uint64{"/proc": landlockRead, "/dev": landlockRead}
	isReadable := func(file string) bool { return p.rights(file)&bpf.Read != 0 }
	holes := slices.DeleteFunc(slices.Concat(p.access.Hidden, p.shielded, p.shown), isReadable)
	var add func(file string)
	add = func(file string) {
		r := p.rights(file)
		switch {
		case r&bpf.Read == 0:
		case above(file, holes):
			if r&bpf.Run != 0 { // The supervisor can open a file for the server, but not start it.
				entries, _ := os.ReadDir(file)
				for _, entry := range entries {
					add(path.Join(file, entry.Name()))
				}
			}
		case r&bpf.Run != 0:
			rules[file] |= landlockRead | landlockRun
		default:
			rules[file] |= landlockRead
		}
	}
	for _, file := range slices.Concat(p.access.Read, p.access.Write, []string{"/tmp"}) {
		add(file)
	}
	for _, file := range p.loaders {
		rules[file] |= landlockRun
	}
	for _, file := range devices {
		rules[file] |= unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	}
	return rules
}

// restrict puts the calling thread under the rules. go-landlock would do so to
// every thread, and the first process needs its others.
func restrict(rules map[string]uint64) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: landlockAll}
	size := unsafe.Sizeof(attr.Handled_access_fs)
	set, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), size, 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	defer func() { _ = unix.Close(int(set)) }()
	for file, rights := range rules {
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
		fd, err := unix.Openat2(unix.AT_FDCWD, file, &how)
		if err != nil {
			continue // The supervisor opens it once it exists.
		}
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
			rights &^= unix.LANDLOCK_ACCESS_FS_READ_DIR
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
			set, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		_ = unix.Close(fd)
		if errno != 0 && errno != unix.EBADFD { // A file of no real file system gives EBADFD.
			return fmt.Errorf("add a Landlock rule for %s: %w", file, errno)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, set, 0, 0); errno != 0 {
		return fmt.Errorf("enforce the Landlock rules: %w", errno)
	}
	return nil
}
