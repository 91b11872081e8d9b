package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Cgroup is a cgroup of our own, which tells a sandbox's processes from all others.
type Cgroup struct {
	Dir string
	ID  uint64
}

const cgroupName = "mcpscan-%d-%d-%d"

var cgroupCount atomic.Int64

// cgroupParent finds our own cgroup, and clears it of what killed scans left.
var cgroupParent = sync.OnceValues(func() (string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	if err != nil {
		return "", err
	}
	if len(mounts) == 0 {
		return "", errors.New("no cgroup2 file system is mounted")
	}
	parent := mounts[0].Mountpoint
	own, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(own)) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"+mounts[0].Root); ok {
			parent = filepath.Join(parent, path)
		}
	}
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if isAbandoned(entry) {
			_ = unix.Rmdir(filepath.Join(parent, entry.Name()))
		}
	}
	return parent, err
})

// isAbandoned reports whether the cgroup was left by a scan that has ended. A process id
// means nothing in another PID namespace, so there only age can tell.
func isAbandoned(entry os.DirEntry) bool {
	var pid, n int
	var namespace uint64
	if _, err := fmt.Sscanf(entry.Name(), cgroupName, &pid, &n, &namespace); err != nil {
		return false
	}
	if namespace == pidNamespace() {
		return pid == os.Getpid() || errors.Is(unix.Kill(pid, 0), unix.ESRCH)
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}

func pidNamespace() uint64 {
	var st unix.Stat_t
	_ = unix.Stat("/proc/self/ns/pid", &st) // Without /proc there is no sandbox either.
	return st.Ino
}

// NewCgroup creates an empty cgroup. It needs root.
func NewCgroup() (Cgroup, error) {
	parent, err := cgroupParent()
	if err != nil {
		return Cgroup{}, err
	}
	dir := filepath.Join(parent, fmt.Sprintf(cgroupName, os.Getpid(), cgroupCount.Add(1), pidNamespace()))
	if err := os.Mkdir(dir, 0o755); err != nil {
		return Cgroup{}, fmt.Errorf("create a cgroup: %w", err)
	}
	var st unix.Stat_t
	err = unix.Stat(dir, &st)
	return Cgroup{Dir: dir, ID: st.Ino}, err
}

// Remove deletes the cgroup, whose processes must have been killed.
func (c Cgroup) Remove() (err error) {
	for range 200 { // The last of them may still be exiting.
		err = unix.Rmdir(c.Dir)
		if !errors.Is(err, unix.EBUSY) {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return err
}
