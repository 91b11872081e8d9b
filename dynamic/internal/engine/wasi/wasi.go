// Package wasi runs a WASI Preview 1 module in a sandbox that needs no
// privilege and works on every operating system.
//
// wazero runs the code and supplies arguments, clocks and randomness. Files and
// streams are ours, and exist only in memory: wazero's directory mounts are not a
// jail, it refuses some paths before a file system could record them, and its
// standard input cannot be polled on every system.
package wasi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// maxPages is 512 MiB.
	maxPages = 8192
	// dataDir is where one-shot tools expect their files.
	dataDir = "/data"
)

// Options configures an engine.
type Options struct {
	// CacheDir keeps compiled code between scans. With "" nothing is kept.
	CacheDir string
	// Mounts lists the directories that exist for a guest and that it may use
	// freely. Descriptor 3 is /data if that is among them, or else the first.
	Mounts []string
}

type wasiEngine struct {
	runtime wazero.Runtime
	cache   wazero.CompilationCache
	module  wazero.CompiledModule
	mounts  []string
	// isGo is set for a module that the Go toolchain built.
	isGo bool
}

// New compiles a module, once for all of the engine's sessions.
func New(ctx context.Context, module []byte, o Options) (engine.Engine, error) {
	switch {
	case len(module) < 8 || string(module[:4]) != "\x00asm":
		return nil, errors.New(`not a WebAssembly module: it does not start with "\0asm"; ` +
			"give the .wasm file that the build produced")
	case module[6] == 1:
		return nil, errors.New("this is a WebAssembly component, and only core modules run here: " +
			"build it for WASI Preview 1 (wasm32-wasip1)")
	}
	e := &wasiEngine{isGo: bytes.Contains(module[:min(len(module), 256)], []byte("go:buildid"))}
	for _, mount := range o.Mounts {
		if !path.IsAbs(mount) {
			return nil, fmt.Errorf("mount %q is not an absolute path", mount)
		}
		e.mounts = append(e.mounts, path.Clean(mount))
	}
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(maxPages).WithCloseOnContextDone(true)
	if o.CacheDir != "" {
		// A cache that cannot be opened costs only time.
		if cache, err := wazero.NewCompilationCacheWithDir(o.CacheDir); err == nil {
			e.cache = cache
			config = config.WithCompilationCache(cache)
		}
	}
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := e.compile(ctx, module); err != nil {
		_ = e.Close()
		return nil, err
	}
	return e, nil
}

func (e *wasiEngine) compile(ctx context.Context, module []byte) error {
	host, err := instantiateHost(ctx, e.runtime)
	if err != nil {
		return fmt.Errorf("setting up WASI: %w", err)
	}
	e.module, err = e.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module)
	if err != nil {
		return fmt.Errorf("the WebAssembly module cannot be compiled: %w", err)
	}
	if start := e.module.ExportedFunctions()["_start"]; start == nil || len(start.ParamTypes()) > 0 {
		return errors.New("the module exports no _start function, so it is a library: build it as a WASI command")
	}
	if unknown := unknownImports(e.module, host); len(unknown) > 0 {
		const shown = 5
		if len(unknown) > shown {
			unknown = append(unknown[:shown], fmt.Sprintf("%d more", len(unknown)-shown))
		}
		return fmt.Errorf("the module imports %s, which WASI Preview 1 does not provide: "+
			"build it for wasm32-wasip1 with no host extensions", strings.Join(unknown, ", "))
	}
	return nil
}

func unknownImports(module wazero.CompiledModule, host api.Module) (unknown []string) {
	provided := host.ExportedFunctionDefinitions()
	for _, f := range module.ImportedFunctions() {
		from, name, _ := f.Import()
		ours := provided[name]
		if from != host.Name() || ours == nil || !sameSignature(ours, f) {
			unknown = append(unknown, fmt.Sprintf("%.80q", from+"."+name))
		}
	}
	for _, m := range module.ImportedMemories() {
		from, name, _ := m.Import()
		unknown = append(unknown, fmt.Sprintf("%.80q", from+"."+name))
	}
	return unknown
}

func sameSignature(a, b api.FunctionDefinition) bool {
	return slices.Equal(a.ParamTypes(), b.ParamTypes()) && slices.Equal(a.ResultTypes(), b.ResultTypes())
}

// Name is the engine's.
const Name = "wasi"

func (e *wasiEngine) Capabilities() engine.Capabilities {
	return engine.Capabilities{
		Name:    Name,
		OneShot: true,
		// The module is compiled before it starts, so this can be short.
		StartTimeout: 5 * time.Second,
		Unexamined: []trace.Gap{{
			What: "flaws that start a program or use the network, such as command-injection and request-forgery",
			Why:  "WASI has no processes or sockets",
		}},
	}
}

func (e *wasiEngine) Open(_ context.Context, files []decoy.File) (engine.Sandbox, error) {
	s := &session{engine: e, fileSystem: newFileSystem(e.mounts)}
	if err := s.Plant(files...); err != nil {
		return nil, err
	}
	return s, nil
}

func (e *wasiEngine) Close() error {
	err := e.runtime.Close(context.Background())
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(context.Background()))
	}
	return err
}

// session gets Plant, Remove, Exists and Drain from its file system.
type session struct {
	*fileSystem
	engine    *wasiEngine
	processes []*process
	closed    bool
}

func (s *session) Start(ctx context.Context, cmd engine.Command) (engine.Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.closed {
		return nil, errors.New("the sandbox is closed")
	}
	p := start(ctx, s.engine, s.fileSystem, cmd)
	s.processes = append(slices.DeleteFunc(s.processes, (*process).ended), p)
	return p, nil
}

func (s *session) Close() error {
	for _, p := range s.processes {
		p.Kill()
	}
	s.processes = nil
	s.closed = true
	return nil
}
