//go:build unix

package scratch

import (
	"os"
	"syscall"
	"time"
)

// hold locks the directory for as long as this process lives.
func hold(dir string) (release func()) {
	f, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX) // Where locks fail, nothing counts as abandoned.
	return func() { _ = f.Close() }
}

// abandoned reports whether a directory is this user's, and no process holds it.
func abandoned(dir string) bool {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return false
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() {
		return false
	}
	// One that was only just made is empty, and not locked yet.
	names, _ := f.Readdirnames(1)
	if len(names) == 0 && time.Since(info.ModTime()) <= time.Minute {
		return false
	}
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
