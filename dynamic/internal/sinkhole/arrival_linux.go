package sinkhole

import (
	"encoding/binary"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// stampArrivals has the kernel time each datagram. A sender does not wait for it to
// be read, so by then the next call may have begun.
func stampArrivals(conn *net.UDPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		// Without a stamp, the time of reading stands in.
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) })
	}
}

// arrival returns the time that a datagram's control messages give.
func arrival(control []byte) trace.Time {
	messages, _ := unix.ParseSocketControlMessage(control)
	for _, m := range messages {
		var stamp unix.Timespec
		if m.Header.Level != unix.SOL_SOCKET || m.Header.Type != unix.SCM_TIMESTAMPNS {
			continue
		}
		if _, err := binary.Decode(m.Data, binary.NativeEndian, &stamp); err == nil {
			return trace.Now() - trace.Time(time.Since(time.Unix(stamp.Unix())))
		}
	}
	return trace.Now()
}
