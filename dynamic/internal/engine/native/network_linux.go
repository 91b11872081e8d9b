package native

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

// Every socket here is made by the sandbox, so it lives in the sandbox's network
// namespace whichever process binds or connects it.

func (s *session) openSinkhole() error {
	s.sockets = map[int][]io.Closer{}
	for _, port := range engine.UsualPorts {
		if err := s.Answer(port); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) bound(kind, family int, addr unix.Sockaddr) (*os.File, error) {
	f, err := s.box.Socket(family, kind)
	if err != nil {
		return nil, err
	}
	// Without this, its closed connections would hold the port after Release.
	if kind == unix.SOCK_STREAM {
		err = unix.SetsockoptInt(int(f.Fd()), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	if err := cmp.Or(err, unix.Bind(int(f.Fd()), addr)); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func (s *session) Answer(port int) error {
	if err := s.answerDatagrams(port); err != nil {
		return err
	}
	err := s.answerStreams(port)
	if err != nil {
		s.Release(port)
	}
	return err
}

func (s *session) Release(port int) {
	for _, socket := range s.sockets[port] {
		_ = socket.Close() // The sinkhole may have closed it already.
	}
	delete(s.sockets, port)
}

// boundToAll returns a socket that takes the port for every address, IPv6 ones too
// where the kernel has them.
func (s *session) boundToAll(kind, port int) (*os.File, error) {
	f, err := s.bound(kind, unix.AF_INET6, &unix.SockaddrInet6{Port: port})
	if err != nil {
		return s.bound(kind, unix.AF_INET, &unix.SockaddrInet4{Port: port})
	}
	return f, nil
}

// HearsIPv6 asks the kernel for a route to an address that is kept for documentation.
// Connecting a datagram socket sends nothing.
func (s *session) HearsIPv6() bool {
	f, err := s.box.Socket(unix.AF_INET6, unix.SOCK_DGRAM)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	documentation := &unix.SockaddrInet6{Addr: netip.MustParseAddr("2001:db8::1").As16(), Port: 9}
	return unix.Connect(int(f.Fd()), documentation) == nil
}

func (s *session) answerDatagrams(port int) error {
	f, err := s.boundToAll(unix.SOCK_DGRAM, port)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	conn, err := net.FilePacketConn(f)
	if err != nil {
		return err
	}
	s.sockets[port] = append(s.sockets[port], conn)
	s.sinkhole.ServeDatagrams(conn.(*net.UDPConn))
	return nil
}

func (s *session) answerStreams(port int) error {
	f, err := s.boundToAll(unix.SOCK_STREAM, port)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := unix.Listen(int(f.Fd()), unix.SOMAXCONN); err != nil {
		return err
	}
	listener, err := net.FileListener(f)
	if err != nil {
		return err
	}
	s.sockets[port] = append(s.sockets[port], listener)
	s.sinkhole.Serve(listener)
	return nil
}

func socketAddress(to netip.AddrPort) (family int, sockaddr unix.Sockaddr) {
	if to.Addr().Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())}
}

func (s *session) Dial(_ context.Context, addr string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(addr)
	if err != nil {
		return nil, err
	}
	family, sockaddr := socketAddress(to)
	f, err := s.box.Socket(family, unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	// A local connection is made at once, unless the server never accepts any.
	timeout := &unix.Timeval{Sec: 2}
	if err := unix.SetsockoptTimeval(int(f.Fd()), unix.SOL_SOCKET, unix.SO_SNDTIMEO, timeout); err != nil {
		return nil, err
	}
	if err := unix.Connect(int(f.Fd()), sockaddr); err != nil {
		return nil, err
	}
	return net.FileConn(f)
}

func (s *session) SetOutage(o engine.Outage) { s.sinkhole.SetOutage(o) }
