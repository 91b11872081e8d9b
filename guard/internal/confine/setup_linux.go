package confine

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// This file sets up a backend, before any server is in it.

func prepare(spec Spec) (*Process, error) {
	switch cmp.Or(spec.Backend, Auto) {
	case Auto:
		if p, err := build(spec, LSM); err == nil {
			return p, nil
		}
		fallthrough
	case Landlock:
		return build(spec, Landlock)
	case LSM:
		p, err := build(spec, LSM)
		if err != nil {
			return nil, fmt.Errorf("%w. BPF LSM needs root and Linux 5.17 or later "+
				"with `bpf` in the `lsm=` boot parameter; the %s backend needs neither", err, Landlock)
		}
		return p, nil
	}
	return nil, fmt.Errorf("there is no backend %q: use %s, %s or %s", spec.Backend, Auto, LSM, Landlock)
}

// build sets up everything but the server itself.
func build(spec Spec, backend string) (*Process, error) {
	if backend == LSM && os.Geteuid() != 0 {
		return nil, errors.New("this is not root")
	} else if backend == Landlock {
		if err := checkLandlock(); err != nil {
			return nil, err
		}
	}
	p := &Process{
		backend: backend,
		wanted:  newPlan(spec),
		reports: &reports{deliver: spec.Refused},
		first:   sandbox.NewFirst(firstName),
		done:    make(chan struct{}),
	}
	p.enforced = p.wanted
	if spec.Audit {
		p.enforced = p.wanted.lenient()
	}
	p.relay = newRelay(spec, p.reports)
	p.cleanUps = append(p.cleanUps, p.relay.close)
	enforcer, err := p.launch(spec)
	if err != nil {
		p.cleanUp()
		return nil, err
	}
	err = p.setUp(enforcer)
	go p.watch()
	if err != nil {
		p.Kill()
		return nil, sandbox.Explain(fmt.Errorf("confine the server: %w", err))
	}
	return p, nil
}

func (p *Process) launch(spec Spec) (enforcer *bpf.Enforcer, err error) {
	if p.backend == LSM {
		enforcer, err = p.loadLSM()
		if err != nil {
			return nil, err
		}
	}
	if err := p.wanted.prepareTmp(p.first.UID, p.first.GID); err != nil {
		return nil, err
	}
	for _, stream := range []*os.File{spec.Stdin, spec.Stdout, spec.Stderr} {
		chownPipe(stream, p.first.UID)
	}
	// A nil file in an interface would not count as absent.
	if spec.Stdin != nil {
		p.first.Stdin = spec.Stdin
	}
	if spec.Stdout != nil {
		p.first.Stdout = spec.Stdout
	}
	if spec.Stderr != nil {
		p.first.Stderr = spec.Stderr
	}
	return enforcer, p.first.Launch()
}

// chownPipe lets the server's user open a pipe of root's again, as /dev/stderr does.
func chownPipe(stream *os.File, uid int) {
	if stream == nil || os.Geteuid() != 0 {
		return
	}
	var fs unix.Statfs_t
	if unix.Fstatfs(int(stream.Fd()), &fs) == nil && fs.Type == unix.PIPEFS_MAGIC {
		_ = stream.Chown(uid, -1) // The descriptor itself works either way.
	}
}

func (p *Process) loadLSM() (*bpf.Enforcer, error) {
	cgroup, err := sandbox.NewCgroup()
	if err != nil {
		return nil, err
	}
	p.cleanUps = append(p.cleanUps, func() { _ = cgroup.Remove() }) // The next run clears what is left.
	dir, err := os.Open(cgroup.Dir)
	if err != nil {
		return nil, err
	}
	p.cleanUps = append(p.cleanUps, func() { _ = dir.Close() })
	p.first.SysProcAttr.UseCgroupFD, p.first.SysProcAttr.CgroupFD = true, int(dir.Fd())
	rights := func(file string) (enforced, wanted bpf.Rights) {
		return p.enforced.rights(file), p.wanted.rights(file)
	}
	enforcer, err := bpf.LoadEnforcer(cgroup.ID, bpf.Rules{Paths: p.wanted.paths(), Rights: rights})
	if err != nil {
		return nil, err
	}
	p.cleanUps = append(p.cleanUps, func() { _ = enforcer.Close() })
	p.drains = append(p.drains, func() { enforcer.Drain(p.reportFile) })
	return enforcer, nil
}

func (p *Process) setUp(enforcer *bpf.Enforcer) error {
	hostname, _ := os.Hostname()
	s := setup{Filter: newFilter(p.backend, p.enforced.anyProgram)}
	s.View.Keep = p.wanted.shown
	s.View.Files = map[string]string{
		"/etc/hosts":       fmt.Sprintf("%s localhost %s\n", loopback, hostname),
		"/etc/resolv.conf": fmt.Sprintf("nameserver %s\n", loopback),
	}
	if !p.wanted.sharedTmp {
		s.View.Private = []string{"/tmp"}
	}
	if p.backend == Landlock {
		s.Landlock = p.enforced.landlockRules()
	}
	files, err := p.first.Order(order{Setup: &s})
	if err != nil {
		return err
	}
	root, datagrams, listener := files[0], files[1], files[2]
	p.cleanUps = append(p.cleanUps, func() { _, _ = root.Close(), datagrams.Close() })
	raw, err := datagrams.SyscallConn()
	if err != nil {
		return err
	}
	p.drains = append(p.drains, func() { p.drainDatagrams(raw) })

	super := p.newSupervisor(root, s.Landlock)
	ready, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		super.serve(listener, ready)
	}()
	p.cleanUps = append(p.cleanUps, func() { <-ended })
	if err := errors.Join(<-ready, p.answerDNS(netip.AddrPortFrom(loopback, dnsPort))); err != nil || enforcer == nil {
		return err
	}
	links, err := enforcer.Attach()
	if err == nil {
		_, err = p.first.Order(order{Hold: true}, links...)
	}
	return err
}

func (p *Process) newSupervisor(root *os.File, landlock map[string]uint64) *supervisor {
	super := &supervisor{
		Process: p,
		root:    syscalls.NewRoot(root),
		calls:   heldCalls(p.backend),
		direct:  map[string]uint64{},
	}
	for file, rights := range landlock {
		// A single file's inode changes whenever it is replaced.
		if st := super.root.Stat(file); rights&landlockRead == landlockRead && st.Mode&unix.S_IFMT != unix.S_IFREG {
			super.direct[file] = st.Ino
		}
	}
	for _, file := range p.enforced.loaders {
		if info, err := os.Stat(file); err == nil && p.enforced.rights(file)&bpf.Run == 0 {
			super.loaders = append(super.loaders, info)
		}
	}
	return super
}
