package confine

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

const socketKind = 0xf

// socket answers for every family but the Internet's.
func (s *supervisor) socket(r request) error {
	switch family, kind := r.Int(1), r.Int(2); {
	case family == unix.AF_NETLINK && r.Int(3) == unix.NETLINK_ROUTE:
		return errContinue
	case family == unix.AF_NETLINK:
		return unix.EPROTONOSUPPORT
	case family == unix.AF_VSOCK:
		return s.forbid("vsock")
	case family != unix.AF_UNIX:
		return s.forbid("raw socket")
	default:
		// A socket that was connected once can reach nothing else. Handing one out
		// lets us see where the server meant to go.
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|kind&unix.SOCK_NONBLOCK, 0)
		if err != nil {
			return err
		}
		_ = unix.Close(pair[1])
		r.Give(pair[0], kind&unix.SOCK_CLOEXEC != 0)
		return errAnswered
	}
}

func (s *supervisor) socketpair(r request) error {
	kind := r.Int(2) & socketKind
	isConnected := kind == unix.SOCK_STREAM || kind == unix.SOCK_SEQPACKET
	if r.Int(1) == unix.AF_UNIX && isConnected {
		return errContinue
	}
	return s.forbid("unix socket") // Either end of a datagram pair can send to any path.
}

// nameServices are where the C library asks before it reads files or uses DNS.
var nameServices = []string{
	"/run/nscd", "/var/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes",
	"/run/avahi-daemon",
}

func (s *supervisor) connect(r request) error {
	raw, err := r.Memory(r.Arg(2), min(max(r.Int(3), 0), unix.SizeofSockaddrAny))
	if err != nil {
		return err
	}
	address := syscalls.Address(raw)
	if address == "" {
		return errContinue
	}
	if binary.NativeEndian.Uint16(raw) == unix.AF_UNIX {
		if path.IsAbs(address) && (inAny(address, nameServices...) || !s.root.Exists(address)) {
			return unix.ENOENT
		}
		s.reports.add(audit.Operation, "unix socket")
		return unix.EACCES
	}
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return errContinue
	}
	if to.Addr().IsUnspecified() {
		to = netip.AddrPortFrom(loopback, to.Port())
	}
	protocol := make([]byte, 32)
	_, err = unix.Getxattr(r.Descriptor(r.Int(1)), "system.sockprotoname", protocol)
	if err == nil && !strings.Contains(string(protocol), "TCP") {
		if to.Port() == dnsPort {
			_ = s.answerDNS(to) // It fails where that is done already.
		}
		return errContinue // Connecting sends nothing, and resolvers do it to sort addresses.
	}
	return s.openRelay(to)
}

// bound returns a socket of the server's network that holds the address.
func (p *Process) bound(kind int, at netip.AddrPort) (*os.File, error) {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if at.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	files, err := p.first.Order(order{Socket: &sandbox.SocketKind{Domain: family, Type: kind}})
	if err != nil {
		return nil, err
	}
	if err := unix.Bind(int(files[0].Fd()), address); err != nil {
		_ = files[0].Close()
		return nil, err
	}
	return files[0], nil
}

func (p *Process) answerDNS(at netip.AddrPort) error {
	if !p.relay.hasRoom() {
		return unix.ENOBUFS
	}
	f, err := p.bound(unix.SOCK_DGRAM, at)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	conn, err := net.FilePacketConn(f)
	if err == nil {
		p.nameServers.Store(at, true)
		p.relay.serveDNS(conn)
	}
	return err
}

// openRelay listens at an allowed address before the server connects to it. Nothing
// listens at any other.
func (s *supervisor) openRelay(to netip.AddrPort) error {
	if s.relay.listens(to) {
		return errContinue
	}
	f, err := s.bound(unix.SOCK_STREAM, to)
	if errors.Is(err, unix.EADDRINUSE) {
		return errContinue // The server itself listens there.
	} else if err == nil {
		defer func() { _ = f.Close() }()
	}
	switch {
	case !s.relay.admit(to):
		return unix.EACCES
	case err != nil:
		return unix.ENETUNREACH
	case !s.relay.hasRoom():
		return unix.ENOBUFS
	}
	if err := unix.Listen(int(f.Fd()), unix.SOMAXCONN); err != nil {
		return err
	}
	l, err := net.FileListener(f)
	if err != nil {
		return err
	}
	s.relay.serve(to, l)
	return errContinue
}

// drainDatagrams reports the UDP packets that were meant for another machine. The
// raw socket gets a copy of each, and none leaves the namespace.
func (p *Process) drainDatagrams(raw syscall.RawConn) {
	_ = raw.Control(func(fd uintptr) {
		var packet [64]byte
		for range 1024 {
			n, err := unix.Read(int(fd), packet[:])
			header := int(packet[0]&0xf) * 4
			if err != nil || n < header+4 {
				return
			}
			from := netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[12:])), binary.BigEndian.Uint16(packet[header:]))
			to := netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[16:])), binary.BigEndian.Uint16(packet[header+2:]))
			_, query := p.nameServers.Load(to)
			_, answer := p.nameServers.Load(from)
			if !query && !answer && !to.Addr().IsLoopback() {
				p.reports.add(audit.Operation, "udp")
			}
		}
	})
}
