package contained

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/mcpscan/mcpscan/container"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// stopTimeout is how long a container that is told to stop may take to send what it has recorded.
const stopTimeout = 30 * time.Second

// Listener is told what the container does, and what it tries and why.
type Listener struct {
	Progress func(status string)
	Log      *slog.Logger
}

// Unfit is the error of a container that did not get as far as its job, so that nothing has run.
type Unfit struct{ error }

// Check reports why no sandbox can be built in the image, by building one.
func (e *Engine) Check(ctx context.Context) error {
	silent := Listener{Progress: func(string) {}, Log: slog.New(slog.DiscardHandler)}
	_, err := e.runSandboxed(ctx, &target.Target{}, order{}, silent)
	return err
}

// Record does the job in a container, whose image it pulls if need be.
// The call that it returns is the job's single one, if that was made.
func (e *Engine) Record(ctx context.Context, job Job, l Listener) (*trace.Trace, *trace.Call, error) {
	if err := e.pull(ctx, l.Progress); err != nil {
		return nil, nil, Unfit{err}
	}
	l.Progress("starting a container")
	got, err := e.runSandboxed(ctx, job.Target, order{Job: &job, MayAsk: true}, l)
	var gaps []trace.Gap
	if err == nil && len(got.Lacks) > 0 {
		gaps = e.fetch(ctx, order{Fetch: got.Lacks}, l)
		got, err = e.runSandboxed(ctx, job.Target, order{Job: &job}, l)
	}
	if err != nil {
		return nil, nil, err
	}
	if got.Trace == nil {
		return nil, nil, errors.New("the container sent no trace")
	}
	gaps = append(gaps, got.Gaps...)
	got.Trace.Gaps = append(got.Trace.Gaps, gaps...)
	if got.Trace.Failure != "" && len(gaps) > 0 {
		got.Trace.Failure += ". It lacks " + gaps[0].What + ": " + gaps[0].Why
	}
	return got.Trace, callIn(got.Trace, got.Made), nil
}

// fetch downloads packages, and says which it could not. The server may do without those.
func (e *Engine) fetch(ctx context.Context, o order, l Listener) []trace.Gap {
	got, err := e.run(ctx, fetchOptions(), o, l)
	if err != nil {
		return []trace.Gap{{What: "the Linux builds of its packages", Why: err.Error()}}
	}
	return got.Gaps
}

// callIn returns the trace's own call in place of a copy of it.
func callIn(recorded *trace.Trace, copied *trace.Call) *trace.Call {
	if copied == nil {
		return nil
	}
	for _, run := range recorded.Runs {
		for _, call := range run.Calls {
			if call.Start == copied.Start && call.Name == copied.Name {
				return call
			}
		}
	}
	return copied
}

func (e *Engine) runSandboxed(ctx context.Context, t *target.Target, o order, l Listener) (*answer, error) {
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	profile := filepath.Join(dir, "seccomp.json")
	if err := os.WriteFile(profile, container.SeccompProfile, 0o644); err != nil {
		return nil, err
	}
	return e.run(ctx, scanOptions(t, profile), o, l)
}

// run starts a container and has it carry out the order. The container ends when its standard
// input does, so it does not outlive this process.
func (e *Engine) run(ctx context.Context, options []string, o order, l Listener) (*answer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, e.Program, append(options, e.image.reference(), Command)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, stopTimeout
	cmd.Cancel = nil // The container is told instead.
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	l.Log.Debug("starting a container", "command", cmd.String())
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	talking, endTalk := context.WithCancel(ctx)
	defer endTalk()
	sent := make(chan error, 1)
	go func() { sent <- e.send(talking, stdin, o) }()
	got, started, readErr := receive(stdout, l)
	endTalk()
	_ = stdout.Close() // After a line that made no sense, more may be on its way.
	ended := cmd.Wait()
	var err error
	switch {
	case got == nil:
		err = fmt.Errorf("%s could not run mcpscan in %s: %w",
			e.Program, e.image.reference(), complaint(cmp.Or(<-sent, ended, readErr), &stderr))
	case got.Error != "":
		err = errors.New(got.Error)
	}
	if err != nil && !started {
		err = Unfit{err}
	}
	return got, err
}

// send writes the order, and then the reason to stop once there is one.
func (e *Engine) send(ctx context.Context, stdin io.WriteCloser, o order) error {
	defer func() { _ = stdin.Close() }()
	encoder := gob.NewEncoder(stdin)
	if err := cmp.Or(encoder.Encode(e.image.Version), encoder.Encode(shapeOfOrder()), encoder.Encode(o)); err != nil {
		return err
	}
	<-ctx.Done()
	_ = encoder.Encode(context.Cause(ctx).Error()) // It may have ended by itself.
	return nil
}

// receive passes messages on until the answer comes.
func receive(stdout io.Reader, l Listener) (_ *answer, started bool, _ error) {
	decoder := json.NewDecoder(stdout)
	decoder.DisallowUnknownFields()
	for {
		var m message
		if err := decoder.Decode(&m); err != nil {
			return nil, started, err
		}
		switch {
		case m.Answer != nil:
			return m.Answer, started, nil
		case m.Started:
			started = true
		case m.Log != nil:
			m.Log.writeTo(l.Log)
		default:
			l.Progress(m.Progress)
		}
	}
}
