package sinkhole

import (
	"cmp"
	"net"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// ServeDatagrams records what arrives on conn, and answers DNS queries. It returns
// at once, and Close closes conn.
func (s *Sinkhole) ServeDatagrams(conn *net.UDPConn) {
	// Without these, conn's own address stands in for the one that was addressed.
	_ = ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
	_ = ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
	stampArrivals(conn)
	localHost, port, _ := net.SplitHostPort(conn.LocalAddr().String())
	s.serveInBackground(conn, func() {
		packet := make([]byte, 1<<16)
		control := make([]byte, 256)
		for {
			n, controlSize, _, from, err := conn.ReadMsgUDP(packet, control)
			if s.endsServing(err) {
				return
			}
			if err != nil {
				time.Sleep(rawWait)
				continue
			}
			r := trace.Request{Time: arrival(control[:controlSize]), Datagram: true}
			r.Host = cmp.Or(destination(control[:controlSize]), localHost)
			r.Addr = net.JoinHostPort(r.Host, port)
			if answer := s.resolve(packet[:n], r); answer != nil {
				_, _ = conn.WriteTo(answer, from) // The client may be gone.
			}
		}
	})
}

// destination returns the address that a datagram was sent to, if its control messages say.
func destination(control []byte) string {
	var v4 ipv4.ControlMessage
	if v4.Parse(control) == nil && v4.Dst != nil {
		return v4.Dst.String()
	}
	var v6 ipv6.ControlMessage
	if v6.Parse(control) == nil && v6.Dst != nil {
		return v6.Dst.String()
	}
	return ""
}
