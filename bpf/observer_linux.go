package bpf

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Numbers that the programs use in place of a system call's.
const (
	programStarted = 0xffffffff
	scriptStarted  = 0xfffffffe
)

// pollInterval is how often the ring is emptied unasked. The programs never wake
// the reader, which would slow down the server that they watch.
const pollInterval = 10 * time.Millisecond

// Observer records the system calls of the cgroups that it is told to watch.
type Observer struct {
	objects observeObjects
	calls   map[uint32]syscalls.Call
	closers []io.Closer
	stop    chan struct{}

	mu        sync.Mutex
	ring      *ringbuf.Reader
	sample    ringbuf.Record
	receivers map[uint64]func(syscalls.Record)
}

// Observe loads and attaches the programs. It needs root.
func Observe() (_ *Observer, err error) {
	o := &Observer{calls: syscalls.Watched(), stop: make(chan struct{}), receivers: map[uint64]func(syscalls.Record){}}
	defer func() {
		if err != nil {
			_ = o.Close()
		}
	}()
	if err := o.load(); err != nil {
		return nil, fmt.Errorf("load the eBPF programs: %w", err)
	}
	o.ring, err = ringbuf.NewReader(o.objects.Records)
	if err != nil {
		return nil, fmt.Errorf("open the eBPF ring: %w", err)
	}
	o.closers = append(o.closers, o.ring)
	o.ring.SetDeadline(time.Unix(1, 0))
	for _, program := range o.programs() {
		l, err := link.AttachTracing(link.TracingOptions{Program: program})
		if err != nil {
			return nil, fmt.Errorf("attach the eBPF programs: %w", err)
		}
		o.closers = append(o.closers, l)
	}
	go o.poll()
	return o, nil
}

func (o *Observer) programs() []*ebpf.Program {
	return []*ebpf.Program{o.objects.OnReturn, o.objects.OnExec}
}

// Skipped counts the runs of the programs that the kernel left out, because the same
// program had been preempted on that processor. Any of them may have been a watched call.
func (o *Observer) Skipped() (int, error) {
	skipped := 0
	for _, program := range o.programs() {
		stats, err := program.Stats()
		if err != nil {
			return 0, err
		}
		skipped += int(stats.RecursionMisses)
	}
	return skipped, nil
}

func (o *Observer) load() error {
	spec, err := loadObserve()
	if err != nil {
		return err
	}
	cpus, err := ebpf.PossibleCPU()
	if err != nil {
		return err
	}
	spec.Maps["scratch"].MaxEntries = uint32(cpus * len(o.programs()))
	for nr, c := range o.calls {
		layout := [...]syscalls.Arg{c.Dir, c.Path, c.ToDir, c.To, c.Flags, c.How, c.Addr, c.Message, c.Count, c.Argv}
		spec.Maps["layouts"].Contents = append(spec.Maps["layouts"].Contents, ebpf.MapKV{Key: nr, Value: layout})
	}
	if err := spec.Variables["registers"].Set(syscalls.Registers); err != nil {
		return err
	}
	if err := spec.LoadAndAssign(&o.objects, nil); err != nil {
		return err
	}
	o.closers = append(o.closers, &o.objects)
	return nil
}

// Watch hands receive the calls of every process in the cgroup but the first of
// its PID namespace, which must lie directly below the caller's.
func (o *Observer) Watch(cgroup uint64, receive func(syscalls.Record)) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.receivers[cgroup] = receive
	return o.objects.Watches.Put(cgroup, observeWatch{})
}

// Forget stops watching a cgroup.
func (o *Observer) Forget(cgroup uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.receivers, cgroup)
	_ = o.objects.Watches.Delete(cgroup) // It is absent if it was never watched.
}

// Flush delivers every call that has returned so far, and reports how many of
// the cgroup's calls have been lost since Watch.
func (o *Observer) Flush(cgroup uint64) (lost int, err error) {
	o.deliver()
	var w observeWatch
	err = o.objects.Watches.Lookup(cgroup, &w)
	return int(w.Lost), err
}

func (o *Observer) poll() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-o.stop:
			return
		case <-ticker.C:
			o.deliver()
		}
	}
}

func (o *Observer) deliver() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.receivers == nil {
		return // The observer is closed.
	}
	// Taking only what is there now keeps a flood from holding the lock.
	for left := o.ring.AvailableBytes(); left > 0; {
		if err := o.ring.ReadInto(&o.sample); errors.Is(err, ringbuf.ErrClosed) {
			return
		} else if err != nil {
			left = min(left, o.ring.AvailableBytes())
			continue
		}
		left -= (len(o.sample.RawSample) + unix.BPF_RINGBUF_HDR_SZ + 7) &^ 7
		header := (*observeHeader)(unsafe.Pointer(&o.sample.RawSample[0]))
		if receive := o.receivers[header.Cgroup]; receive != nil {
			receive(o.decode(header, string(o.sample.RawSample[unsafe.Sizeof(*header):])))
		}
	}
}

func (o *Observer) decode(h *observeHeader, data string) syscalls.Record {
	var parts [len(h.Ends)]string
	start := uint32(0)
	for i, end := range h.Ends {
		parts[i], start = data[start:end], end
	}
	r := syscalls.Record{
		Time: trace.Time(h.Time), PID: int(h.Pid), PPID: int(h.Ppid), Op: o.calls[h.Nr].Op, Flags: h.Flags,
		Failed: h.Failed != 0,
		Dir:    leafFirst(parts[0]), Path: strings.TrimSuffix(parts[1], "\x00"),
		ToDir: leafFirst(parts[2]), To: strings.TrimSuffix(parts[3], "\x00"),
	}
	if parts[4] != "" {
		r.Opened = leafFirst(parts[4])
	}
	if h.Nr == programStarted || h.Nr == scriptStarted {
		r.Op = trace.Exec
	}
	if r.Op != trace.Exec {
		r.Sockaddr = []byte(parts[5])
		return r
	}
	r.Argv = fields(parts[5])
	if i := slices.Index(r.Argv, r.Path); h.Nr == scriptStarted && i > 0 {
		r.Argv = r.Argv[i:] // The kernel put the interpreter in front.
	}
	return r
}

func fields(part string) []string {
	return strings.Split(strings.TrimSuffix(part, "\x00"), "\x00")
}

// leafFirst turns a list of names, from the leaf up, into a path.
func leafFirst(part string) string {
	part = strings.TrimSuffix(part, "\x00")
	if part == "" {
		return "/"
	}
	var path strings.Builder
	path.Grow(len(part) + 1)
	for end := len(part); end >= 0; {
		start := strings.LastIndexByte(part[:end], 0)
		path.WriteByte('/')
		path.WriteString(part[start+1 : end])
		end = start
	}
	return path.String()
}

// Close detaches the programs.
func (o *Observer) Close() error {
	close(o.stop)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.receivers = nil
	var errs []error
	for _, c := range slices.Backward(o.closers) {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}
