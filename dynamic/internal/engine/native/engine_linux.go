package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

type nativeEngine struct {
	Options
	// observer waits for the eBPF programs, which load while the first sandbox is built.
	observer  func() (*bpf.Observer, error)
	authority *sinkhole.Authority
	project   sandbox.Project
	files     []decoy.File
	opened    atomic.Bool
}

// Available reports why this machine allows no native sandbox.
func Available() error { return sandbox.Check() }

// New prepares an engine. Its error says what this machine lacks.
func New(o Options) (_ engine.Engine, err error) {
	e := &nativeEngine{Options: o}
	if o.Witness == EBPF {
		if os.Geteuid() != 0 {
			return nil, errors.New("it needs root: run mcpscan with sudo (the server still runs unprivileged)")
		}
		e.observer = sync.OnceValues(bpf.Observe)
		go func() { _, _ = e.observer() }() // Open reports a failure.
	}
	defer func() {
		if err != nil {
			_ = e.Close()
		}
	}()
	if o.Target.Project != "" {
		e.project, err = sandbox.Survey(o.Target.Project, o.Target.Dir)
		if err != nil {
			return nil, err
		}
	}
	e.authority, err = sinkhole.NewAuthority()
	if err != nil {
		return nil, err
	}
	e.files = systemFiles(e.authority.PEM())
	for _, rel := range slices.Compact(slices.Sorted(slices.Values(e.project.Credentials))) {
		e.files = append(e.files, o.World.ProjectCredential(filepath.Join(e.project.Root, rel)))
	}
	return e, nil
}

func (e *nativeEngine) Capabilities() engine.Capabilities {
	return engine.Capabilities{Name: e.Witness, Processes: true, StartTimeout: 30 * time.Second}
}

// Open makes a sandbox. If the first cannot be watched by eBPF, all are left to
// seccomp where Options.MayFallBack allows that.
func (e *nativeEngine) Open(_ context.Context, files []decoy.File) (engine.Sandbox, error) {
	first := !e.opened.Swap(true)
	s, err := e.open(files)
	mayFallBack := first && e.Witness == EBPF && e.MayFallBack
	if err != nil && mayFallBack {
		e.Witness = Seccomp
		s, err = e.open(files)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s engine cannot run here: %w", e.Witness, err)
	}
	return s, nil
}

func (e *nativeEngine) open(files []decoy.File) (_ *session, err error) {
	s := &session{engine: e, sinkhole: sinkhole.New(e.authority, e.World.FetchedToken)}
	s.sinkhole.SetReplies(e.Replies)
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	spec := sandbox.Spec{
		ReadOnly: e.Target.Runtime,
		Project:  e.project,
		Files:    slices.Concat(e.files, files),
		Address:  sinkhole.PublicAddr,
	}
	switch e.Witness {
	case EBPF:
		s.witness = &ebpfWitness{load: e.observer}
	case Unobserved:
		s.witness = noWitness{}
	default:
		s.witness = &seccompWitness{}
	}
	if err := s.witness.prepare(&spec); err != nil {
		return nil, err
	}
	s.box, err = sandbox.New(spec)
	if err != nil {
		return nil, err
	}
	s.root = syscalls.NewRoot(s.box.Root)
	s.stacks, err = s.root.Open(runtimes.ReportFile)
	if err != nil {
		return nil, err
	}
	s.reads, err = s.root.Open(readFile)
	if err != nil {
		return nil, err
	}
	if err := s.openSinkhole(); err != nil {
		return nil, fmt.Errorf("start the sinkhole: %w", err)
	}
	return s, s.witness.watch(s.box, s.root, s.record)
}

func (e *nativeEngine) SkippedRuns() bool {
	if e.Witness != EBPF {
		return false
	}
	observer, err := e.observer()
	if err != nil {
		return false
	}
	skipped, _ := observer.Skipped() // Each sandbox has already counted a failure here as a loss.
	return skipped > 0
}

func (e *nativeEngine) Close() error {
	if e.observer == nil {
		return nil
	}
	if observer, err := e.observer(); err == nil {
		return observer.Close()
	}
	return nil
}
