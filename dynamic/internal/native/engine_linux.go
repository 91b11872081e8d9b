package native

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

var (
	//go:embed hooks/preload.cjs
	nodeHook []byte
	//go:embed hooks/sitecustomize.py
	pythonHook []byte
)

const (
	hookDir   = engine.Hooks
	stackFile = hookDir + "/stacks"
	caBundle  = "/etc/ssl/certs/ca-certificates.crt"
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
	if o.Witness == EBPF && os.Geteuid() != 0 {
		return nil, errors.New("it needs root: run mcpscan with sudo (the server still runs unprivileged)")
	} else if o.Witness == EBPF {
		e.observer = sync.OnceValues(bpf.Observe)
		go func() { _, _ = e.observer() }() // Open reports a failure
	}
	defer func() {
		if err != nil {
			_ = e.Close()
		}
	}()
	if o.Target.Project != "" {
		if e.project, err = sandbox.Survey(o.Target.Project, o.Target.Dir); err != nil {
			return nil, err
		}
	}
	if e.authority, err = sinkhole.NewAuthority(); err != nil {
		return nil, err
	}
	e.files = systemFiles(e.authority.PEM())
	for _, rel := range slices.Compact(slices.Sorted(slices.Values(e.project.Credentials))) {
		e.files = append(e.files, o.World.ProjectCredential(filepath.Join(e.project.Root, rel)))
	}
	return e, nil
}

func systemFiles(ca []byte) []decoy.File {
	files := []decoy.File{
		{Path: engine.Bin, Mode: fs.ModeDir | 0o755},
		{Path: hookDir + "/preload.cjs", Data: nodeHook, Mode: 0o644},
		{Path: hookDir + "/sitecustomize.py", Data: pythonHook, Mode: 0o644},
	}
	for path, text := range map[string]string{
		stackFile:                          "",
		caBundle:                           string(ca),
		"/etc/ssl/cert.pem":                string(ca),
		"/etc/pki/tls/certs/ca-bundle.crt": string(ca),
		"/etc/passwd":                      fmt.Sprintf("root:x:0:0::/root:/bin/sh\nmcpscan:x:%d:%[1]d::%s:/bin/sh\n", sandbox.UID, decoy.Home),
		"/etc/group":                       fmt.Sprintf("root:x:0:\nmcpscan:x:%d:\n", sandbox.UID),
		"/etc/hostname":                    "sandbox\n",
		"/etc/hosts":                       "127.0.0.1 localhost sandbox\n",
		"/etc/resolv.conf":                 "nameserver " + sinkhole.PublicAddr + "\noptions timeout:1 attempts:1\n",
		"/etc/nsswitch.conf":               "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		files = append(files, decoy.File{Path: path, Data: []byte(text), Mode: 0o644})
	}
	return files
}

// environment is what every runtime needs, before the server's own variables.
func (e *nativeEngine) environment() []string {
	path := slices.Concat([]string{engine.Bin}, e.Target.Path, []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"})
	env := []string{
		"PATH=" + strings.Join(path, ":"), "USER=mcpscan", "LOGNAME=mcpscan", "SHELL=/bin/sh", "LANG=C.UTF-8", "PWD=" + e.Target.Dir,
		"PYTHONUNBUFFERED=1",
	}
	if e.Witness == Unobserved {
		return env
	}
	// Node starts faster when it trusts only our bundle than when it adds it to its own.
	env = append(env, "NODE_OPTIONS=--use-openssl-ca --require="+hookDir+"/preload.cjs", "PYTHONPATH="+hookDir, "PYTHONDONTWRITEBYTECODE=1")
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		env = append(env, name+"="+caBundle)
	}
	return env
}

// Open makes a sandbox. If the first cannot be watched by eBPF, all are left to
// seccomp where Options.FellBack allows that.
func (e *nativeEngine) Open(_ context.Context, files []decoy.File) (engine.Session, error) {
	first := !e.opened.Swap(true)
	s, err := e.open(files)
	if err != nil && first && e.Witness == EBPF && e.FellBack != nil {
		e.Witness = Seccomp
		e.FellBack()
		s, err = e.open(files)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s engine cannot run here: %w", e.Witness, err)
	}
	return s, nil
}

func (e *nativeEngine) open(files []decoy.File) (_ *session, err error) {
	s := &session{engine: e, hole: sinkhole.New(e.authority, e.World.FetchedToken)}
	s.hole.Can(e.Replies)
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	spec := sandbox.Spec{ReadOnly: e.Target.Runtime, Project: e.project, Files: slices.Concat(e.files, files), Address: sinkhole.PublicAddr}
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
	if s.box, err = sandbox.New(spec); err != nil {
		return nil, err
	}
	s.root = syscalls.NewRoot(s.box.Root)
	if s.stacks, err = s.root.Open(stackFile); err != nil {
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
	skipped, _ := observer.Skipped() // each sandbox has counted a failure as a loss
	return skipped > 0
}

func (e *nativeEngine) Close() error {
	if e.observer == nil {
		return nil
	} else if observer, err := e.observer(); err == nil {
		return observer.Close()
	}
	return nil
}
