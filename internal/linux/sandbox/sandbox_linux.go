package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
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

	init *exec.Cmd
	log  bytes.Buffer

	mu   sync.Mutex
	wire *Wire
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
	if syscalls.Arch == 0 {
		return nil, errors.New("the native sandbox supports only amd64 and arm64")
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "control")
	s := &Sandbox{}
	if s.wire, err = newWire(os.NewFile(uintptr(pair[0]), "control")); err == nil {
		err = s.startInit(spec, theirs)
	}
	_ = theirs.Close()
	if err != nil {
		if s.wire != nil {
			_ = s.wire.conn.Close()
		}
		return nil, Explain(fmt.Errorf("create namespaces: %w", err))
	}
	files, err := s.order(request{Setup: &spec})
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

func (s *Sandbox) startInit(spec Spec, control *os.File) error {
	attr := &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID |
			unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
	}
	if os.Geteuid() == 0 {
		// Mapping every id lets set-up reach a project of any owner. The first
		// process gives root up before anything else runs.
		attr.UidMappings, attr.GidMappings = identity("uid_map"), identity("gid_map")
		attr.GidMappingsEnableSetgroups = true
	} else {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: UID, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: UID, HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	}
	if spec.Cgroup != "" {
		dir, err := os.Open(spec.Cgroup)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
		attr.UseCgroupFD, attr.CgroupFD = true, int(dir.Fd())
	}
	s.init = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{initName}, Env: []string{"GOMAXPROCS=2"}, Dir: "/",
		Stderr: &s.log, ExtraFiles: []*os.File{control}, SysProcAttr: attr,
	}
	return s.init.Start()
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

func (s *Sandbox) order(r request) ([]*os.File, error) {
	return s.exchange(r, &response{})
}

func (s *Sandbox) exchange(r request, reply *response) ([]*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.wire.conn.SetDeadline(time.Now().Add(orderTimeout))
	var files []*os.File
	err := s.wire.Send(r)
	if err == nil {
		files, err = s.wire.Receive(reply)
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox is gone: %w", err)
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return files, nil
}

// Breaches lists the limits that programs have run into so far.
func (s *Sandbox) Breaches() []Breach {
	var reply response
	if _, err := s.exchange(request{Breaches: true}, &reply); err != nil {
		return []Breach{{Text: err.Error(), Lasting: true}}
	}
	return reply.Breaches
}

// Running reports whether any program has a thread that is running or waiting its turn.
func (s *Sandbox) Running() bool {
	var reply response
	_, _ = s.exchange(request{Running: true}, &reply) // nothing runs in a sandbox that is gone
	return reply.Running
}

// Plant creates files as the confined user.
func (s *Sandbox) Plant(files ...decoy.File) error {
	if len(files) == 0 {
		return nil
	}
	_, err := s.order(request{Plant: files})
	return err
}

// Remove deletes a file or a tree as the confined user.
func (s *Sandbox) Remove(path string) error {
	_, err := s.order(request{Remove: path})
	return err
}

// Socket returns a new socket that belongs to the sandbox's network.
func (s *Sandbox) Socket(domain, kind int) (*os.File, error) {
	files, err := s.order(request{Socket: &socketKind{domain, kind}})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Signal signals every program in the sandbox.
func (s *Sandbox) Signal(sig unix.Signal) { _, _ = s.order(request{Signal: sig}) }

// End kills everything in the sandbox and waits until it is gone. Root stays open.
func (s *Sandbox) End() {
	_ = s.init.Process.Kill()
	_ = s.init.Wait() // reports the kill, or that it has ended before
}

// Close ends the sandbox and frees it.
func (s *Sandbox) Close() error {
	s.End()
	for _, f := range []*os.File{s.Root, s.Listener} {
		if f != nil {
			_ = f.Close()
		}
	}
	return s.wire.conn.Close()
}

// Command is a program to run in a sandbox.
type Command struct {
	Argv, Env []string
	Dir       string
}

// Process is a program in a sandbox.
type Process struct {
	sandbox       *Sandbox
	stdin, stdout *os.File
	done          chan struct{}
	status        string
}

// Start runs a program, and copies its standard error to stderr.
func (s *Sandbox) Start(cmd Command, stderr io.Writer) (*Process, error) {
	files, err := s.order(request{Start: &cmd})
	if err != nil {
		return nil, err
	}
	p := &Process{sandbox: s, stdin: files[0], stdout: files[1], done: make(chan struct{})}
	go p.wait(files[2], files[3], stderr)
	return p, nil
}

func (p *Process) wait(errors, status *os.File, stderr io.Writer) {
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(stderr, errors)
		_ = errors.Close()
		close(copied)
	}()
	text, _ := io.ReadAll(status)
	_ = status.Close()
	if p.status = string(text); p.status == "" {
		p.status = "its sandbox ended"
	}
	// A child that it left behind may hold the pipes open for ever.
	deadline := time.Now().Add(300 * time.Millisecond)
	_ = p.stdout.SetReadDeadline(deadline)
	_ = errors.SetReadDeadline(deadline)
	<-copied
	close(p.done)
}

// Stdin is the program's standard input.
func (p *Process) Stdin() io.WriteCloser { return p.stdin }

// Stdout is the program's standard output.
func (p *Process) Stdout() io.Reader { return p.stdout }

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Success is the Status of a program that ended well.
const Success = "exit status 0"

// Status says how the program ended.
func (p *Process) Status() string { return p.status }

// Terminate asks every program in the sandbox to stop.
func (p *Process) Terminate() { p.sandbox.Signal(unix.SIGTERM) }

// Kill ends every program in the sandbox, and waits for that.
func (p *Process) Kill() {
	if _, err := p.sandbox.order(request{Signal: unix.SIGKILL}); err != nil {
		_ = p.sandbox.init.Process.Kill()
	}
	<-p.done
	_ = p.stdin.Close()
	_ = p.stdout.Close()
}
