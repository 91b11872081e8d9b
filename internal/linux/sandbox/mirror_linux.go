package sandbox

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// Mirror builds a First's root out of the host's.
type Mirror struct {
	// Mounts are the places of the trees that were passed, from descriptor 4 on.
	Mounts []string
}

// View says how a mirror differs from the host. /dev and /proc are always its own.
type View struct {
	ReadOnly bool
	// Private directories are empty and writable.
	Private []string
	// Keep lists host paths that show through those, and Writable those that can
	// also be changed under ReadOnly.
	Keep, Writable []string
	// Files replace the text of the host's.
	Files map[string]string
}

// holderName is the argv[0] of a process that only holds a user namespace.
const holderName = "mcpscan-idmap"

func init() {
	if len(os.Args) == 1 && os.Args[0] == holderName {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}
}

// swappedIDs returns a user namespace in which root and UID have changed places.
func swappedIDs() (*os.File, error) {
	ids := []syscall.SysProcIDMap{
		{ContainerID: 0, HostID: UID, Size: 1}, {ContainerID: 1, HostID: 1, Size: UID - 1},
		{ContainerID: UID, HostID: 0, Size: 1}, {ContainerID: UID + 1, HostID: UID + 1, Size: 1 << 30},
	}
	holder := &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{holderName},
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids},
	}
	if _, err := holder.StdinPipe(); err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
	return os.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid))
}

// idMappedMounts copies the host's mounts so that root's files appear as UID's, on
// each file system that can do so. It returns nothing if the machine cannot.
func idMappedMounts() (places []string, trees []*os.File) {
	ids, err := swappedIDs()
	if err != nil {
		return nil, nil
	}
	defer func() { _ = ids.Close() }()
	mounts, _ := mountinfo.GetMounts(nil)
	all := map[string]bool{"/": true}
	for _, m := range mounts {
		all[m.Mountpoint] = true
	}
	for _, place := range slices.Sorted(maps.Keys(all)) {
		if paths.SlashHolds("/proc", place) || paths.SlashHolds("/dev", place) {
			continue
		}
		fd, err := cloneTree(place, 0)
		if err != nil && place == "/" {
			return nil, nil
		} else if err != nil {
			continue // It lies beneath another mount.
		}
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(ids.Fd())}
		_ = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &attr)
		places, trees = append(places, place), append(trees, os.NewFile(uintptr(fd), place))
	}
	return places, trees
}

// cloneTree copies a mount. What is mounted on the copy never reaches the original.
func cloneTree(path string, flags uint) (int, error) {
	const clone = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_NO_AUTOMOUNT
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, clone|flags)
	if err != nil {
		return -1, err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		closeAll(fd)
		return -1, err
	}
	return fd, nil
}

// attach mounts a tree in the new root, and closes it.
func attach(tree int, path string) error {
	defer closeAll(tree)
	target := newRoot + path
	var st unix.Stat_t
	err := unix.Fstat(tree, &st)
	if _, missing := os.Lstat(target); err == nil && missing != nil {
		if st.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = os.MkdirAll(target, 0o755)
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
		}
	}
	if err == nil {
		err = unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("show %s: %w", path, err)
	}
	return nil
}

// Enter builds the root and moves into it.
func (m Mirror) Enter(v View) error {
	defer unix.Umask(unix.Umask(0o022))
	if err := m.enterTmpfs(); err != nil {
		return err
	}
	kept, links := map[string]int{}, map[string]string{}
	take := func(paths []string) {
		for _, path := range paths {
			if _, done := kept[path]; done {
				continue
			} else if target, err := os.Readlink(newRoot + path); err == nil {
				links[path] = target
			} else if tree, err := cloneTree(newRoot+path, unix.AT_RECURSIVE); err == nil {
				kept[path] = tree
			}
		}
	}
	take(v.Writable)
	if v.ReadOnly {
		attr := unix.MountAttr{Attr_set: readOnly}
		if err := unix.MountSetattr(unix.AT_FDCWD, newRoot, unix.AT_RECURSIVE, &attr); err != nil {
			return fmt.Errorf("make the host's files read-only: %w", err)
		}
	}
	take(v.Keep)
	for _, dir := range append([]string{"/dev", "/dev/shm"}, v.Private...) {
		if err := os.MkdirAll(newRoot+dir, 0o755); err != nil {
			return err
		}
		if err := mount("tmpfs", newRoot+dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"); err != nil {
			return err
		}
	}
	if err := os.Chmod(newRoot+"/dev", 0o755); err != nil { // A sticky directory refuses O_CREAT on another's file.
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(kept)) {
		if err := attach(kept[path], path); err != nil {
			return err
		}
	}
	for path, target := range links {
		// It may show already.
		_, _ = os.MkdirAll(filepath.Dir(newRoot+path), 0o755), os.Symlink(target, newRoot+path)
	}
	texts := map[string]int{}
	for path, text := range v.Files {
		file := "/" + filepath.Base(path)
		err := os.WriteFile(file, []byte(text), 0o644)
		if err == nil {
			texts[path], err = cloneTree(file, 0)
		}
		if err != nil {
			return fmt.Errorf("replace %s: %w", path, err)
		}
	}
	if err := showDevices(); err != nil {
		return err
	}
	if err := mountProc(); err != nil {
		return err
	}
	if err := enter(); err != nil {
		return err
	}
	return replace(texts)
}

// replace mounts files over others. It runs in the new root, where symlinks lead
// to the right place. A file that the host lacks stays absent.
func replace(texts map[string]int) error {
	for path, tree := range texts {
		if target, err := os.Readlink(path); err == nil { // It may lead into a private directory.
			if !filepath.IsAbs(target) {
				target = filepath.Join(filepath.Dir(path), target)
			}
			if _, err := os.Stat(target); err != nil && os.MkdirAll(filepath.Dir(target), 0o755) == nil {
				_ = os.WriteFile(target, nil, 0o644)
			}
		}
		err := unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
		closeAll(tree)
		if _, missing := os.Stat(path); err != nil && missing == nil {
			return fmt.Errorf("replace %s: %w", path, err)
		}
	}
	return nil
}

func (m Mirror) enterTmpfs() error {
	if len(m.Mounts) == 0 {
		tree, err := cloneTree("/", unix.AT_RECURSIVE)
		if err != nil {
			return fmt.Errorf("copy the host's mounts: %w", err)
		}
		if err := enterTmpfs(); err != nil {
			return err
		}
		return attach(tree, "/")
	}
	if err := enterTmpfs(); err != nil {
		return err
	}
	for i, place := range m.Mounts {
		// A place that our user cannot reach is of no use to it.
		if err := attach(4+i, place); err != nil && i == 0 {
			return err
		}
	}
	return nil
}
