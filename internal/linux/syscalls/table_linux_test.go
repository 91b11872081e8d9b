package syscalls

import (
	"encoding/binary"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestWatchedCalls(t *testing.T) {
	watched := Watched()
	for number, want := range map[uint32]Call{
		unix.SYS_OPENAT:    {trace.Read, Layout{Dir: 1, Path: 2, Flags: 3}},
		unix.SYS_UNLINKAT:  {trace.Delete, Layout{Dir: 1, Path: 2, Removal: 3}},
		unix.SYS_LINKAT:    {trace.Link, Layout{Dir: 3, Path: 4, ToDir: 1, To: 2}},
		unix.SYS_SYMLINKAT: {trace.Link, Layout{Dir: 2, Path: 3, ToDir: 2, To: 1}},
		unix.SYS_EXECVEAT:  {trace.Exec, Layout{Dir: 1, Path: 2, Argv: 3}},
		unix.SYS_SENDMMSG:  {trace.Send, Layout{Message: 2, Count: 3}},
	} {
		if watched[number] != want {
			t.Errorf("call %d: got %+v, want %+v", number, watched[number], want)
		}
	}
	for _, number := range []uint32{unix.SYS_FCHMOD, unix.SYS_SOCKET, unix.SYS_UTIMENSAT} {
		if call, ok := watched[number]; ok {
			t.Errorf("call %d is watched as %+v", number, call)
		}
	}
}

func TestNoArgumentHasTwoMeanings(t *testing.T) {
	for number, s := range Table() {
		args := []Arg{s.Dir, s.Path, s.ToDir, s.To, s.Flags, s.How, s.Value, s.Addr, s.Message, s.Count, s.Argv}
		args = slices.DeleteFunc(args, func(a Arg) bool { return a == 0 })
		slices.Sort(args)
		if len(slices.Compact(slices.Clone(args))) != len(args) {
			t.Errorf("call %d: %+v", number, s)
		}
	}
}

func TestAddress(t *testing.T) {
	family := func(number uint16, rest string) []byte {
		return append(binary.NativeEndian.AppendUint16(nil, number), rest...)
	}
	for want, raw := range map[string][]byte{
		"192.0.2.1:443": family(unix.AF_INET, "\x01\xbb\xc0\x00\x02\x01"),
		"/run/a.sock":   family(unix.AF_UNIX, "/run/a.sock\x00junk"),
		"@abstract":     family(unix.AF_UNIX, "\x00abstract"),
		"":              family(unix.AF_INET6, "short"),
	} {
		if got := Address(raw); got != want {
			t.Errorf("Address(%q) = %q, want %q", raw, got, want)
		}
	}
}
