package contained

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/mcpscan/mcpscan/dynamic/internal/contained/packages"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/native"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Recorder does a job in this machine's own sandbox.
type Recorder func(context.Context, Job, Listener) (*trace.Trace, *trace.Call, error)

// Serve is the container's side: it reads one order and writes its answer.
func Serve(ctx context.Context, version string, in io.Reader, out io.Writer, record Recorder) error {
	var writing sync.Mutex
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false) // The judge searches replies as they were sent.
	write := func(m message) error {
		writing.Lock()
		defer writing.Unlock()
		return encoder.Encode(m)
	}
	tell := func(m message) { _ = write(m) } // If nobody listens, the input ends too.

	decoder := gob.NewDecoder(in)
	o, err := readOrder(decoder, version)
	if err != nil {
		return write(message{Answer: &answer{Error: err.Error()}})
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		reason := "the scan was ended"
		_ = decoder.Decode(&reason) // An input that just ends gives none.
		stop(errors.New(reason))
	}()

	l := Listener{Progress: func(status string) { tell(message{Progress: status}) }, Log: slog.New(slog.DiscardHandler)}
	if o.Job != nil && o.Job.Debug {
		l.Log = slog.New(forwarder{send: tell})
	}
	got, err := carryOut(ctx, o, l, func(job Job) (*trace.Trace, *trace.Call, error) {
		tell(message{Started: true})
		return record(ctx, job, l)
	})
	if err != nil {
		got = answer{Error: err.Error()}
	}
	return write(message{Answer: &got})
}

// readOrder refuses the order of another version, whose rules would not be the ones that are probed here.
func readOrder(decoder *gob.Decoder, version string) (o order, _ error) {
	var theirs string
	if err := decoder.Decode(&theirs); err != nil {
		return o, err
	}
	if theirs != version {
		return o, fmt.Errorf("the image holds mcpscan %s, and this is %s: name an image of the same version "+
			"with --image, or build one with `--build-arg VERSION=%[2]s`", version, theirs)
	}
	var shape string
	if err := decoder.Decode(&shape); err != nil || shape != shapeOfOrder() {
		return o, fmt.Errorf("the image holds another build of mcpscan %s: build it again from this source", version)
	}
	err := decoder.Decode(&o)
	return o, err
}

func carryOut(
	ctx context.Context, o order, l Listener, record func(Job) (*trace.Trace, *trace.Call, error),
) (got answer, err error) {
	store := packages.Store(packagesDir)
	if len(o.Fetch) > 0 {
		for _, p := range o.Fetch {
			l.Progress("fetching " + p.String() + " for Linux")
			if err := store.Fetch(ctx, p); err != nil {
				got.Gaps = append(got.Gaps, trace.Gap{What: "the Linux build of " + p.String(), Why: err.Error()})
			}
		}
		return got, nil
	}
	if err := native.Available(); err != nil {
		return got, fmt.Errorf("the container allows no sandbox: %w", err)
	}
	if o.Job == nil {
		return got, nil
	}
	linked, err := adapt(ctx, o.Job.Target, store)
	if err != nil || o.MayAsk && len(linked.Lacking) > 0 {
		return answer{Lacks: linked.Lacking}, err
	}
	for _, p := range linked.Displaced {
		const why = "the project has several versions of that package, and only one can be laid over it"
		got.Gaps = append(got.Gaps, trace.Gap{What: "the Linux build of " + p.String(), Why: why})
	}
	got.Trace, got.Made, err = record(*o.Job)
	return got, err
}
