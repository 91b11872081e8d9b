package syscalls

import (
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// Arg is the position of an argument, from 1. Zero means that there is none.
type Arg uint8

// Action is what a system call does. Several calls may do the same with other arguments.
type Action uint8

// The actions.
const (
	Open Action = iota + 1
	Mkdir
	Mknod
	Unlink
	Rename
	Link
	Symlink
	Exec
	Truncate
	Chmod
	Chown
	SetTimes
	SetXattr
	RemoveXattr
	Socket
	Socketpair
	Connect
	Bind
	Send
)

// Signature says what a system call does and where its arguments are.
type Signature struct {
	Action Action
	// Path is relative to the descriptor Dir, or to the working directory. With no
	// Path, Dir is the file itself.
	Dir, Path Arg
	// ToDir and To are the new name of a rename or a link.
	ToDir, To Arg
	// Flags holds the call's flags, and How points to a structure that starts with them.
	Flags, How Arg
	// Implied are the flags that the call stands for, as rmdir does for AT_REMOVEDIR.
	Implied int
	// Value is the first of the remaining arguments, such as a mode or a symlink's target.
	Value Arg
	// TimeUnit is the finest that the times of SetTimes can say.
	TimeUnit time.Duration
	// Addr, Message, Count and Argv are as in Layout.
	Addr, Message, Count, Argv Arg
}

// signatures are those of every architecture.
var signatures = map[uint32]Signature{
	unix.SYS_OPENAT2:      {Action: Open, Dir: 1, Path: 2, How: 3},
	unix.SYS_OPENAT:       {Action: Open, Dir: 1, Path: 2, Flags: 3, Value: 4},
	unix.SYS_MKDIRAT:      {Action: Mkdir, Dir: 1, Path: 2, Value: 3},
	unix.SYS_MKNODAT:      {Action: Mknod, Dir: 1, Path: 2, Value: 3},
	unix.SYS_UNLINKAT:     {Action: Unlink, Dir: 1, Path: 2, Flags: 3},
	unix.SYS_RENAMEAT2:    {Action: Rename, Dir: 1, Path: 2, ToDir: 3, To: 4, Flags: 5},
	unix.SYS_LINKAT:       {Action: Link, Dir: 1, Path: 2, ToDir: 3, To: 4, Flags: 5},
	unix.SYS_SYMLINKAT:    {Action: Symlink, Value: 1, Dir: 2, Path: 3},
	unix.SYS_EXECVE:       {Action: Exec, Path: 1, Argv: 2},
	unix.SYS_EXECVEAT:     {Action: Exec, Dir: 1, Path: 2, Flags: 5, Argv: 3},
	unix.SYS_TRUNCATE:     {Action: Truncate, Path: 1, Value: 2},
	unix.SYS_FCHMOD:       {Action: Chmod, Dir: 1, Value: 2},
	unix.SYS_FCHMODAT:     {Action: Chmod, Dir: 1, Path: 2, Value: 3},
	unix.SYS_FCHMODAT2:    {Action: Chmod, Dir: 1, Path: 2, Value: 3, Flags: 4},
	unix.SYS_FCHOWN:       {Action: Chown, Dir: 1, Value: 2},
	unix.SYS_FCHOWNAT:     {Action: Chown, Dir: 1, Path: 2, Value: 3, Flags: 5},
	unix.SYS_UTIMENSAT:    {Action: SetTimes, Dir: 1, Path: 2, Value: 3, Flags: 4, TimeUnit: time.Nanosecond},
	unix.SYS_SETXATTR:     {Action: SetXattr, Path: 1, Value: 2},
	unix.SYS_LSETXATTR:    {Action: SetXattr, Path: 1, Value: 2, Implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_FSETXATTR:    {Action: SetXattr, Dir: 1, Value: 2},
	unix.SYS_REMOVEXATTR:  {Action: RemoveXattr, Path: 1, Value: 2},
	unix.SYS_LREMOVEXATTR: {Action: RemoveXattr, Path: 1, Value: 2, Implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_FREMOVEXATTR: {Action: RemoveXattr, Dir: 1, Value: 2},
	unix.SYS_SOCKET:       {Action: Socket},
	unix.SYS_SOCKETPAIR:   {Action: Socketpair},
	unix.SYS_CONNECT:      {Action: Connect, Addr: 2},
	unix.SYS_BIND:         {Action: Bind, Addr: 2},
	unix.SYS_SENDTO:       {Action: Send, Addr: 5},
	unix.SYS_SENDMSG:      {Action: Send, Message: 2},
	unix.SYS_SENDMMSG:     {Action: Send, Message: 2, Count: 3},
}

// Table maps the numbers of the calls that use files, programs or sockets to their
// signatures. The scan's witnesses and the guard each take what they need from it.
func Table() map[uint32]Signature {
	table := maps.Clone(signatures)
	maps.Copy(table, archSignatures)
	return table
}
