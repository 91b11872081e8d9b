package syscalls

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Record is a system call as an engine captured it.
type Record struct {
	Time      trace.Time
	PID, PPID int
	Op        trace.Op
	// Dir is the directory that Path starts from, and ToDir the one for To.
	Dir, Path, ToDir, To string
	// Opened is the path of the file that the call returned or started, where that is known.
	Opened   string
	Flags    uint64
	Argv     []string
	Sockaddr []byte
	// Failed is set when the call returned an error, or is bound to.
	Failed bool
	// OfDirectory is set for a removal that works on directories only.
	OfDirectory bool
}

// Event interprets the record inside the sandbox with the given root. It reports
// false for a call that touches nothing.
func (r Record) Event(root *Root) (trace.Event, bool) {
	e := trace.Event{Time: r.Time, PID: r.PID, PPID: r.PPID, Op: r.Op, Args: r.Argv}
	switch r.Op {
	case trace.Connect, trace.Bind, trace.Send:
		e.Addr = Address(r.Sockaddr)
		return e, e.Addr != ""
	case trace.Read:
		if r.Flags&unix.O_PATH != 0 {
			return e, false
		}
		if r.opensToWrite() {
			e.Op = trace.Write
		}
	}
	asked := Join(r.Dir, r.Path)
	switch {
	case e.Op == trace.Exec:
		e.Path, e.Missing = r.program(root, asked)
	case r.Opened != "":
		e.Path = r.Opened
	case r.Op == trace.Read && !r.followsLink():
		e.Path = root.ResolveParent(r.PID, asked)
		e.Missing = e.Op == trace.Read && !root.Exists(e.Path)
	case e.Op == trace.Read:
		e.Path, e.Missing = root.Resolve(r.PID, asked)
	case e.Op == trace.Write, e.Op == trace.Chmod:
		e.Path, _ = root.Resolve(r.PID, asked)
	default:
		e.Path = root.ResolveParent(r.PID, asked)
	}
	e.Failed = r.Failed || e.Missing
	if asked != e.Path {
		e.Asked = asked
	}
	if r.To != "" {
		e.To = root.ResolveParent(r.PID, Join(r.ToDir, r.To))
	}
	return e, true
}

func (r Record) opensToWrite() bool {
	return r.Flags&(unix.O_WRONLY|unix.O_RDWR|unix.O_CREAT|unix.O_TRUNC) != 0
}

func (r Record) createsExclusively() bool {
	return r.Flags&unix.O_CREAT != 0 && r.Flags&unix.O_EXCL != 0
}

// followsLink reports whether an open goes on past a symlink at the end of its path.
func (r Record) followsLink() bool { return r.Flags&unix.O_NOFOLLOW == 0 && !r.createsExclusively() }

// program keeps the name that a program was started by, since many act on theirs.
// One that was started through a descriptor gets its file's.
func (r Record) program(root *Root, asked string) (name string, missing bool) {
	name, file := root.ResolveParent(r.PID, asked), r.Opened
	if file == "" {
		file, missing = root.Resolve(r.PID, asked)
	}
	if r.Path == "" || strings.HasPrefix(name, "/proc/") {
		name = strings.TrimSuffix(file, " (deleted)")
	}
	return name, missing && !strings.HasPrefix(name, "/memfd:")
}

// Join puts a name after its directory. It keeps dots, because a symlink before them changes what they mean.
func Join(dir, name string) string {
	switch {
	case path.IsAbs(name):
		return name
	case name == "":
		return dir
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// Address spells a socket address, or is empty for one that it does not know.
func Address(raw []byte) string {
	if len(raw) < 4 {
		return ""
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:8])), port).String()
	case family == unix.AF_INET6 && len(raw) >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:24])).Unmap(), port).String()
	case family == unix.AF_UNIX && raw[2] == 0:
		name, _, _ := bytes.Cut(raw[3:], []byte{0})
		return "@" + string(name)
	case family == unix.AF_UNIX:
		return unix.ByteSliceToString(raw[2:])
	}
	return ""
}
