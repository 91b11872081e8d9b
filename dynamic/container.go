package dynamic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/mcpscan/mcpscan/dynamic/internal/contained"
	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/native"
	"github.com/mcpscan/mcpscan/dynamic/internal/launch"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Image is the image of the container engine: its Name, and the Version of mcpscan that it must hold.
type Image = contained.Image

// ContainedCommand is the command with which the container engine starts mcpscan, to call ServeContained.
const ContainedCommand = contained.Command

// CheckContainer says what the container engine would run, or why it cannot work. It pulls no image.
func CheckContainer(ctx context.Context, image Image) (runs string, _ error) {
	e, err := contained.Find(ctx, image)
	if err != nil {
		return "", err
	}
	name, isHere := e.Image()
	if !isHere {
		return "", fmt.Errorf("its image is not here yet: a scan pulls it, as does `%s pull %s`", e.Program, name)
	}
	return name + " under " + e.Program, e.Check(ctx)
}

// ServeContained is the container's side of the container engine.
func ServeContained(ctx context.Context, version string, in io.Reader, out io.Writer) error {
	return contained.Serve(ctx, version, in, out,
		func(ctx context.Context, job contained.Job, l contained.Listener) (*trace.Trace, *trace.Call, error) {
			return recordHere(ctx, job.Target, job.Single, Options{
				Engine:   native.Seccomp,
				Env:      job.Env,
				Hints:    job.Hints,
				Idle:     job.Idle,
				Settings: job.Settings.Settings,
				Progress: l.Progress,
				Log:      l.Log,
			})
		})
}

// wantsContainer reports whether the target is to run in a container, if one can be had.
func wantsContainer(t *target.Target, engine string) bool {
	if t.Kind == target.Saved || t.Kind == target.Wasm {
		return false
	}
	return engine == contained.Name || engine == launch.Auto && native.Available() != nil
}

// record runs the server here or in a container. With single it makes only that call, and returns it.
func record(
	ctx context.Context, t *target.Target, single *driver.Single, o Options,
) (*trace.Trace, *trace.Call, error) {
	if !wantsContainer(t, o.Engine) {
		return recordHere(ctx, t, single, o)
	}
	l := contained.Listener{Progress: o.Progress, Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler))}
	if l.Progress == nil {
		l.Progress = func(string) {}
	}
	e, unavailable := contained.Find(ctx, o.Image)
	if unavailable == nil && t.NotRunnable != nil {
		return nil, nil, t.NotRunnable
	}
	if unavailable == nil {
		recorded, made, err := e.Record(ctx, o.job(t, single), l)
		if !errors.As(err, new(contained.Unfit)) {
			return recorded, made, err
		}
		unavailable = err
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if o.Engine == contained.Name {
		return nil, nil, fmt.Errorf("the container engine cannot run here: %w", unavailable)
	}
	l.Log.Debug("running without a container", "why", unavailable)
	recorded, made, err := recordHere(ctx, t, single, o)
	if err != nil && !errors.Is(err, t.NotRunnable) {
		err = fmt.Errorf("%w. Nor can it run in a container, since %w", err, unavailable)
	}
	return recorded, made, err
}

func (o Options) job(t *target.Target, single *driver.Single) contained.Job {
	return contained.Job{
		Target:   t,
		Env:      o.Env,
		Hints:    o.Hints,
		Idle:     o.Idle,
		Settings: contained.Settings{Settings: o.Settings},
		Single:   single,
		Debug:    o.Log != nil,
	}
}
