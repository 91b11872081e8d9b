package sandbox

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// What a server can be told to have run into.
var (
	overMemory = Breach{Text: fmt.Sprintf("killed for using over %s of memory", maxMemoryBytes)}
	overTasks  = Breach{Text: fmt.Sprintf("killed for starting %d processes and threads", maxTasks)}
	overDisk   = Breach{
		Text:    fmt.Sprintf("it filled the sandbox's disk of %s or %d files", maxDiskBytes, maxFiles),
		Lasting: true,
	}
)

// watch stands in for cgroup controllers, which most users cannot have.
func (s *supervisor) watch() {
	for range time.Tick(250 * time.Millisecond) {
		s.checkDisk()
		switch memory, tasks := usage(); {
		case memory > int64(maxMemoryBytes):
			s.killFor(overMemory)
		case tasks >= maxTasks:
			s.killFor(overTasks)
		}
	}
}

func (s *supervisor) killFor(b Breach) {
	s.note(b)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cause = b.Text
	_ = unix.Kill(-1, unix.SIGKILL)
}

func (s *supervisor) note(b Breach) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.breaches, b) {
		s.breaches = append(s.breaches, b)
	}
}

func (s *supervisor) checkDisk() {
	var disk unix.Statfs_t
	if unix.Statfs("/", &disk) == nil && (disk.Bavail == 0 || disk.Ffree == 0) {
		s.note(overDisk)
	}
}

func (s *supervisor) breached() []Breach {
	s.checkDisk()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.breaches)
}

// usage counts the sandbox's tasks, and its memory: private, shared and in files
// that only a descriptor holds.
func usage() (memory int64, tasks int) {
	unnamed := map[uint64]int64{}
	resident := map[string]int64{}
	var private, shared int64
	for _, dir := range ownProcesses() {
		dir, status := liveThread(dir)
		tasks += int(field(status, "Threads"))
		resident[dir] = field(status, "RssAnon") << 10
		private += resident[dir]
		shared += field(status, "RssShmem") << 10
		addMemoryFiles(dir, unnamed)
	}
	held := systemVBytes()
	for _, size := range unnamed {
		held += size
	}
	// What is mapped is mostly the same memory as what is held.
	shared = max(shared, held)
	if limit := int64(maxMemoryBytes); private+shared > limit && private <= maxRecount*limit {
		private = proportional(resident)
	}
	return private + shared, tasks
}

// maxRecount bounds, in limits, the memory that proportional has the kernel walk through.
const maxRecount = 8

// proportional adds up private memory so that a page which forked processes share counts once.
func proportional(resident map[string]int64) (total int64) {
	for dir, size := range resident {
		if rollup, err := os.ReadFile(dir + "/smaps_rollup"); err == nil {
			size = cmp.Or(field(rollup, "Pss_Anon")<<10, size)
		}
		total += size
	}
	return total
}

// liveThread returns the directory and status of a thread that shows the process's
// memory and descriptors. The first one does not once it has ended.
func liveThread(process string) (dir string, status []byte) {
	status, _ = os.ReadFile(process + "/status")
	if field(status, "VmSize") > 0 {
		return process, status
	}
	threads, _ := filepath.Glob(process + "/task/*")
	for _, thread := range threads {
		if other, _ := os.ReadFile(thread + "/status"); field(other, "VmSize") > 0 {
			return thread, other
		}
	}
	return process, status
}

func field(status []byte, name string) int64 {
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(strings.Trim(value, " \tkB"), 10, 64)
	return n
}

func addMemoryFiles(process string, sizes map[uint64]int64) {
	descriptors, _ := os.ReadDir(process + "/fd")
	for _, d := range descriptors {
		link := process + "/fd/" + d.Name()
		var st unix.Stat_t
		if name, _ := os.Readlink(link); strings.HasPrefix(name, "/memfd:") && unix.Stat(link, &st) == nil {
			sizes[st.Ino] = st.Blocks * 512
		}
	}
}

// systemVBytes counts the shared segments, which outlive the processes that use them.
func systemVBytes() (total int64) {
	const residentColumn = 14
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	for line := range strings.Lines(string(table)) {
		if columns := strings.Fields(line); len(columns) > residentColumn {
			size, _ := strconv.ParseInt(columns[residentColumn], 10, 64) // 0 for the heading
			total += size
		}
	}
	return total
}

// lower brings a limit of a process down. Our own id is 0.
func lower(pid, resource int, limit uint64) error {
	var now unix.Rlimit
	if err := unix.Prlimit(pid, resource, nil, &now); err != nil {
		return err
	}
	limit = min(limit, now.Max)
	return unix.Prlimit(pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil)
}

// anyRunning reports whether a thread of any program is on a processor, waits for one,
// or waits for a disk.
func anyRunning() bool {
	first := ownDirectory()
	return slices.ContainsFunc(ownProcesses(), func(process string) bool {
		return process != first && isRunning(process)
	})
}

func isRunning(process string) bool {
	threads, _ := filepath.Glob(process + "/task/*")
	return slices.ContainsFunc(threads, func(thread string) bool {
		stat, _ := os.ReadFile(thread + "/stat") // A thread that has ended has no state.
		afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		return strings.HasPrefix(afterName, " R") || strings.HasPrefix(afterName, " D")
	})
}
