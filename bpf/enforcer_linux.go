package bpf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"
)

// Rights is what may be done with a path.
type Rights uint8

// The rights, as enforce.c numbers them.
const (
	Read    Rights = 1 << iota
	Write          // also to create, link, rename and unlink
	Run            // as a program, or as a script's interpreter
	Mkdir          // to make a directory there
	Alter          // to change its attributes, or to remove it as a directory
	Symlink        // to put a symlink there
)

// Rules gives each path's rights: lacking an enforced one is refused, and lacking a
// wanted one is reported.
type Rules struct {
	// Paths are all those whose rights, or whose contents', differ from their parent's.
	Paths  []string
	Rights func(path string) (enforced, wanted Rights)
}

// Enforcer holds the processes of a cgroup to a set of rules.
type Enforcer struct {
	programs *ebpf.Collection
	links    []io.Closer

	mu     sync.Mutex
	ring   *ringbuf.Reader
	sample ringbuf.Record
}

// LoadEnforcer loads the LSM programs. It needs root.
func LoadEnforcer(cgroup uint64, rules Rules) (*Enforcer, error) {
	spec, err := loadEnforce()
	if err != nil {
		return nil, err
	}
	tree := spec.Maps["tree"]
	tree.Contents = rules.tree()
	tree.MaxEntries = uint32(len(tree.Contents))
	if err := spec.Variables["cgroup"].Set(cgroup); err != nil {
		return nil, err
	}
	e := &Enforcer{}
	e.programs, err = ebpf.NewCollection(spec)
	if errors.Is(err, unix.EPERM) {
		return nil, errors.New("the kernel does not permit loading BPF LSM programs")
	} else if err != nil {
		return nil, fmt.Errorf("load the BPF LSM programs: %w", err)
	}
	e.ring, err = ringbuf.NewReader(e.programs.Maps["refusals"])
	if err != nil {
		e.programs.Close()
		return nil, fmt.Errorf("open the eBPF ring: %w", err)
	}
	e.ring.SetDeadline(time.Unix(1, 0))
	return e, nil
}

func (r Rules) tree() (entries []ebpf.MapKV) {
	ids := map[string]uint32{}
	var add func(file string) uint32
	add = func(file string) uint32 {
		if id, known := ids[file]; known {
			return id
		}
		var edge enforceEdge
		if file != "/" {
			edge.Parent = add(path.Dir(file))
			for i, b := range []byte(path.Base(file)) {
				edge.Name[min(i, len(edge.Name)-1)] = int8(b) // An overlong name matches none.
			}
		}
		node := enforceNode{Id: uint32(len(ids) + 1)}
		enforced, wanted := r.Rights(file)
		node.Self.Enforced, node.Self.Wanted = uint8(enforced), uint8(wanted)
		enforced, wanted = r.Rights(path.Join(file, "\x00")) // No rule holds this name.
		node.Below.Enforced, node.Below.Wanted = uint8(enforced), uint8(wanted)
		ids[file], entries = node.Id, append(entries, ebpf.MapKV{Key: edge, Value: node})
		return node.Id
	}
	add("/")
	for _, file := range r.Paths {
		add(file)
	}
	return entries
}

// Attach starts enforcing. The programs stay attached while any copy of the returned
// descriptors is open.
func (e *Enforcer) Attach() (fds []int, err error) {
	for name, program := range e.programs.Programs {
		l, err := link.AttachLSM(link.LSMOptions{Program: program})
		if err != nil {
			return nil, fmt.Errorf("attach the BPF LSM program %s: %w", name, err)
		}
		e.links = append(e.links, l)
		held, ok := l.(interface{ FD() int })
		if !ok {
			return nil, errors.New("a BPF LSM link has no descriptor")
		}
		fds = append(fds, held.FD())
	}
	return fds, nil
}

// Drain reports each use so far of a right that was not wanted.
func (e *Enforcer) Drain(report func(need Rights, file string)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ring == nil {
		return // The enforcer is closed.
	}
	// Taking only what is there now keeps a flood from holding the lock.
	for left := e.ring.AvailableBytes(); left > 0 && e.ring.ReadInto(&e.sample) == nil; {
		raw := e.sample.RawSample
		left -= (len(raw) + unix.BPF_RINGBUF_HDR_SZ + 7) &^ 7
		report(Rights(binary.NativeEndian.Uint32(raw)), leafFirst(string(raw[4:])))
	}
}

// Close lets go of the programs.
func (e *Enforcer) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	errs := []error{e.ring.Close()}
	for _, l := range slices.Backward(e.links) {
		errs = append(errs, l.Close())
	}
	e.programs.Close()
	e.ring = nil
	return errors.Join(errs...)
}
