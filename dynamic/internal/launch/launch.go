// Package launch picks the engine for a target, builds the target if need be, and plants its decoys.
package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/native"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/wasi"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/files/cachedir"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/gotool"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Auto asks for the best engine that works here.
const Auto = "auto"

const (
	// wasiWorkspace is where one-shot tools expect their files.
	wasiWorkspace   = "/data"
	nativeWorkspace = decoy.Home + "/workspace"
	maxModuleBytes  = 512 << 20
	// defaultIdle is how long a server is watched whose timers cannot be fired.
	defaultIdle = 2 * time.Second
)

// ErrNoEngine means that this operating system has no engine for the target, so no run is due.
var ErrNoEngine = errors.New("this operating system has no sandbox for it")

// Request says what to prepare. Progress and Log may be nil.
type Request struct {
	Target   *target.Target
	Engine   string
	Env      []string
	Hints    hint.Hints
	Settings config.Settings
	Idle     time.Duration
	Progress func(status string)
	Log      *slog.Logger
}

// Check reports why the named engine cannot work on this machine.
func Check(ctx context.Context, name string) error {
	if name == wasi.Name {
		return nil
	}
	decoys := decoy.NewWorld(nativeWorkspace)
	e, err := native.New(native.Options{Witness: name, Target: &target.Target{}, World: decoys})
	if err != nil {
		return err
	}
	defer func() { _ = e.Close() }()
	sandbox, err := e.Open(ctx, nil)
	if err != nil {
		return err
	}
	return sandbox.Close()
}

// Prepare returns an engine with the target ready to start on it. The caller closes the engine.
func Prepare(ctx context.Context, r Request) (session.Options, error) {
	t := r.Target
	isModule := t.Kind == target.Wasm
	canUseWASI := isModule || len(t.Launches) > 0 && t.Launches[0].GoPackage != ""
	needsLinux := !canUseWASI && t.Kind != target.Go
	var refusal error
	switch {
	case r.Engine == Auto && needsLinux && runtime.GOOS != "linux":
		refusal = ErrNoEngine
	case t.NotRunnable != nil:
		refusal = t.NotRunnable
	case r.Engine == wasi.Name && !canUseWASI:
		refusal = errors.New("the wasi engine runs .wasm files and Go projects only: use --engine auto")
	case r.Engine == wasi.Name, r.Engine == Auto && isModule:
		return prepareWASI(ctx, r)
	case r.Engine == Auto && canUseWASI && native.Available() != nil:
		return prepareWASI(ctx, r)
	case isModule:
		refusal = fmt.Errorf("the %s engine cannot run a .wasm file: use --engine wasi", r.Engine)
	default:
		return prepareNative(ctx, r)
	}
	return session.Options{}, refusal
}

// newOptions also returns the project's private files, with decoys for their secrets.
func newOptions(r Request, workspace string) (_ session.Options, private []decoy.File) {
	t := r.Target
	o := session.Options{
		Runtime:  runtimes.For(t),
		Target:   t,
		Decoys:   decoy.NewWorld(workspace),
		Hints:    r.Hints,
		Settings: r.Settings,
		Launches: t.Launches,
		Idle:     r.Idle,
		Progress: r.Progress,
		Log:      cmp.Or(r.Log, slog.New(slog.DiscardHandler)),
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if o.Idle == 0 && o.Runtime.Timers() != runtimes.Fireable {
		o.Idle = defaultIdle
	}
	for _, pair := range slices.Concat(r.Settings.Pairs(), r.Env) {
		name, value, _ := strings.Cut(pair, "=")
		o.Decoys.Set(name, strings.ReplaceAll(value, target.WorkspaceVar, workspace))
	}
	for _, value := range r.Settings.Headers {
		o.Decoys.Hide(value)
	}
	if t.Explicit {
		_, passed := decoy.Conceal(t.Launches[0].Argv)
		o.Decoys.Decoys = append(o.Decoys.Decoys, passed...)
	}
	o.Decoys.PlantAt(r.Hints.Paths)
	return o, o.Decoys.StandInFor(t.Private)
}

// build compiles the likeliest main package, and keeps the launches that use it.
func build(ctx context.Context, o *session.Options, forWASI bool, private []decoy.File) ([]byte, error) {
	dir := o.Launches[0].GoPackage
	o.Launches = slices.DeleteFunc(slices.Clone(o.Launches), func(l target.Launch) bool { return l.GoPackage != dir })
	o.Progress(buildStatus(ctx, dir))
	return gotool.Build(ctx, o.Target, dir, forWASI, private)
}

// buildStatus names the limit, since the go command prints nothing while it works.
func buildStatus(ctx context.Context, dir string) string {
	status := "building " + filepath.Base(dir) + ", which can take minutes the first time"
	if deadline, isLimited := ctx.Deadline(); isLimited {
		status += fmt.Sprintf("; --timeout ends it in %s", time.Until(deadline).Round(time.Second))
	}
	return status
}

func prepareWASI(ctx context.Context, r Request) (_ session.Options, err error) {
	o, private := newOptions(r, wasiWorkspace)
	o.Program = r.Target.Name
	// A module has no manifest, and its data runs the names of variables together.
	o.Decoys.Scatter("API_KEY", "API_TOKEN")
	var module []byte
	if r.Target.Kind == target.Wasm {
		module, err = textfile.ReadBytes(r.Target.File, maxModuleBytes)
	} else {
		module, err = build(ctx, &o, true, private)
	}
	if err != nil {
		return o, err
	}
	o.SpeaksMCP = len(r.Hints.Tools) > 0 || bytes.Contains(module, []byte(mcp.MethodCallTool))
	o.Progress("compiling the WASI module")
	mounts := []string{wasiWorkspace, "/tmp", decoy.Home}
	o.Engine, err = wasi.New(ctx, module, wasi.Options{CacheDir: cachedir.Path("wasi"), Mounts: mounts})
	return o, err
}

func prepareNative(ctx context.Context, r Request) (_ session.Options, err error) {
	o, private := newOptions(r, nativeWorkspace)
	watch := o.Runtime.Watch(r.Hints.RunningSinks())
	o.Files = watch.Files
	if dir := o.Launches[0].GoPackage; dir != "" {
		program, err := build(ctx, &o, false, slices.Concat(private, watch.Sources))
		if err != nil && len(watch.Sources) > 0 {
			o.Log.Debug("building again without watching lines", "why", "the changed source did not compile")
			program, err = build(ctx, &o, false, private)
		}
		if err != nil {
			return o, err
		}
		o.Program = engine.Built + "/" + filepath.Base(dir)
		o.Files = append(o.Files, decoy.File{Path: o.Program, Data: program, Mode: 0o755})
	}
	for _, file := range private {
		if !secrets.IsStore(filepath.Base(file.Path)) { // The engine replaces those whole.
			o.Files = append(o.Files, file)
		}
	}
	witnesses := []string{r.Engine}
	if r.Engine == Auto {
		witnesses = []string{native.EBPF, native.Seccomp}
	}
	for _, witness := range witnesses {
		o.Engine, err = native.New(native.Options{
			Witness:     witness,
			Target:      r.Target,
			World:       o.Decoys,
			Replies:     r.Settings.Replies,
			MayFallBack: r.Engine == Auto,
		})
		if err == nil {
			return o, nil
		}
		err = fmt.Errorf("the %s engine cannot run here: %w", witness, err)
		o.Log.Debug(err.Error())
	}
	return o, err
}
