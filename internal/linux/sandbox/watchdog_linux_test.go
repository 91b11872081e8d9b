package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const endFirstThread = "MCPSCAN_TEST_END_FIRST_THREAD"

// Only init is sure to run on the first thread. The runtime's others live on.
func init() {
	if os.Getenv(endFirstThread) != "" {
		_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	}
}

func TestMemoryOutlivesTheFirstThread(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = []string{endFirstThread + "=1"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	process := fmt.Sprintf("/proc/%d", cmd.Process.Pid)
	for {
		status, err := os.ReadFile(process + "/status")
		if err != nil {
			t.Fatal(err)
		} else if strings.Contains(string(status), "(zombie)") {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	dir, status := liveThread(process)
	if descriptors, _ := os.ReadDir(dir + "/fd"); field(status, "RssAnon") == 0 || len(descriptors) == 0 {
		t.Errorf("%s has %d descriptors and:\n%s", dir, len(descriptors), status)
	}
}
