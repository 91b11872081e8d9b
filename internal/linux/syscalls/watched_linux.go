package syscalls

import (
	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Layout says where a system call keeps what is worth recording.
type Layout struct {
	// Path is relative to the descriptor Dir, or to the working directory.
	Dir, Path Arg
	// ToDir and To are the second path of a rename or a link.
	ToDir, To Arg
	// Flags holds open flags, and How points to a structure that starts with them.
	Flags, How Arg
	// Addr points to a socket address, and Message to a msghdr that names one.
	Addr, Message Arg
	// Count is set when Message points to that many mmsghdrs.
	Count Arg
	Argv  Arg
	// Removal holds the flag that asks for a directory to be removed, and not a file.
	// RemovesDirectory is set for a call that always does.
	Removal          Arg
	RemovesDirectory bool
}

// MessageSize is that of an mmsghdr. A call's messages past MaxMessages count as lost.
const (
	MessageSize = 64
	MaxMessages = 32
)

// Call is one watched system call.
type Call struct {
	Op trace.Op
	Layout
}

// Watched maps the numbers of the calls that a trace records to their descriptions.
func Watched() map[uint32]Call {
	calls := map[uint32]Call{}
	for number, signature := range Table() {
		if call, isWatched := signature.recorded(); isWatched {
			calls[number] = call
		}
	}
	return calls
}

// recorded says how a call appears in a trace, if it does.
func (s Signature) recorded() (call Call, isWatched bool) {
	file := Layout{Dir: s.Dir, Path: s.Path}
	switch s.Action {
	case Open:
		if s.Implied&unix.O_CREAT != 0 {
			return Call{trace.Write, file}, true
		}
		file.Flags, file.How = s.Flags, s.How
		return Call{trace.Read, file}, true
	case Truncate, Mknod:
		return Call{trace.Write, file}, true
	case Mkdir:
		return Call{trace.Mkdir, file}, true
	case Unlink:
		file.Removal = s.Flags
		file.RemovesDirectory = s.Implied&unix.AT_REMOVEDIR != 0
		return Call{trace.Delete, file}, true
	case Rename:
		file.ToDir, file.To = s.ToDir, s.To
		return Call{trace.Rename, file}, true
	case Link:
		// The event's own path is the new name, as it is for a symlink.
		return Call{trace.Link, Layout{Dir: s.ToDir, Path: s.To, ToDir: s.Dir, To: s.Path}}, true
	case Symlink:
		file.ToDir, file.To = s.Dir, s.Value
		return Call{trace.Link, file}, true
	case Chmod:
		return Call{trace.Chmod, file}, s.Path != 0
	case Exec:
		file.Argv = s.Argv
		return Call{trace.Exec, file}, true
	case Connect:
		return Call{trace.Connect, Layout{Addr: s.Addr}}, true
	case Bind:
		return Call{trace.Bind, Layout{Addr: s.Addr}}, true
	case Send:
		return Call{trace.Send, Layout{Addr: s.Addr, Message: s.Message, Count: s.Count}}, true
	default:
		return Call{}, false
	}
}
