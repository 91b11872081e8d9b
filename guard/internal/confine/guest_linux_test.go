package confine_test

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// The first root cannot be pivoted away from, so the guest moves to another.
const guestInit = `#!/bin/busybox sh
export PATH=/bin
if [ ! -e /moved ]; then
  busybox mkdir /new && busybox mount -t tmpfs -o mode=755 root /new
  busybox cp -a /bin /etc /lib* /init /new/ && busybox touch /new/moved
  exec busybox switch_root /new /init
fi
busybox mkdir /proc /sys /dev /tmp /run
busybox mount -t proc proc /proc
busybox mount -t sysfs sys /sys
busybox mount -t cgroup2 cgroup /sys/fs/cgroup
busybox mount -t devtmpfs dev /dev
for backend in lsm landlock; do
  BACKEND=$backend SUDO_UID=1000 MCPSCAN_TEST_STRICT=1 confine.test -test.v -test.run '^TestCasesAsRoot$'
done
busybox poweroff -f
`

const packGuest = `set -e
CGO_ENABLED=0 go test -c -buildvcs=false -ldflags='-s -w' -o "$1/root/bin/confine.test" .
cd "$1/root"
cp "$(command -v busybox)" /bin/true bin/
cp -L --parents $(ldd /bin/true | grep -o '/[^ ]*') .
chmod -R a+rx .
find . | cpio --quiet -o -H newc >../initrd`

// TestLSMInGuest runs the cases on the BPF LSM backend, and on an older Landlock, in
// a machine with no network.
func TestLSMInGuest(t *testing.T) {
	fixture.Slow(t, "boots a virtual machine")
	kernel := fixture.Path(".cache/guest/vmlinuz")
	qemu, err := exec.LookPath("qemu-system-x86_64")
	if _, missing := os.Stat(kernel); missing != nil || err != nil || runtime.GOARCH != "amd64" {
		fixture.Skip(t, "this needs amd64, QEMU and a kernel at .cache/guest/vmlinuz; .ci/run installs them")
	}
	dir := t.TempDir()
	fixture.Write(t, dir+"/root", map[string]string{"init": guestInit, "etc/hosts": "", "etc/resolv.conf": ""})
	if out, err := exec.Command("sh", "-c", packGuest, "sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("pack the guest: %v\n%s", err, out)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, qemu, "-nic", "none", "-m", "1024", "-nographic", "-no-reboot",
		"-kernel", kernel, "-initrd", dir+"/initrd", "-append", "console=ttyS0 quiet panic=-1").CombinedOutput()
	text := "| " + strings.NewReplacer("\r", "", "\x1b", "", "\n", "\n| ").Replace(string(out))
	passedTwice := strings.Count(text, "\n| --- PASS: TestCasesAsRoot") == 2
	if err != nil || !passedTwice || !strings.Contains(text, "cases on lsm") {
		t.Fatalf("%v\n%s", err, text)
	}
	t.Log(text)
}
