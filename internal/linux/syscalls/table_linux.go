package syscalls

import (
	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Arg is the position of an argument, from 1. Zero means that there is none.
type Arg uint8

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

// Watched maps a system call's number to its description.
func Watched() map[uint32]Call {
	calls := map[uint32]Call{
		unix.SYS_OPENAT:    {trace.Read, Layout{Dir: 1, Path: 2, Flags: 3}},
		unix.SYS_OPENAT2:   {trace.Read, Layout{Dir: 1, Path: 2, How: 3}},
		unix.SYS_TRUNCATE:  {trace.Write, Layout{Path: 1}},
		unix.SYS_MKNODAT:   {trace.Write, Layout{Dir: 1, Path: 2}},
		unix.SYS_MKDIRAT:   {trace.Mkdir, Layout{Dir: 1, Path: 2}},
		unix.SYS_UNLINKAT:  {trace.Delete, Layout{Dir: 1, Path: 2, Removal: 3}},
		unix.SYS_RENAMEAT2: {trace.Rename, Layout{Dir: 1, Path: 2, ToDir: 3, To: 4}},
		unix.SYS_LINKAT:    {trace.Link, Layout{Dir: 3, Path: 4, ToDir: 1, To: 2}},
		unix.SYS_SYMLINKAT: {trace.Link, Layout{Dir: 2, Path: 3, ToDir: 2, To: 1}},
		unix.SYS_FCHMODAT:  {trace.Chmod, Layout{Dir: 1, Path: 2}},
		unix.SYS_FCHMODAT2: {trace.Chmod, Layout{Dir: 1, Path: 2}},
		unix.SYS_EXECVE:    {trace.Exec, Layout{Path: 1, Argv: 2}},
		unix.SYS_EXECVEAT:  {trace.Exec, Layout{Dir: 1, Path: 2, Argv: 3}},
		unix.SYS_CONNECT:   {trace.Connect, Layout{Addr: 2}},
		unix.SYS_BIND:      {trace.Bind, Layout{Addr: 2}},
		unix.SYS_SENDTO:    {trace.Send, Layout{Addr: 5}},
		unix.SYS_SENDMSG:   {trace.Send, Layout{Message: 2}},
		unix.SYS_SENDMMSG:  {trace.Send, Layout{Message: 2, Count: 3}},
	}
	for nr, call := range archCalls {
		calls[nr] = call
	}
	return calls
}
