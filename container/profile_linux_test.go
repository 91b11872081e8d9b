package container_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/mcpscan/mcpscan/container"
)

var update = flag.Bool("update", false, "rewrite seccomp.json")

// sandboxCalls are what Docker's default refuses, and building a sandbox takes. The kernel
// still asks for capabilities, which the sandbox has only within its own user namespace.
var sandboxCalls = []string{"clone", "mount", "mount_setattr", "pivot_root", "sethostname", "umount2"}

func TestProfileIsCurrent(t *testing.T) {
	profile := seccomp.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, &seccomp.Syscall{
		LinuxSyscall: specs.LinuxSyscall{Names: sandboxCalls, Action: specs.ActAllow},
		Comment: "Added for mcpscan's sandbox. All other rules are the default profile of " +
			"github.com/moby/profiles, copyright The Moby Authors, under the Apache License 2.0.",
	})
	want, err := json.MarshalIndent(profile, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if *update {
		if err := os.WriteFile("seccomp.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(container.SeccompProfile, want) {
		t.Error("seccomp.json is out of date: run `go test ./container -update`")
	}
}
