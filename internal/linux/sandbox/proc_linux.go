package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// mountProc gives the new root a /proc that shows only its own processes.
func mountProc() error {
	if err := os.MkdirAll(newRoot+"/proc", 0o755); err != nil {
		return err
	}
	return mount("proc", newRoot+"/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

// showProc is mountProc for a sandbox. A container covers parts of its /proc, and the kernel
// then mounts no other. There the sandbox gets the container's, read-only and still covered.
func showProc(inContainer bool) error {
	err := mountProc()
	if inContainer && errors.Is(err, unix.EPERM) {
		return bind(oldRoot+"/proc", newRoot+"/proc", readOnly|unix.MOUNT_ATTR_NOEXEC)
	}
	return err
}

// inContainer reports whether our /proc lists the processes of a container, and not the machine's.
func inContainer() bool {
	const initialPIDNamespace = "pid:[4026531836]" // The kernel gives it this number on every machine.
	namespace, err := os.Readlink("/proc/self/ns/pid")
	return err == nil && namespace != initialPIDNamespace
}

// ownProcesses lists the directories in /proc of the sandbox's processes. It is for an Init to call.
func ownProcesses() []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	if ownDirectory() == "/proc/1" {
		return all
	}
	return slices.DeleteFunc(all, isOutside)
}

// ownDirectory is /proc/1 for an Init, unless its /proc is a container's.
func ownDirectory() string {
	id, _ := os.Readlink("/proc/self")
	return "/proc/" + id
}

// isOutside reports whether a process belongs to another PID namespace. The null signal
// does nothing, and the kernel calls it invalid for just such a process.
func isOutside(process string) bool {
	fd, err := unix.Open(process, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return true // It has ended.
	}
	defer closeAll(fd)
	return errors.Is(unix.PidfdSendSignal(fd, 0, nil, 0), unix.EINVAL)
}
