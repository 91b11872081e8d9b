package dynamic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/native"
	"github.com/mcpscan/mcpscan/dynamic/internal/wasi"
	"github.com/mcpscan/mcpscan/internal/files/cachedir"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/gotool"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	auto       = "auto"
	wasiEngine = "wasi"
	// wasiWorkspace is where one-shot tools expect their files.
	wasiWorkspace   = "/data"
	nativeWorkspace = decoy.Home + "/workspace"
	maxModuleBytes  = 512 << 20
)

// stage is an engine with the target ready to start on it.
type stage struct {
	driver.Options
	engine string
	// settings are the project's private files, with decoys for their secrets.
	settings []decoy.File
}

func (s *stage) close() { _ = s.Engine.Close() } // the run's result does not depend on it

// Check reports why the named engine cannot work on this machine.
func Check(ctx context.Context, name string) error {
	if name == wasiEngine {
		return nil
	}
	e, err := native.New(native.Options{Witness: name, Target: &target.Target{}, World: decoy.NewWorld(nativeWorkspace)})
	if err != nil {
		return err
	}
	defer func() { _ = e.Close() }()
	session, err := e.Open(ctx, nil)
	if err != nil {
		return err
	}
	return session.Close()
}

func prepare(ctx context.Context, t *target.Target, o Options) (*stage, error) {
	portable := t.Kind == target.Wasm || len(t.Launches) > 0 && t.Launches[0].GoPackage != ""
	switch {
	case o.Engine == auto && !portable && t.Kind != target.Go && runtime.GOOS != "linux":
		return nil, ErrNoEngine
	case t.NotRunnable != nil:
		return nil, t.NotRunnable
	case o.Engine == wasiEngine && !portable:
		return nil, errors.New("the wasi engine runs .wasm files and Go projects only: use --engine auto")
	case o.Engine == wasiEngine, o.Engine == auto && (t.Kind == target.Wasm || portable && native.Available() != nil):
		return prepareWASI(ctx, t, o)
	case t.Kind == target.Wasm:
		return nil, fmt.Errorf("the %s engine cannot run a .wasm file: use --engine wasi", o.Engine)
	}
	return prepareNative(ctx, t, o)
}

func newStage(t *target.Target, o Options, workspace string) *stage {
	s := &stage{Options: driver.Options{Target: t, World: decoy.NewWorld(workspace), Hints: o.Hints, Launches: t.Launches, Idle: o.Idle, Progress: o.Progress, Settings: o.Settings}}
	if s.Progress == nil {
		s.Progress = func(string) {}
	}
	if s.Idle == 0 && t.Kind != target.Node { // Node's timers are brought forward instead
		s.Idle = 2 * time.Second
	}
	for _, pair := range slices.Concat(o.Settings.Pairs(), o.Env) {
		name, value, _ := strings.Cut(pair, "=")
		s.World.Set(name, strings.ReplaceAll(value, target.WorkspaceVar, workspace))
	}
	if t.Explicit {
		_, passed := decoy.Conceal(t.Launches[0].Argv)
		s.World.Decoys = append(s.World.Decoys, passed...)
	}
	s.World.PlantAt(o.Hints.Paths)
	s.settings = s.World.StandInFor(t.Private)
	return s
}

// build compiles the likeliest main package, and keeps the launches that use it.
func (s *stage) build(ctx context.Context, forWASI bool) ([]byte, error) {
	dir := s.Launches[0].GoPackage
	s.Launches = slices.DeleteFunc(slices.Clone(s.Launches), func(l target.Launch) bool { return l.GoPackage != dir })
	s.Progress("building " + dir)
	return gotool.Build(ctx, s.Target, dir, forWASI, s.settings)
}

func prepareWASI(ctx context.Context, t *target.Target, o Options) (_ *stage, err error) {
	s := newStage(t, o, wasiWorkspace)
	s.engine, s.WASI, s.Program = wasiEngine, true, t.Name
	// A module has no manifest, and its data runs the names of variables together.
	s.World.Scatter("API_KEY", "API_TOKEN")
	var module []byte
	if t.Kind == target.Wasm {
		module, err = textfile.ReadBytes(t.File, maxModuleBytes)
	} else {
		module, err = s.build(ctx, true)
	}
	if err != nil {
		return nil, err
	}
	s.SpeaksMCP = len(o.Hints.Tools) > 0 || bytes.Contains(module, []byte(mcp.MethodCallTool))
	s.Progress("compiling the WASI module")
	s.Engine, err = wasi.New(ctx, module, wasi.Options{CacheDir: cachedir.Path("wasi"), Mounts: []string{wasiWorkspace, "/tmp", decoy.Home}})
	return s, err
}

func prepareNative(ctx context.Context, t *target.Target, o Options) (_ *stage, err error) {
	s := newStage(t, o, nativeWorkspace)
	if dir := s.Launches[0].GoPackage; dir != "" {
		program, err := s.build(ctx, false)
		if err != nil {
			return nil, err
		}
		s.Program = engine.Built + "/" + filepath.Base(dir)
		s.Files = []decoy.File{{Path: s.Program, Data: program, Mode: 0o755}}
	}
	for _, file := range s.settings {
		if !secrets.IsStore(filepath.Base(file.Path)) { // The engine replaces those whole.
			s.Files = append(s.Files, file)
		}
	}
	open := func(witness string) (engine.Engine, error) {
		s.engine = witness
		options := native.Options{Witness: witness, Target: t, World: s.World, Replies: o.Settings.Replies}
		if o.Engine == auto {
			options.FellBack = func() { s.engine = native.Seccomp }
		}
		e, err := native.New(options)
		if err != nil {
			return nil, fmt.Errorf("the %s engine cannot run here: %w", witness, err)
		}
		return e, nil
	}
	if o.Engine != auto {
		s.Engine, err = open(o.Engine)
	} else if s.Engine, err = open(native.EBPF); err != nil {
		s.Engine, err = open(native.Seccomp)
	}
	return s, err
}
