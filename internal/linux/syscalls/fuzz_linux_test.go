package syscalls

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzAddress(f *testing.F) {
	f.Add(uint16(unix.AF_INET), []byte{0, 80, 192, 0, 2, 1})
	f.Add(uint16(unix.AF_INET6), make([]byte, 26))
	f.Add(uint16(unix.AF_UNIX), []byte("\x00name\x00"))
	f.Fuzz(func(t *testing.T, family uint16, rest []byte) {
		got := Address(append(binary.NativeEndian.AppendUint16(nil, family), rest...))
		_, err := netip.ParseAddrPort(got)
		isMalformed := got != "" && family != unix.AF_UNIX && err != nil
		if isMalformed || strings.Contains(got, "\x00") {
			t.Errorf("address %q", got)
		}
	})
}
