package native

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/linux/limit"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// What one sandbox may make us keep. Events beyond it are counted as lost.
const (
	eventOverhead = 200
	maxStackBytes = 32 << 20
)

var maxEventBytes = int(limit.Of(256 << 20))

// witness is a way of seeing a sandbox's system calls.
type witness interface {
	prepare(spec *sandbox.Spec) error
	watch(box *sandbox.Sandbox, root *syscalls.Root, receive func(syscalls.Record)) error
	// flush delivers the calls made so far, and returns how many were lost in all.
	flush() int
	// close is called once the sandbox is gone.
	close() error
}

type noWitness struct{}

func (noWitness) prepare(*sandbox.Spec) error                                         { return nil }
func (noWitness) watch(*sandbox.Sandbox, *syscalls.Root, func(syscalls.Record)) error { return nil }
func (noWitness) flush() int                                                          { return 0 }
func (noWitness) close() error                                                        { return nil }

type session struct {
	// sockets holds the sinkhole's listeners, by port.
	sockets map[int][]io.Closer

	engine   *nativeEngine
	box      *sandbox.Sandbox
	root     *syscalls.Root
	sinkhole *sinkhole.Sinkhole
	witness  witness

	stacks       *os.File
	stackBytes   int64
	reads        *os.File
	readBytes    int64
	reportedLost int
	logs         []logFile
	readers      []*reader

	mu      sync.Mutex
	events  []trace.Event
	bytes   int
	dropped int
}

func (s *session) record(r syscalls.Record) {
	e, ok := r.Event(s.root)
	if !ok || isRoutine(e) {
		return
	}
	size := eventOverhead + len(e.Path) + len(e.Asked)
	for _, arg := range e.Args {
		size += len(arg)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes += size
	if s.bytes > maxEventBytes {
		s.dropped++
		return
	}
	s.events = append(s.events, e)
}

// isRoutine reports events that say nothing of the server: our hooks' own, and
// the loader's search for libraries, which would be most of the trace.
func isRoutine(e trace.Event) bool {
	if e.Path == runtimes.ReportFile || e.Path == readFile || e.Path == "/dev/null" {
		return true
	}
	return e.Op == trace.Read && (isLoaderFile(e.Path) || strings.HasPrefix(e.Path, engine.Hooks))
}

func isLoaderFile(file string) bool {
	isLibrary := strings.HasPrefix(file, "/usr/lib/") || file == "/etc/ld.so.cache"
	return isLibrary || strings.HasPrefix(file, "/usr/share/locale/")
}

func (s *session) Drain() trace.Activity {
	s.awaitReaders()
	lost := s.witness.flush()
	var a trace.Activity
	a.Requests, a.Lost = s.sinkhole.Drain()
	s.readReports(&a)

	s.mu.Lock()
	defer s.mu.Unlock()
	a.Events = s.events
	s.events = nil
	// The counts of lost events are totals, of which only the growth is reported.
	lost += s.dropped
	a.Lost += lost - s.reportedLost
	s.reportedLost = lost
	slices.SortStableFunc(a.Events, func(x, y trace.Event) int { return cmp.Compare(x.Time, y.Time) })
	a.Events = s.noteReaders(a.Events)
	for i, e := range a.Events {
		a.Events[i].Unused = s.leftUnused(e)
	}
	// Content is read last, since reading a file changes the times that leftUnused goes by.
	for i := range a.Events {
		s.addWrittenContent(&a.Events[i])
	}
	a.Events = append(a.Events, s.readInputs()...)
	s.noteLogs(a.Events)
	a.Logs = s.readLogs()
	return a
}

// addWrittenContent gives an event the start of the file that it wrote, while there is room.
func (s *session) addWrittenContent(e *trace.Event) {
	file := e.Written()
	wroteFile := file != "" && e.Effective() && !strings.HasPrefix(file, "/proc/")
	if wroteFile && s.bytes < maxEventBytes {
		e.Data, e.Private = s.root.Peek(file, trace.MaxData)
		s.bytes += len(e.Data)
	}
}

// leftUnused reports whether the event opened a marker file that nothing has read or
// changed. The kernel keeps those times, so this holds under either witness.
func (s *session) leftUnused(e trace.Event) bool {
	opened := !e.Failed && (e.Op == trace.Read || e.Op == trace.Write)
	if !opened || !strings.Contains(e.Path, decoy.MarkerPrefix) {
		return false
	}
	st := s.root.Stat(e.Path)
	planted := decoy.PlantedAt.Unix()
	return st.Atim.Sec == planted && st.Mtim.Sec == planted
}

// readReports adds to the activity the whole lines that the server's processes have reported.
func (s *session) readReports(a *trace.Activity) {
	data, _ := io.ReadAll(io.NewSectionReader(s.stacks, s.stackBytes, maxStackBytes-s.stackBytes))
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	s.stackBytes += int64(len(data))
	for line := range bytes.Lines(data) {
		var report struct {
			trace.Stack
			Watching bool
			Ran      *int
		}
		switch {
		case json.Unmarshal(line, &report) != nil:
		case report.Watching:
			a.WatchesLines = true
		case report.Ran != nil:
			a.LinesRun = append(a.LinesRun, *report.Ran)
		default:
			report.Time = trace.Now()
			a.Stacks = append(a.Stacks, report.Stack)
		}
	}
}

func (s *session) Start(_ context.Context, cmd engine.Command) (engine.Process, error) {
	s.sinkhole.SetSettings(slices.Concat(cmd.Env, cmd.Argv))
	env := s.engine.environment(cmd.Env)
	p, err := s.box.Start(sandbox.Command{Argv: cmd.Argv, Env: env, Dir: cmp.Or(s.engine.Target.Dir, "/")}, cmd.Stderr)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Breaches tells which of the sandbox's limits the server ran into.
func (s *session) Breaches() (gaps []trace.Gap) {
	for _, b := range s.box.Breaches() {
		gaps = append(gaps, trace.Gap{What: "what the server does past a limit", Why: b.Text, Serious: b.Lasting})
	}
	return gaps
}

func (s *session) Plant(files ...decoy.File) error { return s.box.Plant(files...) }
func (s *session) Remove(path string) error        { return s.box.Remove(path) }
func (s *session) Exists(path string) bool         { return s.root.Exists(path) }

// These use signals that programs without our hook ignore.
func (s *session) Hurry()  { s.box.Signal(unix.SIGWINCH) }
func (s *session) Wake()   { s.box.Signal(unix.SIGURG) }
func (s *session) Finish() { s.box.Signal(unix.SIGCONT) }

func (s *session) Running() bool { return s.box.Running() || s.sinkhole.Busy() }

func (s *session) Close() error {
	if s.box != nil {
		s.box.End()
	}
	// The witness looks at the sandbox's files until it is closed, so it goes first.
	errs := []error{s.witness.close()}
	if s.box != nil {
		errs = append(errs, s.box.Close())
	}
	if s.stacks != nil {
		errs = append(errs, s.stacks.Close())
	}
	if s.reads != nil {
		errs = append(errs, s.reads.Close())
	}
	return errors.Join(append(errs, s.sinkhole.Close())...)
}
