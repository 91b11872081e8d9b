package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// orderTimeout bounds one exchange with the first process.
const orderTimeout = time.Minute

// Sandbox is a set of namespaces that lives until Close, or until mcpscan dies.
type Sandbox struct {
	// Root is the sandbox's root directory.
	Root *os.File
	// Listener receives the calls that Spec.Notify lists.
	Listener *os.File

	first *First
	log   bytes.Buffer
}

// Check reports why no sandbox can be built on this machine, by building one.
var Check = sync.OnceValue(func() error {
	s, err := New(Spec{})
	if err != nil {
		return err
	}
	return s.Close()
})

// New builds a sandbox. Nothing runs in it yet.
func New(spec Spec) (*Sandbox, error) {
	s := &Sandbox{}
	spec.InContainer = inContainer()
	if err := s.launch(spec); err != nil {
		return nil, err
	}
	files, err := s.first.Order(request{Setup: &spec})
	if err != nil {
		_ = s.Close()
		return nil, Explain(fmt.Errorf("build the sandbox: %w %s", err, strings.TrimSpace(s.log.String())))
	}
	s.Root = files[0]
	if len(files) > 1 {
		s.Listener = files[1]
	}
	return s, nil
}

func (s *Sandbox) launch(spec Spec) error {
	s.first = &First{Cmd: firstCommand(initName), timeout: orderTimeout}
	s.first.Stderr = &s.log
	attr := s.first.SysProcAttr
	attr.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWUTS
	if os.Geteuid() == 0 {
		// Mapping every id lets set-up reach a project of any owner. The first
		// process gives root up before anything else runs.
		attr.UidMappings, attr.GidMappings = identity("uid_map"), identity("gid_map")
		attr.GidMappingsEnableSetgroups = true
	} else {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: UID, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: UID, HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		}
	}
	if spec.Cgroup != "" {
		dir, err := os.Open(spec.Cgroup)
		if err != nil {
			return Explain(fmt.Errorf("create namespaces: %w", err))
		}
		defer func() { _ = dir.Close() }()
		attr.UseCgroupFD, attr.CgroupFD = true, int(dir.Fd())
	}
	return s.first.spawn(Mirror{}, nil)
}

// identity maps each id that exists in our own namespace to itself.
func identity(file string) []syscall.SysProcIDMap {
	data, _ := os.ReadFile("/proc/self/" + file)
	var out []syscall.SysProcIDMap
	for line := range strings.Lines(string(data)) {
		var first, outside, size int
		if n, _ := fmt.Sscan(line, &first, &outside, &size); n == 3 {
			out = append(out, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return out
}

// Breaches lists the limits that programs have run into so far.
func (s *Sandbox) Breaches() []Breach {
	reply, _, err := s.first.exchange(request{Breaches: true})
	if err != nil {
		return []Breach{{Text: err.Error(), Lasting: true}}
	}
	return reply.Breaches
}

// Running reports whether any program has a thread that is running or waiting its turn.
func (s *Sandbox) Running() bool {
	reply, _, _ := s.first.exchange(request{Running: true}) // Nothing runs in a sandbox that is gone.
	return reply.Running
}

// Plant creates files as the confined user.
func (s *Sandbox) Plant(files ...decoy.File) error {
	if len(files) == 0 {
		return nil
	}
	_, err := s.first.Order(request{Plant: files})
	return err
}

// Remove deletes a file or a tree as the confined user.
func (s *Sandbox) Remove(path string) error {
	_, err := s.first.Order(request{Remove: path})
	return err
}

// Socket returns a new socket that belongs to the sandbox's network.
func (s *Sandbox) Socket(domain, kind int) (*os.File, error) {
	files, err := s.first.Order(request{Socket: &SocketKind{domain, kind}})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Signal signals every program in the sandbox.
func (s *Sandbox) Signal(sig unix.Signal) { _, _ = s.first.Order(request{Signal: sig}) }

// End kills everything in the sandbox and waits until it is gone. Root stays open.
func (s *Sandbox) End() {
	_ = s.first.Process.Kill()
	_ = s.first.Wait() // It only reports the kill, or an earlier end.
}

// Close ends the sandbox and frees it.
func (s *Sandbox) Close() error {
	s.End()
	closeFiles(s.Root, s.Listener)
	return s.first.Close()
}
