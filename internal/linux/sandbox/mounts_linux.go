package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets"
)

// While the root is built, the host's is at oldRoot and the sandbox's at newRoot.
const (
	oldRoot = "/old"
	newRoot = "/new"
	upper   = "/upper"
)

// system lists what every sandbox sees of the host, read-only.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime",
	"/etc/mime.types", "/etc/os-release", "/etc/protocols", "/etc/services", "/etc/fonts",
	"/etc/ssl/openssl.cnf", "/etc/crypto-policies",
}

// private lists places under those where people keep things of their own.
var private = []string{"/usr/src", "/usr/home", "/usr/local/etc", "/usr/local/src"}

func buildRoot(spec Spec) error {
	steps := []func() error{
		enterTmpfs,
		showSystem,
		func() error { return showRuntime(spec) },
		func() error { return showProject(spec.Project) },
		func() error { return showWritable(spec.Writable) },
		showDevices,
		func() error { return showProc(spec.InContainer) },
		enter,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		source, target = strings.TrimPrefix(source, oldRoot), strings.TrimPrefix(target, newRoot)
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}

// enterTmpfs moves into one sized tmpfs, which holds all that the server can write.
func enterTmpfs() error {
	if err := mount("none", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	options := fmt.Sprintf("size=%d,nr_inodes=%d,mode=755", maxDiskBytes, maxFiles)
	if err := mount("tmpfs", "/tmp", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	for _, dir := range []string{oldRoot, newRoot, upper, "/work", "/lower"} {
		if err := os.Mkdir("/tmp"+dir, 0o755); err != nil {
			return err
		}
	}
	if err := errors.Join(unix.PivotRoot("/tmp", "/tmp"+oldRoot), os.Chdir("/")); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	if err := mount(newRoot, newRoot, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		if err := errors.Join(os.MkdirAll(newRoot+dir, 0o755), os.Chmod(newRoot+dir, fs.ModeSticky|0o777)); err != nil {
			return err
		}
	}
	return nil
}

// show makes a host path appear in the sandbox. A symlink is copied as one.
func show(path string, attributes uint64) error {
	source, target := oldRoot+path, newRoot+path
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	_, err = os.Lstat(target)
	exists := err == nil
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := os.Readlink(source)
		if err != nil || exists {
			return err
		}
		return os.Symlink(link, target)
	case exists:
	case info.IsDir():
		err = os.Mkdir(target, 0o755)
	default:
		err = os.WriteFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return bind(source, target, attributes)
}

func bind(source, target string, attributes uint64) error {
	if err := mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	attr := unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID}
	if err := unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr); err != nil {
		return fmt.Errorf("restrict %s (Linux 5.12 or later is needed): %w", strings.TrimPrefix(target, newRoot), err)
	}
	return nil
}

const readOnly = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV

// cover puts an empty directory or file over a path in a read-only mount.
func cover(path string) error {
	info, err := os.Lstat(newRoot + path)
	switch {
	case err != nil || info.Mode()&fs.ModeSymlink != 0:
		return nil
	case info.IsDir():
		return mount("tmpfs", newRoot+path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=64k,nr_inodes=256,mode=755")
	}
	return bind(oldRoot+"/dev/null", newRoot+path, 0)
}

func showSystem() error {
	for _, path := range system {
		if err := show(path, readOnly); err != nil {
			return err
		}
	}
	for _, path := range private {
		if err := cover(path); err != nil {
			return err
		}
	}
	return nil
}

func showRuntime(spec Spec) error {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(spec.ReadOnly))) {
		if path == "/" || paths.SlashHolds(spec.Project.Root, path) {
			continue
		}
		if _, err := os.Lstat(newRoot + path); err != nil || !paths.SlashHolds("/usr", path) {
			if err := show(path, readOnly); err != nil {
				return err
			}
		}
		entries, _ := os.ReadDir(newRoot + path) // A file has no entries.
		for _, entry := range entries {
			if name := entry.Name(); name == ".git" || secrets.IsStore(name) {
				if err := cover(path + "/" + name); err != nil {
					return err
				}
			}
		}
		if err := cover(path + "/etc/npmrc"); err != nil {
			return err
		}
	}
	return nil
}

func showWritable(dirs []string) error {
	for _, dir := range dirs {
		if err := show(dir, unix.MOUNT_ATTR_NODEV); err != nil {
			return err
		}
	}
	return nil
}

// showProject fills the upper layer before it mounts the overlay. Copying up
// later would fail for files whose owner the namespace does not map.
func showProject(p Project) error {
	if p.Root == "" {
		return nil
	}
	if err := bind(oldRoot+p.Root, "/lower", readOnly); err != nil {
		return err
	}
	hidden := slices.Concat(p.Hidden, p.Credentials)
	for _, rel := range hidden {
		path := filepath.Join(upper, rel)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil {
			continue // It lies beneath something that is hidden already.
		}
		if err := errors.Join(os.RemoveAll(path), unix.Mknod(path, unix.S_IFCHR, 0)); err != nil {
			return fmt.Errorf("hide %s: %w", rel, err)
		}
	}
	shown := func(rel string) bool {
		return !slices.ContainsFunc(hidden, func(h string) bool { return paths.SlashHolds(h, rel) })
	}
	for _, rel := range p.Dirs {
		if shown(rel) {
			if err := os.MkdirAll(filepath.Join(upper, rel), 0o755); err != nil {
				return err
			}
		}
	}
	for _, rel := range p.Copies {
		if shown(rel) {
			if err := copyUp(rel); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if err := os.MkdirAll(newRoot+p.Root, 0o755); err != nil {
		return err
	}
	options := "lowerdir=/lower,upperdir=" + upper + ",workdir=/work,userxattr"
	err := mount("overlay", newRoot+p.Root, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	if errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("%w. The kernel refuses this if another volume is mounted inside the project", err)
	}
	return err
}

func copyUp(rel string) error {
	in, err := os.OpenFile(filepath.Join("/lower", rel), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(filepath.Join(upper, rel), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(out.Name(), info.ModTime(), info.ModTime()))
}

func showDevices() error {
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		if err := show("/dev/"+name, 0); err != nil {
			return err
		}
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		if err := os.Symlink("/proc/self/fd"+target, newRoot+"/dev/"+name); err != nil {
			return err
		}
	}
	return nil
}

// enter makes the new root the only one.
func enter() error {
	if err := os.Chdir(newRoot); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detach the host's root: %w", err)
	}
	return os.Chdir("/")
}
